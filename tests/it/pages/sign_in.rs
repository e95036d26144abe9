//! The owner gets into the pages by a link or an admin token, and only the pages can post to them.

use serde_json::json;

use crate::harness::*;

const PAGES: &str = "home history charts ranking review loves add corrections suggestions card library \
    players tokens rejected transfer settings password members";

async fn new_link_secret(app: &Fixture) -> String {
    let link = app.run(&["admin-link", "--json"]).await.json()["url"].as_str().unwrap().to_owned();
    link.strip_prefix(&format!("{}/admin/sign-in?link=", app.server.visitor.base_url))
        .unwrap()
        .to_owned()
}

#[tokio::test]
async fn a_link_works_once_and_opening_it_does_not_spend_it() {
    let app = Fixture::start().await;
    let (visitor, secret) = (&app.server.visitor, new_link_secret(&app).await);
    assert!(
        !visitor
            .get(&format!("/admin/sign-in?link={secret}"))
            .await
            .headers
            .contains_key("set-cookie")
    );
    let as_cookie = visitor.with_header("cookie", &format!("spinslip_owner={secret}"));
    assert_eq!(as_cookie.get("/admin/history").await.status, 303);

    let form = [("link", &secret)];
    let (first, second) = tokio::join!(
        visitor.post_form("/admin/sign-in", &form),
        visitor.post_form("/admin/sign-in", &form)
    );
    assert_eq!((first.status.min(second.status), first.status.max(second.status)), (303, 401));
    assert!(!app.server.stop().await.stderr().contains(&secret));
}

#[tokio::test]
async fn a_link_expires_in_minutes_and_a_session_in_hours() {
    let app = Fixture::start().await;
    let (owner, secret) = (Owner::sign_in(&app).await, new_link_secret(&app).await);
    let pass_time = async |time: &str| {
        app.database
            .execute(&format!(
                "UPDATE spinslip.owner_passes SET expires_at = expires_at - interval '{time}'"
            ))
            .await;
    };
    pass_time("10 minutes").await;
    assert_eq!(
        app.server.visitor.post_form("/admin/sign-in", &[("link", secret)]).await.status,
        401
    );
    assert_eq!(owner.page("history").await.status, 200);
    pass_time("12 hours").await;
    assert_eq!(owner.page("history").await.header("location"), "sign-in");
}

#[tokio::test]
async fn an_admin_token_signs_in_with_a_guarded_cookie() {
    let app = Fixture::with_flags(&["--public-url", "https://example.com/plays"]).await;
    let sign_in = async |role: &str| {
        let token = jwt(&json!({"role": role, "exp": 4_000_000_000u64}), JWT_SECRET);
        app.server.visitor.post_form("/admin/sign-in", &[("admin_token", token)]).await
    };
    assert_eq!(sign_in("anon").await.status, 401);
    assert!(
        sign_in("service_role")
            .await
            .header("set-cookie")
            .ends_with("; HttpOnly; SameSite=Strict; Secure")
    );
}

#[tokio::test]
async fn every_page_needs_the_session_and_cannot_be_framed() {
    let app = Fixture::start().await;
    let owner = Owner::sign_in(&app).await;
    for page in PAGES.split_whitespace() {
        assert_eq!(
            app.server.visitor.get(&format!("/admin/{page}")).await.header("location"),
            "sign-in",
            "{page}"
        );
        let reply = owner.page(page).await;
        assert_eq!((reply.status, reply.header("x-frame-options")), (200, "DENY"), "{page}");
        assert!(reply.header("content-security-policy").contains("frame-ancestors 'none'"));
        assert_eq!(reply.header("cache-control"), "no-store");
        assert!(!reply.headers.contains_key("access-control-allow-origin"));
    }
    owner.browser.get("/admin/v1/accounts").await.error(401);

    owner.submit("sign-out", &[]).await;
    assert_eq!(owner.page("history").await.status, 303);
}

#[tokio::test]
async fn a_form_without_its_sessions_key_changes_nothing() {
    let app = Fixture::start().await;
    let (owner, other_session) = (Owner::sign_in(&app).await, Owner::sign_in(&app).await);
    for key in ["", &other_session.form_key] {
        let form = [("action", "revoke"), ("id", &app.token_id), ("form_key", key)];
        assert_eq!(owner.browser.post_form("/admin/tokens", &form).await.status, 403);
    }
    app.phone.get("/v1/me").await.json(200);
}
