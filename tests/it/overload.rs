//! A flood gets 503, holds bounded memory, and leaves room for another account's plays.

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn visitors_cannot_take_every_database_connection() {
    let app = Fixture::start().await;
    let lock = app.database.hold("LOCK spinslip.now_playing").await;
    let flood =
        join_all((1..20).map(async |n| app.server.visitor.get(&format!("/now?limit={n}")).await));
    let send = async {
        app.database.until_sessions_wait_for_locks(2).await;
        app.phone.send_plays(&[play(1)]).await.json(200);
        let waiting = "pg_locks WHERE NOT granted AND relation = 'spinslip.now_playing'::regclass
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        assert_eq!(app.database.count(waiting).await, 2);
        drop(lock);
    };
    assert!(tokio::join!(flood, send).0.iter().all(|reply| reply.status == 200));
}

#[tokio::test]
async fn one_accounts_batches_cannot_take_every_database_connection() {
    // Half of these are for writes.
    let app = Fixture::with_flags(&["--pool-size", "6"]).await;
    let other = app.server.new_account("other").await;
    let lock = app.database.hold_batches_on("2024-01-01").await;
    let flood =
        join_all((0..12).map(async |n| app.phone.send_plays(&plays(n * 100..n * 100 + 100)).await));
    let send = async {
        app.database.until_sessions_wait_for_locks(2).await;
        other.send_plays(&[play_at(1, "Another day", -60_000)]).await.json(200);
        assert_eq!(app.database.sessions_waiting_for_locks().await, 2);
        drop(lock);
    };
    assert!(tokio::join!(flood, send).0.iter().all(|reply| reply.status == 200));
}

#[tokio::test]
async fn one_accounts_other_writes_take_one_database_connection() {
    let app = Fixture::with_flags(&["--pool-size", "4"]).await;
    let other = app.server.new_account("other").await;
    let lock = app.database.hold("LOCK spinslip.rejected_batches, spinslip.now_playing").await;
    let flood = join_all((0..12).map(async |n| match n % 3 {
        0 => app.phone.send_plays(&[with(play(n), "artist", "")]).await,
        1 => app.player.submit_listens("playing_now", &[listen("A", 0)]).await,
        _ => app.player.post("/1/playing-now/delete", json!({})).await,
    }));
    let send = async {
        let all_are_in = async || app.server.metric("request_bytes").await >= 12.0 * 32.0 * 1024.0;
        until("all twelve have arrived", all_are_in).await;
        app.database.until_sessions_wait_for_locks(1).await;
        other.send_plays(&[play(1)]).await.json(200);
        assert_eq!(app.database.sessions_waiting_for_locks().await, 1);
        drop(lock);
    };
    let statuses: Vec<_> = tokio::join!(flood, send).0.iter().map(|reply| reply.status).collect();
    assert_eq!(statuses, [400, 200, 200].repeat(4));
}

#[tokio::test]
async fn too_many_requests_of_one_account_get_503_and_spare_the_others() {
    let app = Fixture::with_flags(&["--stall-timeout", "60"]).await;
    let other = app.server.new_account("other").await;
    let mut uploads = Vec::new();
    for _ in 0..64 {
        uploads.push(RawRequest::ingest_awaiting_body(&app.server, &app.token, 10).await);
    }
    assert!(app.phone.send_plays(&[play(1)]).await.error(503).contains("overloaded"));
    assert_eq!(app.player.submit_listens("single", &[listen("A", 0)]).await.json(503)["code"], 503);
    other.send_plays(&[play(1)]).await.json(200);
    assert_eq!(app.server.visitor.get("/now").await.status, 200);

    drop(uploads);
    until("the budget is given back", async || app.server.metric("request_bytes").await == 0.0)
        .await;
    app.phone.send_plays(&[play(1)]).await.json(200);
}

#[tokio::test]
async fn too_many_bytes_of_one_account_get_503_and_spare_the_others() {
    let app = Fixture::with_flags(&["--stall-timeout", "60"]).await;
    let other = app.server.new_account("other").await;
    let (length, sent) = (4 << 20, 3_900_000);
    let mut uploads = Vec::new();
    for _ in 0..3 {
        let mut upload = RawRequest::ingest_awaiting_body(&app.server, &app.token, length).await;
        upload.send(&vec![b' '; sent]).await;
        uploads.push(upload);
    }
    let held = async || app.server.metric("request_bytes").await;
    until("they have arrived", async || held().await >= 3.0 * sent as f64).await;

    let padded = format!(r#"{{"plays":[{}]}}{}"#, play(1), " ".repeat(1 << 20));
    assert!(app.phone.ingest_bytes(padded.clone()).await.error(503).contains("overloaded"));
    other.ingest_bytes(padded).await.json(200);
    assert!(app.rejected().await.is_empty());
}

#[tokio::test]
async fn strangers_with_unfinished_bodies_block_no_scrobble() {
    let app = Fixture::with_flags(&["--stall-timeout", "60"]).await;
    let mut uploads = Vec::new();
    for _ in 0..384 {
        let head = "POST /2.0/ HTTP/1.1\r\nHost: test\r\nContent-Length: 100000\r\nExpect: 100-continue\r\n\r\n";
        let mut upload = RawRequest::open(&app.server, head).await;
        upload.until_asked_for_body().await;
        uploads.push(upload);
    }
    let scrobble = [
        ("method", "track.scrobble"),
        ("sk", &app.token),
        ("artist", "A"),
        ("track", "T"),
        ("timestamp", "1704067200"),
    ];
    app.server.visitor.post_form("/2.0/?format=json", &scrobble).await.json(200);
    assert_eq!(app.phone.stored_plays().await.len(), 1);
}
