//! Requests that overlap neither double a play, deadlock, nor undo a deletion.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::*;

async fn total_inserted(phone: &Api, bodies: impl Iterator<Item = Value>) -> u64 {
    let replies = join_all(bodies.map(|body| phone.ingest(body))).await;
    replies.iter().map(|reply| reply.json(200)["inserted"].as_u64().unwrap()).sum()
}

/// Slows each insert, so that batches really are in the database together.
async fn slow_down_inserts(database: &Database) {
    let mut sql = "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_sleep(0.001) WHERE random() < 0.1; RETURN NEW; END';"
        .to_owned();
    for table in ["plays", "song_stats"] {
        sql += &format!(
            "CREATE TRIGGER dawdle BEFORE INSERT ON spinslip.{table} FOR EACH ROW EXECUTE FUNCTION dawdle();"
        );
    }
    database.execute(&sql).await;
}

#[tokio::test]
async fn the_same_batch_from_eight_connections_is_stored_once() {
    let app = Fixture::start().await;
    slow_down_inserts(&app.database).await;
    for round in 0..3 {
        let body = json!({"plays": plays(round * 100..round * 100 + 100)});
        assert_eq!(total_inserted(&app.phone, std::iter::repeat_n(body, 8)).await, 100);
    }
    assert_eq!(app.phone.stored_plays().await.len(), 300);
}

#[tokio::test]
async fn overlapping_batches_in_opposite_order_do_not_deadlock() {
    let app = Fixture::start().await;
    slow_down_inserts(&app.database).await;
    for (list, items, expected) in [("plays", plays(0..100), 100), ("song_stats", stats(0..100), 0)]
    {
        let bodies = (0..8).map(|sender| {
            let mut items = items.clone();
            if sender % 2 == 1 {
                items.reverse();
            }
            json!({list: items})
        });
        assert_eq!(total_inserted(&app.phone, bodies).await, expected);
    }
}

#[tokio::test]
async fn batches_that_share_a_commit_get_their_own_receipts() {
    let app = Fixture::start().await;
    let lock = app.database.hold_batches_on("2023-12-31").await;
    let first = [play_at(1000, "Ahead", -60_000)];
    // Each has the play 0, and n of its own: too many for the queue that all accounts share.
    let behind = join_all((10..=15).map(async |n| {
        app.database.until_sessions_wait_for_locks(1).await;
        let batch = [vec![play(0)], plays(n * 20..n * 21)].concat();
        let receipt = app.phone.send_plays(&batch).await.json(200);
        receipt["inserted"].as_u64().unwrap() - n as u64
    }));
    let release = async {
        let all_seated = 7.0 * 32.0 * 1024.0 + 2000.0;
        until("all have arrived", async || app.server.metric("request_bytes").await > all_seated)
            .await;
        drop(lock);
    };
    let (ahead, claims_to_play_0, ()) = tokio::join!(app.phone.send_plays(&first), behind, release);
    assert_eq!(ahead.summary(), "1 new, 0 dup");
    assert_eq!(claims_to_play_0.iter().sum::<u64>(), 1);
    let commits = app.database.count("(SELECT DISTINCT xmin::text FROM spinslip.plays) commits");
    assert!(commits.await < 7);
}

#[tokio::test]
async fn a_resend_that_waits_behind_a_deletion_does_not_revive_the_play() {
    let app = Fixture::start().await;
    let batch = [play(1)];
    app.phone.send_plays(&batch).await.json(200);

    let row_lock = app.database.hold("SELECT FROM spinslip.plays FOR UPDATE").await;
    let resend = async {
        app.database.until_sessions_wait_for_locks(1).await;
        app.phone.send_plays(&batch).await
    };
    let release = async {
        app.database.until_sessions_wait_for_locks(2).await;
        drop(row_lock);
    };
    let (deleted, resent, ()) = tokio::join!(app.delete_play(&batch[0]), resend, release);
    assert_eq!((deleted, resent.summary().as_str()), (204, "0 new, 1 dup"));
    assert!(app.phone.stored_plays().await.is_empty());
}

#[tokio::test]
async fn a_batch_that_waits_behind_its_accounts_deletion_leaves_no_rows() {
    let app = Fixture::start().await;
    app.phone.send_plays(&[play(1)]).await.json(200);

    let row_lock = app.database.hold("SELECT FROM spinslip.accounts FOR UPDATE").await;
    let send = async {
        app.database.until_sessions_wait_for_locks(1).await;
        app.phone.send_plays(&[play(2)]).await
    };
    let release = async {
        app.database.until_sessions_wait_for_locks(2).await;
        drop(row_lock);
    };
    let (deleted, sent, ()) =
        tokio::join!(app.server.admin.delete("/admin/v1/accounts/me"), send, release);
    assert_eq!((deleted.status, sent.status), (204, 401));
    assert_eq!(app.database.count("spinslip.plays").await, 0);
}
