//! An error is a page in a listener's words, and no input causes a server error.

use reqwest::Method;
use serde_json::json;

use super::*;
use crate::harness::*;

#[tokio::test]
async fn an_error_is_a_page_that_keeps_the_account() {
    let app = Fixture::start().await;
    app.server.new_account("other").await;
    let home = open(&app, "home").await;
    for (page, status, words) in [
        ("nothing?account=other", 404, "no page at this address"),
        ("deeper/still?account=other", 404, "no page at this address"),
        ("sign-out?account=other", 405, "no page at this address"),
        ("charts?account=other&period=soon", 400, "such as 2025"),
        ("artist?account=other&id=0000000000000000", 404, "This artist has no listens"),
        ("artist?account=other", 400, "address"),
    ] {
        let error = home.open(page).await;
        assert!(error.status == status && error.text().contains(words), "{page}: {}", error.html);
        assert_eq!(error.open(&error.attributes("[rel=stylesheet]", "href")[0]).await.status, 200);
        assert_eq!(error.click("home page").await.url.query(), Some("account=other"));
    }
    assert_eq!(home.open("home?account=gone").await.click("home page").await.status, 200);

    let browser = app.server.visitor.with_header("accept", "text/html,*/*");
    for path in ["/nothing", "/u/me", "/u/me/nothing"] {
        assert_eq!(browser.open(path).await.texts("h1"), ["Not here"], "{path}");
    }
    browser.get("/u/nobody/now.json").await.error(404);
}

#[tokio::test]
async fn no_parameter_causes_a_server_error() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..2)).await.json(200);
    let artist = app.phone.get("/v1/top/artists").await.json(200)["top"][0]["id"].take();
    let home = open(&app, "home").await;
    let periods = [
        "0000",
        "9999",
        "0000-01-01..9999-12-31",
        "9999-12-31",
        "0000-W01",
        "1969",
        "365d",
        "2024-01-02..2024-01-01",
    ];
    let periods = periods.map(|period| format!("period={period}&hour=3&order=rising"));
    let others = "to=0000-01-01 from=9999-12-31 date=0000 date=9999 page=65535 page=0 hour=255&period=2024 \
        sender=%00 search=%00 after=W10 cursor=%00 done=x skip=65535 listen=x listen=&set_title=%00";
    for page in
        ["home", "charts", "ranking", "review", "history", "artist", "correct", "corrections"]
    {
        for query in periods.iter().map(String::as_str).chain(others.split_whitespace()) {
            let shown = home.open(&format!("{page}?id={}&{query}", artist.as_str().unwrap())).await;
            assert!(
                shown.status < 500 && !shown.texts("h1").is_empty(),
                "{page}?{query}: {}",
                shown.text()
            );
        }
    }
}

#[tokio::test]
async fn a_batch_that_is_sent_to_a_page_is_kept_by_its_phone() {
    let app = Fixture::start().await;
    app.server.admin.patch("/admin/v1/accounts/me", json!({"public_charts": true})).await.json(200);
    let posts =
        ["/admin/history", "/admin/sign-in", "/admin/upload"].map(|path| (Method::POST, path));
    let redirected = ["/admin/sign-in", "/u/me", "/u/nobody"].map(|path| (Method::GET, path));
    for (method, path) in posts.into_iter().chain(redirected) {
        for sender in [&app.phone, &app.player] {
            let request = sender.request(method.clone(), path);
            assert_eq!(
                Reply::to(request.json(&json!({"plays": [play(1)]}))).await.json(401)["code"],
                503
            );
        }
    }
}
