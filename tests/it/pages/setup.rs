//! Tokens, the library, and the addresses that the pages give.

use serde_json::json;

use super::*;
use crate::harness::*;

#[tokio::test]
async fn a_token_is_created_rotated_and_revoked_in_the_chosen_account() {
    let app = Fixture::start().await;
    app.server.admin.post("/admin/v1/accounts", json!({"name": "other"})).await.json(201);
    let whose =
        async |page: &Page| app.server.visitor.with_token(&page.secret()).get("/v1/me").await;

    let created =
        open(&app, "tokens?account=other").await.form("Create").set("label", "<b>").submit().await;
    assert_eq!(whose(&created).await.json(200)["account"], "other");
    let listed = created.open("tokens?account=other").await;
    assert!(listed.text().contains("<b> Last used") && !listed.html.contains("spinslip_"));

    let with_grace = listed.press("Yes, rotate").await;
    assert_eq!((whose(&created).await.status, whose(&with_grace).await.status), (200, 200));
    let at_once = listed.form("Yes, rotate").set("grace_seconds", "0").submit().await;
    assert_eq!((whose(&created).await.status, whose(&at_once).await.status), (401, 200));
    at_once.press("Yes, revoke").await;
    assert_eq!(whose(&with_grace).await.status, 401);
}

#[tokio::test]
async fn the_library_lists_the_most_played_first() {
    let app = Fixture::start().await;
    for range in [0..100, 100..103] {
        app.phone.ingest(json!({"song_stats": stats(range)})).await.json(200);
    }
    let library = open(&app, "library").await;
    assert_eq!(titles(&library)[..2], ["Track 102", "Track 101"]);
    assert_eq!(titles(&library.click("More").await), ["Track 2", "Track 1", "Track 0"]);
}

#[tokio::test]
async fn addresses_follow_the_public_one() {
    let app = Fixture::with_flags(&["--public-url", "https://example.com/plays"]).await;
    assert!(
        open(&app, "players").await.html.contains(">https://example.com/plays/1/submit-listens<")
    );
    let snippets = open(&app, "card?theme=Paper&limit=3&accent=%23f00&radius=16").await.text();
    assert!(
        snippets.contains(
            "](https://example.com/plays/u/me/now.svg?theme=paper&limit=3&accent=ff0000)"
        )
    );
}

#[tokio::test]
async fn a_script_that_posts_the_first_releases_forms_is_understood() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..2)).await.json(200);
    let owner = Owner::sign_in(&app).await;
    owner.submit("settings", &[("time_zone", "Asia/Tokyo"), ("public_history", "on")]).await;
    let account = app.server.admin.get("/admin/v1/accounts/me").await.json(200);
    let settings =
        ["public", "public_history", "group_editions", "time_zone"].map(|it| account[it].clone());
    assert_eq!(json!(settings), json!([false, true, true, "Asia/Tokyo"]));

    owner.submit("history", &[("id", play(1)["id"].as_str().unwrap()), ("search", "")]).await;
    assert_eq!(app.phone.stored_plays().await.len(), 1);
    owner.submit("tokens", &[("action", "rotate"), ("id", &app.token_id)]).await;
    app.phone.get("/v1/me").await.error(401);
}
