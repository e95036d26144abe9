//! Other accounts, whose phones send one play at a time to the same instance, and so share commits.

use futures_util::future::join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::json;
use uuid::Uuid;

use super::ledger::{Heard, Ledger};
use crate::harness::*;

pub struct Household(Vec<Member>);

struct Member {
    token: String,
    backlog: Vec<Heard>,
    ledger: Ledger,
}

impl Household {
    pub async fn start(server: &Server) -> Self {
        let mut members = Vec::new();
        for name in ["second", "third", "fourth"] {
            server.new_account(name).await;
            let (token, _) = server.new_token(name).await;
            members.push(Member { token, backlog: Vec::new(), ledger: Ledger::default() });
        }
        Self(members)
    }

    /// All get the same plays, so that one id meets itself in a commit.
    pub fn queue(&mut self, random: &mut StdRng) {
        let seed = random.random();
        for member in &mut self.0 {
            member.backlog.extend(member.ledger.draw(&mut StdRng::seed_from_u64(seed)));
        }
    }

    /// Whether every backlog is empty afterwards.
    pub async fn flush(&mut self, instance: &Api) -> bool {
        join_all(self.0.iter_mut().map(|member| member.flush(instance))).await;
        self.0.iter().all(|member| member.backlog.is_empty())
    }

    /// Returns how many plays they have in all.
    pub async fn assert_each_has_their_own_plays(&self, instance: &Api) -> usize {
        let mut plays = 0;
        for Member { token, ledger, .. } in &self.0 {
            let audit = ledger.audit(&instance.with_token(token).stored_plays().await);
            assert!(audit.is_clean() && audit.stored > 0, "{audit}");
            plays += audit.stored;
        }
        plays
    }
}

impl Member {
    async fn flush(&mut self, instance: &Api) {
        let phone = instance.with_token(&self.token);
        while let Some(heard) = self.backlog.last() {
            let id = Uuid::new_v5(&Uuid::NAMESPACE_OID, heard.title.as_bytes()).to_string();
            let mut play = heard.description();
            (play["id"], play["seen_at"]) = (json!(id), json!(heard.seen_at()));
            let request = phone.request(Method::POST, "/v1/ingest").json(&json!({"plays": [play]}));
            let Ok(reply) = Reply::try_to(request).await else { return };
            if reply.status != 200 {
                return assert_eq!(reply.status, 503, "a phone must discard: {reply:?}");
            }
            self.ledger.acknowledge("phone", heard, &[("id", &id), ("seen_at", &heard.seen_at())]);
            self.backlog.pop();
        }
    }
}
