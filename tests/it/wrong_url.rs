//! A mistyped URL must not cost a backlog.

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn whatever_could_be_a_batch_gets_a_401_that_names_the_right_url() {
    let app = Fixture::with_flags(&["--public-url", "https://example.com/plays/"]).await;
    let wrong_paths = "/ /ingest /v1 //v1/ingest /v1/ingest// /V1/INGEST /v2/ingest /v1/plays /v1/plays/1 \
        /now /u/me/now.json /u/%ff/now /healthz /readyz /openapi.json /administrator /1/nothing \
        /admin/players /admin/nothing";
    let posts = wrong_paths.split_whitespace().map(|path| (Method::POST, path));
    let others = [
        (Method::GET, "/v1/ingest"),
        (Method::GET, "/functions/v1/ingest/"),
        (Method::PUT, "/v1/ingest"),
        (Method::GET, "/"),
        (Method::GET, "/ingest"),
    ];
    for (method, path) in posts.chain(others) {
        let reply =
            Reply::to(app.phone.request(method, path).json(&json!({"plays": [play(1)]}))).await;
        assert_eq!(reply.status, 401, "{path}");
        assert!(reply.error(401).contains(" https://example.com/plays/v1/ingest,"), "{reply:?}");
        assert_eq!(reply.json(401)["code"], 503, "{path}");
    }
    assert_eq!(app.database.count("spinslip.plays").await, 0);
}

#[tokio::test]
async fn other_strays_get_the_usual_statuses() {
    let app = Fixture::start().await;
    app.server.visitor.get("/nothing").await.error(404);
    app.phone.delete("/now").await.error(405);
    app.server.admin.post("/admin/v1/nothing", json!({})).await.error(404);
    app.server.admin.post("/admin/v1/accounts/me", json!({})).await.error(405);
    assert_eq!(app.server.visitor.get("/").await.header("location"), "now");
}

#[tokio::test]
async fn plays_sent_to_the_players_other_routes_are_kept_by_their_sender() {
    let app = Fixture::start().await;
    let paths = "/1/delete-listen /1/feedback/recording-feedback /1/stats/user/me/artists \
        /1/feedback/user/me/get-feedback-for-recordings /1/feedback/user/x/get-feedback-for-recordings \
        /1.2/submit /1.2/now-playing /api/auth /api/auth/";
    let batches = [
        json!({"plays": [with(play(1), "url", "https://example.com/?a=1&s=2")]}),
        json!({"plays": plays(0..1000)}),
        json!({"listen_type": "single", "payload": [listen("T", 0)]}),
    ];
    for sender in [&app.phone, &app.server.visitor.with_bearer(&app.token), &app.player] {
        for path in paths.split_whitespace() {
            for batch in &batches {
                assert_eq!(sender.post(path, batch.clone()).await.json(401)["code"], 503, "{path}");
            }
        }
        for redirected in ["/1/", "/1/delete-listen", "/1.2/", "/1.2/submit", "/api/auth"] {
            assert_eq!(sender.get(redirected).await.json(401)["code"], 503, "{redirected}");
        }
    }
}
