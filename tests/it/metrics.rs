//! Metrics count what happened, and are not public.

use serde_json::{Value, json};

use crate::harness::*;

#[tokio::test]
async fn metrics_need_the_admin_token_and_count_what_happened() {
    let app = Fixture::start().await;
    app.server.visitor.get("/metrics").await.error(401);
    app.server.visitor.with_bearer(&app.token).get("/metrics").await.error(401);

    app.phone.send_plays(&plays(0..3)).await.json(200);
    app.phone.send_plays(&plays(2..4)).await.json(200);
    app.phone.ingest(json!({"plays": [{}]})).await.error(400);
    app.server.visitor.get("/u/a-secret/now").await;
    for (series, value) in [
        (r#"plays_total{source="ingest",outcome="new"}"#, 4.0),
        (r#"plays_total{source="ingest",outcome="duplicate"}"#, 1.0),
        (r#"requests_total{route="/v1/ingest",status="200"}"#, 2.0),
        (r#"request_seconds_count{route="/v1/ingest"}"#, 3.0),
        ("rejected_batches_total", 1.0),
    ] {
        assert_eq!(app.server.metric(series).await, value, "{series}");
    }
    assert!(!app.server.admin.get("/metrics").await.text.contains("a-secret"));
}

#[tokio::test]
async fn a_listener_of_their_own_serves_them_alone_with_no_token() {
    let app = Fixture::with_flags(&["--metrics-listen", "127.0.0.1:0"]).await;
    let log = app.server.process.stderr();
    let mut events = log.lines().flat_map(serde_json::from_str::<Value>);
    let address = events.find_map(|event| event["metrics_address"].as_str().map(str::to_owned));
    let scraper = Api::new(format!("http://{}", address.unwrap()), Api::client_builder());

    assert!(scraper.get("/metrics").await.text.contains("spinslip_connections"));
    assert_eq!(scraper.get("/now").await.status, 404);
    app.server.visitor.get("/metrics").await.error(401);
}
