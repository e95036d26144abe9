//! Which JWTs open the admin routes.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use chrono::Utc;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};

use crate::harness::*;

async fn status_with(server: &Server, token: &str) -> u16 {
    server.visitor.with_bearer(token).get("/admin/v1/accounts").await.status
}

#[tokio::test]
async fn a_service_key_works_and_nothing_weaker_does() {
    let app = Fixture::start().await;
    let now = Utc::now().timestamp();
    let claims = json!({"iss": "supabase", "ref": "abc", "aud": "x", "role": "service_role", "exp": now + 600});
    assert_eq!(status_with(&app.server, &jwt(&claims, JWT_SECRET)).await, 200);

    let changed = |claim, value: Value| jwt(&with(claims.clone(), claim, value), JWT_SECRET);
    let key = EncodingKey::from_secret(JWT_SECRET.as_bytes()).unwrap();
    let unsigned = [json!({"alg": "none"}), claims.clone()]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    for (what, token) in [
        ("the anon key", changed("role", json!("anon"))),
        ("a user's token", changed("role", json!("authenticated"))),
        ("just expired", changed("exp", json!(now - 2))),
        ("not yet valid", changed("nbf", json!(now + 500))),
        ("no exp", jwt(&json!({"role": "service_role"}), JWT_SECRET)),
        ("no role", jwt(&json!({"exp": now + 600}), JWT_SECRET)),
        ("another secret", jwt(&claims, &JWT_SECRET.to_uppercase())),
        ("HS384", jsonwebtoken::encode(&Header::new(Algorithm::HS384), &claims, &key).unwrap()),
        ("unsigned", unsigned.join(".") + "."),
        ("an ingest token", app.token.clone()),
    ] {
        assert_eq!(status_with(&app.server, &token).await, 401, "{what}");
    }
}

#[tokio::test]
async fn without_a_configured_secret_one_is_generated_and_shared() {
    let app = Fixture::start().await;
    let token = app.run(&["admin-token"]).await.success().to_owned();
    let claims: Value = jsonwebtoken::dangerous::insecure_decode_claims(&token).unwrap();
    assert_eq!(claims["role"], "spinslip_admin");
    assert_eq!(claims["exp"].as_i64().unwrap() - claims["iat"].as_i64().unwrap(), 3600);

    let unconfigured =
        Server::start(spinslip(&["serve"]).env("DATABASE_URL", app.database.url.as_str())).await;
    assert_eq!(status_with(&unconfigured, &token).await, 200);
    assert_eq!(status_with(&app.server, &token).await, 401);

    let minted =
        Process::run(spinslip(&["admin-token", "--json"]).env("SPINSLIP_JWT_SECRET", JWT_SECRET))
            .await;
    assert_eq!(status_with(&app.server, minted.json()["token"].as_str().unwrap()).await, 200);
}
