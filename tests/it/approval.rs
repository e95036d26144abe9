//! Last.fm's desktop and web sign-in: nothing is granted until somebody who is signed in approves.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::harness::*;

async fn call(server: &Server, query: &str) -> Reply {
    server.visitor.get(&format!("/2.0/?api_key=k&method={query}")).await
}

async fn request_token(server: &Server) -> String {
    call(server, "auth.getToken").await.between("<token>", "</token>").remove(0)
}

async fn exchange(server: &Server, token: &str) -> Value {
    let reply = call(server, &format!("auth.getSession&format=json&token={token}")).await;
    serde_json::from_str(&reply.text).unwrap()
}

async fn open_as_owner(app: &Fixture, path: &str) -> Page {
    Owner::sign_in(app).await.browser.open(path).await
}

#[tokio::test]
async fn a_desktop_player_is_approved_once_and_gets_a_token_of_its_own() {
    let app = Fixture::start().await;
    let token = request_token(&app.server).await;
    assert_eq!((token.len(), app.database.count("spinslip.approvals").await), (32, 0));
    let asking = open_as_owner(&app, &format!("/api/auth/?api_key=k&token={token}")).await;
    assert_eq!(exchange(&app.server, &token).await["error"], 14);
    let approved =
        asking.form("Approve").set("label", "cmusfm").tick("only_send", "on").submit().await;
    assert_eq!(approved.notices(), ["“cmusfm” is approved."]);

    let other = Server::on(&app.database, &[]).await;
    let session = call(&other, &format!("auth.getSession&token={token}")).await;
    let key = session.between("<key>", "</key>").remove(0);
    assert!(key.len() == 32 && session.text.contains("<lfm status=\"ok\""));
    assert_eq!(exchange(&app.server, &token).await["error"], 4);
    assert_eq!(asking.form("Approve").submit().await.status, 400);

    let scrobble = format!("track.scrobble&sk={key}&artist=A&track=T&timestamp=1704067200");
    assert_eq!(call(&app.server, &scrobble).await.status, 200);
    assert_eq!(app.phone.stored_plays().await[0]["sender"], "cmusfm");
    assert_eq!(call(&app.server, &format!("user.getInfo&sk={key}")).await.status, 401);
    let tokens = app.server.admin.get("/admin/v1/accounts/me/tokens").await.json(200);
    let id = tokens["tokens"][1]["id"].as_str().unwrap();
    app.server.admin.delete(&format!("/admin/v1/accounts/me/tokens/{id}")).await;
    assert!(call(&app.server, &scrobble).await.text.contains("<error code=\"9\""));
}

#[tokio::test]
async fn a_web_player_is_named_and_gets_its_token_after_a_sign_in() {
    let app = Fixture::start().await;
    app.server.new_account("ada").await;
    let callback = "http%3A%2F%2F127.0.0.1%3A9%2Fcallback%3Fstate%3D1";
    let sign_in = app.server.visitor.open(&format!("/api/auth?api_key=k&cb={callback}")).await;
    let admin_token = jwt(&json!({"role": "service_role", "exp": 4_000_000_000u64}), JWT_SECRET);
    let form = sign_in.form("Use this token").set("admin_token", &admin_token);
    let asking = form.submit().await.click("Approve for ada instead").await;
    assert!(asking.text().contains("The player at http://127.0.0.1:9 asks"));

    let approved = asking.press("Approve").await;
    let onward = approved.attributes("main a.button", "href").remove(0);
    let token = onward.strip_prefix("http://127.0.0.1:9/callback?state=1&token=").unwrap();
    let elsewhere = format!("approve?account=ada&token={token}&cb=http://127.0.0.1:10/");
    assert!(approved.open(&elsewhere).await.attributes("main a.button", "href").is_empty());
    let session = exchange(&app.server, token).await["session"].take();
    let info = format!("user.getInfo&format=json&sk={}", session["key"].as_str().unwrap());
    assert_eq!(call(&app.server, &info).await.json(200)["user"]["name"], "ada");
}

#[tokio::test]
async fn no_link_or_other_site_approves_and_no_address_vouches_for_a_token() {
    let app = Fixture::start().await;
    let token = request_token(&app.server).await;
    let asking =
        open_as_owner(&app, &format!("/api/auth?token={token}&cb=http://127.0.0.1:9/")).await;
    assert!(asking.text().contains("If somebody sent it to you") && !asking.text().contains(":9"));
    let form = asking.form("Approve");
    assert_eq!(form.clone().set("form_key", "guessed").post().await.status, 403);
    let signed_out = Form { browser: app.server.visitor.clone(), ..form };
    assert_eq!(signed_out.post().await.header("location"), "sign-in");
    assert_eq!(exchange(&app.server, &token).await["error"], 14);
    assert_eq!(asking.open("/api/auth?cb=javascript:alert(1)").await.status, 400);
}

#[tokio::test]
async fn a_foreign_or_expired_token_is_told_apart() {
    let app = Fixture::start().await;
    let issued_at = chrono::Utc::now().timestamp() as u32 - 3601;
    let start = [&issued_at.to_be_bytes()[..], &[7; 10]].concat();
    let expired = hex::encode([&start[..], &Sha256::digest(&start)[..2]].concat());
    for (token, error, advice) in [
        (expired.as_str(), 15, "has expired"),
        (&"0".repeat(32), 4, "another server"),
        ("cut", 4, "cut short"),
    ] {
        assert_eq!(exchange(&app.server, token).await["error"], json!(error));
        let page = open_as_owner(&app, &format!("/api/auth/?token={token}")).await;
        assert!(page.status == 400 && page.text().contains(advice), "{}", page.text());
    }
}
