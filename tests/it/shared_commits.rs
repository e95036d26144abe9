//! Single plays of several accounts share a commit, and no account's trouble is another's.

use futures_util::future::join_all;
use serde_json::Value;

use crate::harness::*;
use crate::other_services::Connection;
use crate::other_services::stand_ins::{Listenbrainz, StandIn};

/// The play `Slow` keeps a commit open while others gather behind it, and `Poison` fails its own.
const TRIGGER: &str = "
    CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF NEW.title = 'Poison' THEN RAISE 'poisoned'; END IF;
        WHILE NEW.title = 'Slow' AND NOT pg_try_advisory_xact_lock(1) LOOP PERFORM pg_sleep(0.01); END LOOP;
        RETURN NEW;
    END $$;
    CREATE TRIGGER meddle BEFORE INSERT ON spinslip.plays FOR EACH ROW EXECUTE FUNCTION meddle()";

async fn household() -> (Fixture, Vec<Api>) {
    let (app, mut phones) = (Fixture::start().await, Vec::new());
    app.database.execute(TRIGGER).await;
    for name in ["a", "b", "c", "d"] {
        phones.push(app.server.new_account(name).await);
        phones.last().unwrap().send_plays(&[play(0)]).await.json(200);
    }
    (app, phones)
}

/// Sends these so that all wait for the same commit.
async fn together(app: &Fixture, batches: &[(&Api, Vec<Value>)]) -> Vec<Reply> {
    let lock = app.database.hold("SELECT pg_advisory_xact_lock(1)").await;
    let slow = [with(play(900), "title", "Slow")];
    let behind = async {
        until("a commit is open", async || app.database.sleeping_sessions().await == 1).await;
        let release = async {
            let bytes = ((batches.len() + 1) * (32 * 1024 + 100)) as f64;
            until("all have arrived", async || app.server.metric("request_bytes").await > bytes)
                .await;
            drop(lock);
        };
        tokio::join!(
            join_all(batches.iter().map(|(phone, plays)| phone.send_plays(plays))),
            release
        )
        .0
    };
    tokio::join!(app.phone.send_plays(&slow), behind).1
}

#[tokio::test]
async fn each_account_gets_its_own_receipt_counts_and_relay() {
    let (app, phones) = household().await;
    let service = StandIn::<Listenbrainz>::start().await;
    let connection = Connection::make(&app.server, service.request("out")).await;
    let mut batches: Vec<_> =
        phones.iter().zip(1..).map(|(phone, n)| (phone, plays(0..n))).collect();
    batches.push((&app.phone, plays(0..2)));
    let receipts: Vec<_> = together(&app, &batches).await.iter().map(Reply::summary).collect();
    assert_eq!(
        receipts,
        ["0 new, 1 dup", "1 new, 1 dup", "2 new, 1 dup", "3 new, 1 dup", "2 new, 0 dup"]
    );
    let commits =
        "(SELECT DISTINCT xmin::text FROM spinslip.plays WHERE title = 'Track 1') commits";
    assert_eq!(app.database.count(commits).await, 1);
    for (phone, n) in phones.iter().zip(1..) {
        assert_eq!(phone.get("/v1/top/artists").await.json(200)["top"][0]["plays"], n);
    }
    connection.drained().await;
    assert_eq!(service.with(|it| it.listens.len()), 3);
}

#[tokio::test]
async fn a_failing_batch_a_revoked_token_and_a_deleted_play_are_their_own_accounts_alone() {
    let (app, phones) = household().await;
    let deleted = format!("/admin/v1/accounts/a/plays/{}", play(0)["id"].as_str().unwrap());
    assert_eq!(app.server.admin.delete(&deleted).await.status, 204);
    app.database.execute("DELETE FROM spinslip.tokens WHERE account_id = 3").await;
    for (n, (phone, batch, status)) in (1..).zip([
        (&phones[0], with(play(0), "id", play(50)["id"].take()), 200),
        (&phones[1], play(51), 401),
        (&phones[2], with(play(52), "title", "Poison"), 503),
    ]) {
        let replies = together(&app, &[(phone, vec![batch]), (&phones[3], vec![play(n)])]).await;
        assert_eq!((replies[0].status, replies[1].summary().as_str()), (status, "1 new, 0 dup"));
    }
    assert_eq!(
        app.database.count("spinslip.plays WHERE account_id IN (2, 3, 4) AND NOT deleted").await,
        2
    );
}

#[tokio::test]
async fn an_account_that_waits_for_a_lock_holds_up_no_other() {
    let (app, phones) = household().await;
    let other_sender = app.server.phone("a").await;
    for lock in [
        "SELECT pg_advisory_xact_lock(spinslip.account_lock(2))",
        "SELECT FROM spinslip.plays WHERE account_id = 2 FOR UPDATE",
    ] {
        let (lock, batch) = (app.database.hold(lock).await, [play(0)]);
        let meanwhile = async {
            app.database.until_sessions_wait_for_locks(1).await;
            phones[1].send_plays(&[play(1)]).await.json(200);
            drop(lock);
        };
        assert_eq!(
            tokio::join!(other_sender.send_plays(&batch), meanwhile).0.summary(),
            "0 new, 1 dup"
        );
    }
}

#[tokio::test]
async fn an_accounts_second_token_does_not_split_the_commit_for_the_others() {
    let (app, phones) = household().await;
    let laptop = app.server.phone("a").await;
    let senders =
        [&phones[0], &laptop, &phones[1], &phones[0], &laptop, &phones[2], &laptop, &phones[3]];
    let batches: Vec<_> =
        senders.into_iter().zip(1..).map(|(sender, n)| (sender, vec![play(n)])).collect();
    assert!(together(&app, &batches).await.iter().all(|reply| reply.summary() == "1 new, 0 dup"));
    let new = "FROM spinslip.plays WHERE account_id > 1 AND title <> 'Track 0'";
    assert_eq!(app.database.count(&format!("(SELECT DISTINCT xmin::text {new}) commits")).await, 2);
    let by_sender = format!("SELECT count(*) {new} AND account_id = 2 GROUP BY sender ORDER BY 1");
    assert_eq!(app.database.column(&by_sender).await, ["2", "3"]);
}
