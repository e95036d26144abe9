//! Signing in by password.

use super::*;
use crate::harness::*;

async fn with_a_password() -> (Fixture, Form) {
    let app = Fixture::start().await;
    open(&app, "home")
        .await
        .click("Set a password")
        .await
        .form("Save")
        .set("password", PASSWORD)
        .submit()
        .await;
    let form = sign_in_form(&app.server.visitor).await;
    (app, form)
}

async fn sign_in_form(browser: &Api) -> Form {
    browser
        .open("/admin/sign-in")
        .await
        .form("Sign in")
        .set("name", "Me ")
        .set("password", PASSWORD)
}

async fn is_signed_in(page: &Page) -> bool {
    page.open("home").await.url.path() == "/admin/home"
}

#[tokio::test]
async fn the_owners_password_opens_every_account_and_only_its_hash_is_kept() {
    let (app, form) = with_a_password().await;
    app.server.new_account("other").await;
    assert!(
        form.post()
            .await
            .header("set-cookie")
            .contains("Max-Age=2592000; HttpOnly; SameSite=Strict")
    );
    let home = form.submit().await;
    assert_eq!(
        [home.open("home?account=other").await.status, home.open("members").await.status],
        [200; 2]
    );
    assert!(
        app.database.column("SELECT password_hash FROM spinslip.logins").await[0]
            .starts_with("$argon2id$")
    );

    app.database
        .execute("UPDATE spinslip.sessions SET expires_at = expires_at - interval '30 days'")
        .await;
    assert!(!is_signed_in(&home).await);
    assert!(!app.server.stop().await.stderr().contains("by sea"));
}

#[tokio::test]
async fn wrong_passwords_are_limited_alike_for_any_name_and_a_link_is_the_way_back() {
    let (app, form) = with_a_password().await;
    for name in ["me", "nobody"] {
        let wrong = form.clone().set("name", name).set("password", "a wrong guess");
        for _ in 0..10 {
            let refused = wrong.submit().await;
            assert_eq!(
                (refused.status, refused.notices()),
                (401, vec!["The name or the password is wrong.".into()])
            );
        }
        let limited = form.clone().set("name", name).post().await;
        assert_eq!((limited.status, limited.header("retry-after")), (429, "900"));
    }
    open(&app, "password")
        .await
        .form("Save")
        .set("password", "what I will remember")
        .submit()
        .await;
    assert!(is_signed_in(&form.set("password", "what I will remember").submit().await).await);
}

#[tokio::test]
async fn changing_it_takes_the_current_one_and_signs_the_other_browsers_out() {
    let (app, form) = with_a_password().await;
    let (here, there) =
        (form.submit().await, sign_in_form(&app.server.visitor).await.submit().await);
    let change = here.open("password").await.form("Save").set("password", "the sea is wide");
    assert_eq!(change.clone().set("current", "a guess").submit().await.status, 403);
    assert!(is_signed_in(&there).await);
    change.set("current", PASSWORD).submit().await;
    assert_eq!([is_signed_in(&here).await, is_signed_in(&there).await], [true, false]);
    assert_eq!(sign_in_form(&app.server.visitor).await.post().await.status, 401);
}

#[tokio::test]
async fn signing_out_ends_every_session_that_the_browser_had() {
    let (app, form) = with_a_password().await;
    let (first, twin) = tokio::join!(form.submit(), form.submit());
    let link = app.run(&["admin-link"]).await.success().to_owned();
    let by_link = twin.open(&link).await.form("Sign in");
    let (second, second_twin) = tokio::join!(by_link.submit(), by_link.submit());
    assert!(is_signed_in(&second).await && is_signed_in(&second_twin).await);
    let third = sign_in_form(&second.browser).await.submit().await;
    third.press("Sign out").await;
    for page in [first, twin, second, second_twin, third] {
        assert!(!is_signed_in(&page).await);
    }
}

#[tokio::test]
async fn another_site_cannot_sign_a_browser_in() {
    let (app, form) = with_a_password().await;
    for (header, value) in [("sec-fetch-site", "cross-site"), ("origin", "null")] {
        let browser = app.server.visitor.with_header(header, value);
        assert_eq!(Form { browser, ..form.clone() }.post().await.status, 403);
    }
    let cookie = app.server.visitor.get("/admin/sign-in").await.header("set-cookie").to_owned();
    let own =
        app.server.visitor.request(reqwest::Method::POST, "/admin/sign-in").form(&form.fields);
    assert_eq!(Reply::to(own.header("origin", "null").header("cookie", cookie)).await.status, 303);
}
