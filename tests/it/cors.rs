//! Any site's script may use the routes that take an ingest token, and none that takes a cookie.

use reqwest::Method;

use crate::harness::*;

async fn preflight(app: &Fixture, method: &str, path: &str) -> Reply {
    let request = app.server.visitor.request(Method::OPTIONS, path);
    let request = request
        .header("origin", "https://app.example")
        .header("access-control-request-method", method)
        .header("access-control-request-headers", "authorization,content-type,x-ingest-token");
    Reply::to(request).await
}

#[tokio::test]
async fn a_preflight_for_a_token_route_is_allowed() {
    let app = Fixture::start().await;
    for (method, path) in [
        ("POST", "/v1/ingest"),
        ("POST", "/functions/v1/ingest/"),
        ("GET", "/v1/me"),
        ("GET", "/v1/plays"),
        ("GET", "/v1/top/artists"),
        ("POST", "/1/submit-listens"),
        ("POST", "/apis/listenbrainz/1/submit-listens"),
        ("GET", "/1/user/me/listens"),
        ("POST", "/2.0/"),
        ("GET", "/now.json"),
    ] {
        let reply = preflight(&app, method, path).await;
        assert_eq!(reply.status, 200, "{path}");
        assert_eq!(reply.header("access-control-allow-origin"), "*");
        assert!(reply.header("access-control-allow-methods").contains(method));
        assert!(reply.header("access-control-allow-headers").contains("x-ingest-token"));
        assert!(!reply.headers.contains_key("access-control-allow-credentials"));
    }
    let refused = app.server.visitor.send_plays(&[play(1)]).await;
    assert_eq!((refused.status, refused.header("access-control-allow-origin")), (401, "*"));
}

#[tokio::test]
async fn a_preflight_for_the_owners_routes_is_not() {
    let app = Fixture::start().await;
    for path in ["/admin/tokens", "/admin/export", "/admin/sign-in", "/admin/v1/accounts"] {
        let reply = preflight(&app, "POST", path).await;
        assert_eq!(reply.status, 405, "{path}");
        assert!(!reply.headers.contains_key("access-control-allow-origin"), "{path}");
    }
}
