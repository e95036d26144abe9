//! kill -9 under load: what got a 200 is there afterwards, and a resend adds nothing.

use std::cell::Cell;

use futures_util::future::join_all;
use nix::sys::signal::{Signal, kill};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;
use crate::private_postgres::postmaster;

const SENDERS: usize = 4;

fn batch(number: usize) -> Vec<Value> {
    plays(number * 100..number * 100 + 100)
}

/// Sends new batches until one goes unanswered or gets a 503, or up to `last_batch` if a quick
/// restart hides the crash. Returns each with whether it got a 200.
async fn send_until_trouble(
    phone: &Api,
    next_batch: &Cell<usize>,
    last_batch: usize,
) -> Vec<(usize, bool)> {
    let mut sent = Vec::new();
    while next_batch.get() <= last_batch
        && sent.last().is_none_or(|(_, acknowledged)| *acknowledged)
    {
        let number = next_batch.replace(next_batch.get() + 1);
        let request =
            phone.request(Method::POST, "/v1/ingest").json(&json!({"plays": batch(number)}));
        let status = Reply::try_to(request).await.map(|reply| reply.status).ok();
        assert!(matches!(status, None | Some(200 | 503)), "{status:?}");
        sent.push((number, status == Some(200)));
    }
    sent
}

#[tokio::test]
async fn killing_the_server_or_postgres_loses_and_doubles_nothing() {
    let folder = scratch_dir();
    let mut server = Server::in_folder(folder.path()).await;
    let (token, _) = server.new_token("me").await;
    let next_batch = Cell::new(0);

    let rounds = [(true, false), (false, true), (true, true)].repeat(2);
    for (seed, (kill_server, kill_postgres)) in rounds.into_iter().enumerate() {
        let phone = server.visitor.with_token(&token);
        let kill_at =
            next_batch.get() + StdRng::seed_from_u64(seed as u64).random_range(2 * SENDERS..20);
        let load =
            join_all((0..SENDERS).map(|_| send_until_trouble(&phone, &next_batch, kill_at + 30)));
        let crash = async {
            until("the load is under way", async || next_batch.get() >= kill_at).await;
            if kill_postgres {
                kill(postmaster(folder.path()), Signal::SIGKILL).unwrap();
            }
            if kill_server {
                server.process.signal(Signal::SIGKILL);
            }
        };
        let (sent, ()) = tokio::join!(load, crash);

        if kill_server {
            server = Server::in_folder(folder.path()).await;
        }
        let phone = server.visitor.with_token(&token);
        for (number, acknowledged) in sent.concat() {
            let resend = async || {
                Some(phone.send_plays(&batch(number)).await).filter(|reply| reply.status != 503)
            };
            let summary = eventually("it is back", resend).await.summary();
            let whole_or_absent =
                summary == "0 new, 100 dup" || (!acknowledged && summary == "100 new, 0 dup");
            assert!(
                whole_or_absent,
                "seed {seed}, batch {number}, acknowledged {acknowledged}: {summary}"
            );
        }
    }

    let stored = server.visitor.with_token(&token).stored_plays().await;
    let sent = plays(0..next_batch.get() * 100);
    assert_eq!(stored.len(), sent.len());
    for (stored, sent) in stored.iter().rev().zip(&sent) {
        assert!(
            sent.as_object().unwrap().iter().all(|(field, value)| stored[field] == *value),
            "{stored}"
        );
    }
    server.stop().await;
}
