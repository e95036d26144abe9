//! The OpenAPI document describes the routes that are really there.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(fields) => fields
            .get("$ref")
            .and_then(Value::as_str)
            .into_iter()
            .chain(fields.values().flat_map(references))
            .collect(),
        _ => Vec::new(),
    }
}

#[tokio::test]
async fn every_operation_is_served_guarded_and_answered_as_documented() {
    let app = Fixture::start().await;
    app.server.admin.patch("/admin/v1/accounts/me", json!({"public_charts": true})).await.json(200);
    let document = app.server.visitor.get("/openapi.json").await.json(200);
    for reference in references(&document) {
        assert!(document.pointer(&reference[1..]).is_some(), "{reference}");
    }
    let paths = document["paths"].as_object().unwrap();
    for expected in
        ["/v1/ingest", "/v1/plays/{id}", "/now.json", "/admin/v1/accounts/{name}/tokens"]
    {
        assert!(paths.contains_key(expected), "{expected}");
    }

    for (pattern, operations) in paths {
        let path = pattern
            .replace("{account}", "me")
            .replace("{name}", "nobody")
            .replace("{sender}", "phone")
            .replace("{kind}", "tracks");
        if path.ends_with(".events") {
            let path = format!("{path}?account=me");
            let stream = app.server.visitor.request(Method::GET, &path).send().await.unwrap();
            assert_eq!(stream.headers()["content-type"], "text/event-stream");
            continue;
        }
        let path = path.replace("{id}", &uuid::Uuid::nil().to_string());
        for (method, operation) in operations.as_object().unwrap() {
            let method: Method = method.to_uppercase().parse().unwrap();
            let stranger = Reply::to(app.server.visitor.request(method.clone(), &path)).await;
            let is_guarded = operation["security"][0].is_object();
            // These two take their credential as a parameter.
            if ["/2.0/", "/1/validate-token"].contains(&path.as_str()) {
                assert!(matches!(stranger.status, 400 | 401), "{path}");
                continue;
            }
            assert_eq!(stranger.status, if is_guarded { 401 } else { 200 }, "{method} {path}");

            let is_admin = path.starts_with("/admin/");
            assert_eq!(
                operation["security"][0]["admin_token"].is_array(),
                is_admin,
                "{method} {path}"
            );
            let caller = if is_admin {
                &app.server.admin
            } else {
                &app.server.visitor.with_bearer(&app.token)
            };
            let reply = Reply::to(caller.request(method.clone(), &path)).await;
            assert!(
                operation["responses"][reply.status.to_string()].is_object(),
                "{method} {path}: {reply:?}"
            );
            assert!(
                reply.status != 401 && !reply.text.contains("no such route"),
                "{method} {path}"
            );
        }
    }
}
