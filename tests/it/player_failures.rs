//! Players keep a play only on certain replies, so every curable failure gives one of those.

use nix::sys::signal::Signal;
use reqwest::Method;
use serde_json::json;

use crate::harness::*;

/// Submits by both protocols, and checks the status, Navidrome's `code` and Last.fm's `error`.
async fn assert_both_keep(app: &Fixture, token: &str, status: u16, lastfm_error: u8) -> Reply {
    let reply = app
        .server
        .visitor
        .as_player(token)
        .submit_listens("single", &[listen("Low Tide", 0)])
        .await;
    reply.error(status);
    assert_eq!(reply.json(status)["code"], 503);

    let form = [
        ("method", "track.scrobble"),
        ("sk", token),
        ("artist", "A"),
        ("track", "T"),
        ("timestamp", "1"),
    ];
    let body = app.server.visitor.post_form("/2.0/?format=json", &form).await.json(status);
    assert_eq!((&body["error"], &body["code"]), (&json!(lastfm_error), &json!(503)));
    reply
}

#[tokio::test]
async fn a_wrong_token_a_rate_limit_and_a_failing_database() {
    let app = Fixture::with_flags(&["--rate-limit", "2"]).await;
    assert_both_keep(&app, "wrong", 401, 9).await;
    app.database.execute("ALTER TABLE spinslip.plays ADD CHECK (false)").await;
    assert_both_keep(&app, &app.token, 503, 16).await;
    let limited = assert_both_keep(&app, &app.token, 429, 16).await;
    assert_eq!(limited.header("x-ratelimit-reset-in"), limited.header("retry-after"));
}

#[tokio::test]
async fn overload() {
    let app = Fixture::with_flags(&["--stall-timeout", "60"]).await;
    let mut uploads = Vec::new();
    for _ in 0..64 {
        let head = format!(
            "POST /1/submit-listens HTTP/1.1\r\nHost: test\r\nAuthorization: Token {}\r\n",
            app.token
        );
        let mut upload = RawRequest::open(
            &app.server,
            &format!("{head}Content-Length: 9\r\nExpect: 100-continue\r\n\r\n"),
        )
        .await;
        upload.until_asked_for_body().await;
        uploads.push(upload);
    }
    assert_both_keep(&app, &app.token, 503, 16).await;
}

#[tokio::test]
async fn a_redirected_post_and_a_batch_for_another_api() {
    let app = Fixture::start().await;
    let phone = app.server.visitor.with_bearer(&app.token);
    for reply in [
        app.player.get("/1/submit-listens").await,
        app.player.get("/2.0/").await,
        app.player.post("/api/1/submit-listens", json!({})).await,
        phone.post("/1/submit-listens", json!({"plays": [play(1)]})).await,
        phone.post("/2.0/", json!({"plays": [play(1)]})).await,
    ] {
        assert!(reply.error(401).contains("/1/submit-listens"));
        assert_eq!(reply.json(401)["code"], 503);
    }
    assert_eq!(app.player.get("/api/1/submit-listens").await.json(404)["code"], 503);
}

#[tokio::test]
async fn kill_9_in_mid_batch_and_then_a_retry() {
    let app = Fixture::start().await;
    let payload: Vec<_> = (0..100).map(|n| listen("Low Tide", n * 60)).collect();
    let lock = app.database.hold_batches_on("2024-01-01").await;
    let request =
        app.player.request(Method::POST, "/1/submit-listens").json(&json!({"payload": payload}));
    let crash = async {
        app.database.until_sessions_wait_for_locks(1).await;
        app.server.process.signal(Signal::SIGKILL);
    };
    let (unanswered, ()) = tokio::join!(Reply::try_to(request), crash);
    assert!(unanswered.is_err());
    drop(lock);

    let server = Server::on(&app.database, &[]).await;
    server.visitor.as_player(&app.token).submit_listens("import", &payload).await.json(200);
    assert_eq!(app.database.count("spinslip.plays").await, 100);
}
