//! Ingest tokens: where they go, when they stop working, and how often they may be used.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

async fn rotate(app: &Fixture, body: Value) -> Reply {
    app.server
        .admin
        .post(&format!("/admin/v1/accounts/me/tokens/{}/rotate", app.token_id), body)
        .await
}

async fn listed(app: &Fixture) -> Value {
    app.server.admin.get("/admin/v1/accounts/me/tokens").await.json(200)["tokens"].take()
}

#[tokio::test]
async fn the_ingest_header_wins_over_authorization() {
    let app = Fixture::start().await;
    let send = async |api: &Api, bearer: &str| {
        let request = api.request(Method::POST, "/v1/ingest").header("authorization", bearer);
        Reply::to(request.body(r#"{"plays":[]}"#)).await.status
    };
    let good_bearer = format!("bearer {}", app.token);
    assert_eq!(send(&app.phone, "Bearer an.anon.key").await, 200);
    assert_eq!(send(&app.server.visitor, &good_bearer).await, 200);
    assert_eq!(send(&app.server.visitor.with_token("wrong"), &good_bearer).await, 401);
}

#[tokio::test]
async fn the_token_is_checked_before_the_body() {
    let app = Fixture::start().await;
    let visitor = &app.server.visitor;
    let unknown = visitor.with_token(&format!("spinslip_{}", "a".repeat(40)));
    for stranger in [visitor, &unknown, &visitor.with_token(""), &app.server.admin] {
        stranger.ingest_bytes("not JSON").await.error(401);
        stranger.ingest_bytes(vec![b' '; 5 << 20]).await.error(401);
        stranger.get("/v1/plays").await.error(401);
    }
    let bodiless = RawRequest::ingest(&app.server, "wrong", "Content-Length: 100").await;
    assert_eq!(bodiless.status().await, Some(401));
    assert!(app.rejected().await.is_empty());
}

#[tokio::test]
async fn a_backlog_survives_a_rotation_on_another_instance() {
    let app = Fixture::start().await;
    let other = Server::on(&app.database, &[]).await;
    let old_phone = other.visitor.with_token(&app.token);
    assert_eq!(old_phone.send_plays(&plays(0..100)).await.summary(), "100 new, 0 dup");

    let rotated = rotate(&app, json!({})).await.json(201);
    assert_eq!(rotated["label"], "phone");
    old_phone.send_plays(&plays(100..200)).await.error(401);
    assert_eq!(app.database.count("spinslip.plays").await, 100);

    let phone = other.visitor.with_token(rotated["token"].as_str().unwrap());
    assert_eq!(phone.send_plays(&plays(0..100)).await.summary(), "0 new, 100 dup");
    assert_eq!(phone.send_plays(&plays(100..200)).await.summary(), "100 new, 0 dup");
    assert_eq!(phone.send_plays(&plays(200..250)).await.summary(), "50 new, 0 dup");
}

#[tokio::test]
async fn a_token_that_was_just_in_use_gets_401_for_any_body_once_revoked() {
    let app = Fixture::start().await;
    let bodies = [
        json!({"plays": []}),
        json!({"song_stats": [stat(1)]}),
        json!({}),
        json!("a".repeat(5 << 20)),
    ];
    for body in bodies {
        let (token, id) = app.server.new_token("me").await;
        let phone = app.server.visitor.with_token(&token);
        phone.send_plays(&[]).await.json(200);

        let path = format!("/admin/v1/accounts/me/tokens/{id}");
        assert_eq!(app.server.admin.delete(&path).await.status, 204);
        phone.ingest(body).await.error(401);
        app.server.admin.delete(&path).await.error(404);
    }
    assert!(app.rejected().await.is_empty());
    assert_eq!(app.database.count("spinslip.song_stats").await, 0);
}

#[tokio::test]
async fn a_rotated_token_works_until_its_grace_ends() {
    let app = Fixture::start().await;
    rotate(&app, json!({"grace_seconds": -1})).await.error(400);
    rotate(&app, json!({"grace_seconds": 3600})).await.json(201);
    app.phone.send_plays(&[play(1)]).await.json(200);

    let expires_at = listed(&app).await[0]["expires_at"].clone();
    rotate(&app, json!({"grace_seconds": 7200})).await.json(201);
    assert_eq!(listed(&app).await[0]["expires_at"], expires_at);

    rotate(&app, json!({"grace_seconds": 1})).await.json(201);
    until("the grace ends", async || app.phone.send_plays(&[]).await.status == 401).await;
    rotate(&app, json!({})).await.error(404);
}

#[tokio::test]
async fn a_token_is_listed_with_its_last_use_and_its_secret_is_nowhere() {
    let app = Fixture::start().await;
    assert_eq!(listed(&app).await[0]["last_used_at"], Value::Null);
    app.phone.send_plays(&[]).await.json(200);
    let tokens = listed(&app).await;
    assert!(tokens[0]["last_used_at"].is_string());

    let rows = app.database.column("SELECT tokens FROM spinslip.tokens").await.concat();
    for text in [tokens.to_string(), rows] {
        assert!(!text.contains(&app.token) && !text.contains(&hex::encode(&app.token)));
    }
}

#[tokio::test]
async fn the_rate_limit_is_per_token_and_stores_nothing() {
    let app = Fixture::with_flags(&["--rate-limit", "2"]).await;
    app.phone.send_plays(&[play(1)]).await.json(200);
    app.phone.get("/v1/me").await.json(200);
    let limited = app.phone.send_plays(&[play(2)]).await;
    limited.error(429);
    assert!(limited.header("retry-after").parse::<u32>().unwrap() <= 30);
    app.phone.ingest(json!({})).await.error(429);

    let other_phone = app.server.phone("me").await;
    assert_eq!(other_phone.send_plays(&[play(2)]).await.summary(), "1 new, 0 dup");
}
