//! Whatever ails the database is a 503, and service resumes unaided.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tokio::time::timeout;

use crate::harness::*;

/// The contract's own bound, not a measure of speed.
const ANSWER_WITHIN: Duration = Duration::from_secs(5);

/// Sends a good batch, a bad one and a readiness probe, each from `copies` connections.
async fn assert_unavailable(phone: &Api, copies: usize) {
    let attempt = async || {
        let (good, bad) = (phone.ingest(json!({"plays": [play(999)]})), phone.ingest(json!({})));
        let (good, bad, ready) = tokio::join!(good, bad, phone.get("/readyz"));
        [good, bad, ready].iter().for_each(|reply| _ = reply.error(503));
    };
    timeout(ANSWER_WITHIN, join_all((0..copies).map(|_| attempt()))).await.expect("no 503 in time");
    assert_eq!(phone.get("/healthz").await.status, 200);
}

async fn assert_resumes(phone: &Api, stored_before: usize) {
    until("ingest resumes", async || match phone.send_plays(&[play(999)]).await.status {
        503 => false,
        200 => true,
        status => panic!("{status} while recovering"),
    })
    .await;
    until("it is ready", async || phone.get("/readyz").await.status == 200).await;
    assert_eq!(phone.stored_plays().await.len(), stored_before + 1);
}

#[tokio::test]
async fn a_stopped_database() {
    let folder = scratch_dir();
    let host = Server::in_folder(folder.path()).await;
    let server = Server::on(&Database { url: private_database_url(folder.path()) }, &[]).await;
    let (phone, unused_phone) = (server.phone("me").await, server.phone("me").await);
    phone.send_plays(&plays(0..100)).await.json(200);

    host.stop().await;
    assert_unavailable(&phone, 1).await;
    assert_unavailable(&unused_phone, 1).await;
    let host = Server::in_folder(folder.path()).await;
    assert_resumes(&phone, 100).await;
    host.stop().await;
}

#[tokio::test]
async fn a_link_that_is_cut_or_goes_silent_under_every_connection() {
    for trouble in [LinkState::Cut, LinkState::Silent] {
        let link = Link::to(&Database::create().await).await;
        let server = Server::on(&link.database, &["--pool-size", "2"]).await;
        let phone = server.phone("me").await;
        join_all([plays(0..50), plays(50..100)].iter().map(|batch| phone.send_plays(batch))).await;

        link.set(trouble);
        assert_unavailable(&phone, 4).await;
        link.set(LinkState::Up);
        assert_resumes(&phone, 100).await;
    }
}

#[tokio::test]
async fn a_read_only_database_still_serves_reads() {
    let app = Fixture::start().await;
    app.server.phone("me").await.send_plays(&plays(0..100)).await.json(200);

    app.database.alter("SET default_transaction_read_only = on").await;
    assert_unavailable(&app.phone, 3).await;
    assert_eq!(app.phone.stored_plays().await.len(), 100);
    let restarted = Server::on(&app.database, &[]).await;
    assert_eq!(restarted.visitor.card("/now.json", "title").await.len(), 10);

    // The sessions that are open stay read-only.
    Database::host().execute(&format!("ALTER DATABASE {} RESET ALL", app.database.name())).await;
    assert_resumes(&app.phone, 100).await;
}

#[tokio::test]
async fn a_commit_that_fails_is_not_acknowledged() {
    let app = Fixture::start().await;
    app.database
        .execute(
            "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
             CREATE CONSTRAINT TRIGGER fail_at_commit AFTER INSERT ON spinslip.plays
             INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()",
        )
        .await;
    app.phone.ingest(json!({"plays": [play(1)], "song_stats": [stat(1)]})).await.error(503);
    assert_eq!(app.database.count("spinslip.song_stats").await, 0);

    app.database.execute("DROP FUNCTION fail CASCADE").await;
    assert_resumes(&app.phone, 0).await;
}

#[tokio::test]
async fn a_lock_that_exhausts_the_pool() {
    let app = Fixture::with_flags(&["--pool-size", "2"]).await;
    let lock = app
        .database
        .hold("LOCK spinslip.plays, spinslip.rejected_batches, spinslip.installation")
        .await;
    assert_unavailable(&app.phone, 4).await;
    drop(lock);
    assert_resumes(&app.phone, 0).await;
}
