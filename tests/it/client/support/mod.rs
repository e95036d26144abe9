//! A listener's machine, signed in to a real server through a proxy.

mod machine;
mod proxy;

use std::ops::Range;

use serde_json::{Value, json};

pub use machine::Machine;
pub use proxy::{Answer, Proxy};

pub use crate::harness::*;

pub struct Rig {
    pub machine: Machine,
    pub proxy: Proxy,
    pub app: Fixture,
}

impl Rig {
    pub async fn start() -> Self {
        let rig = Self::signed_out().await;
        rig.login(&rig.app.token, &[]).await.success();
        rig
    }

    pub async fn signed_out() -> Self {
        let app = Fixture::start().await;
        Self { machine: Machine::new(), proxy: Proxy::to(&app.server).await, app }
    }

    pub async fn login(&self, token: &str, flags: &[&str]) -> Finished {
        Process::run(self.machine.login(&self.proxy.url, token).args(flags)).await
    }

    /// Replaces the token that the machine has, and returns the new one.
    pub async fn rotate_token(&mut self) -> String {
        let path = format!("/admin/v1/accounts/me/tokens/{}/rotate", self.app.token_id);
        let new = self.app.server.admin.post(&path, json!({})).await.json(201);
        let token = new["token"].as_str().unwrap();
        self.app.phone = self.app.server.visitor.with_token(token);
        token.to_owned()
    }

    /// The titles that the server holds, oldest first.
    pub async fn stored(&self) -> Vec<String> {
        let plays = self.app.phone.stored_plays().await;
        plays.iter().rev().map(|play| play["title"].as_str().unwrap().to_owned()).collect()
    }

    pub async fn until_stored(&self, titles: &[&str]) {
        until("the plays are stored", async || self.stored().await == titles).await;
    }
}

pub fn titles(numbers: Range<usize>) -> Vec<String> {
    numbers.map(|n| format!("Track {n}")).collect()
}

/// An Apple Music reply, newest first, in which each title is its own id.
pub fn feed(titles: impl IntoIterator<Item = impl ToString>) -> Value {
    let item =
        |title: String| json!({"id": title, "attributes": {"name": title, "artistName": "A"}});
    json!({"data": titles.into_iter().map(|title| item(title.to_string())).collect::<Vec<_>>()})
}
