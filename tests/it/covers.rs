//! Covers come from allowed hosts only, in the background, and reach visitors from us.

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_cover_is_fetched_once_shrunk_and_served_from_here() {
    let host = ArtworkHost::start().await;
    let app = Fixture::with_flags(&["--cover-hosts", &host.address]).await;
    let apple_style = host.url("/{w}x{h}bb.jpg");
    let first_view = app
        .show_covers(&[
            host.url("/hang"),
            host.url("/redirect?/tiny"),
            apple_style.clone(),
            apple_style,
        ])
        .await;
    assert!(!first_view.text.contains("<img"));
    until("the covers are kept", async || {
        app.database.count("spinslip.covers WHERE jpeg IS NOT NULL").await == 2
    })
    .await;

    let other = Server::on(&app.database, &["--cover-hosts", &host.address]).await;
    let page = other.visitor.get("/now").await;
    let paths = page.between("<img class=\"cover\" src=\"", "\"");
    assert_eq!(paths.len(), 3);
    assert_eq!(other.visitor.get("/now.json").await.json(200)["plays"][0]["cover_url"], paths[0]);
    for path in &paths {
        let jpeg =
            other.visitor.request(Method::GET, &format!("/u/me/{path}")).send().await.unwrap();
        let cover = image::load_from_memory(&jpeg.bytes().await.unwrap()).unwrap().into_rgb8();
        assert_eq!(cover.dimensions(), (168, 168));
        assert!(cover.get_pixel(80, 80)[0].abs_diff(200) < 8);
    }
    let svg = other.visitor.get("/now.svg").await.text;
    assert!(svg.contains("data:image/jpeg;base64,") && !(svg + &page.text).contains(&host.address));
    assert_eq!(host.requests().iter().filter(|path| *path == "/320x320bb.jpg").count(), 1);

    app.server.admin.patch("/admin/v1/accounts/me", json!({"public": false})).await.json(200);
    other.visitor.get(&format!("/{}", paths[0])).await.error(404);
}

#[tokio::test]
async fn what_is_not_allowed_or_too_large_gets_a_generated_cover() {
    let (host, unlisted) = (ArtworkHost::start().await, ArtworkHost::start().await);
    let app = Fixture::with_flags(&["--cover-hosts", &host.address]).await;
    let detour = format!("/redirect?{}", unlisted.url("/cover"));
    let failing =
        ["/loop", "/missing", "/markup", "/wide", "/heavy", &detour].map(|path| host.url(path));
    app.show_covers(&[&failing[..], &[unlisted.url("/cover")]].concat()).await;

    until("each has been tried", async || {
        app.database.count("spinslip.covers").await == failing.len()
    })
    .await;
    assert_eq!(
        app.server.visitor.get("/now").await.text.matches("<svg class=\"cover\"").count(),
        7
    );
    assert!(unlisted.requests().is_empty());
}

#[tokio::test]
async fn a_clear_cover_is_put_on_white_and_stays_when_fetching_is_turned_off() {
    let host = ArtworkHost::start().await;
    let app = Fixture::with_flags(&["--cover-hosts", &host.address]).await;
    app.show_covers(&[host.url("/clear")]).await;
    until("it is kept", async || app.database.count("spinslip.covers").await == 1).await;

    let offline = Server::on(&app.database, &["--cover-hosts", "none"]).await;
    let path = format!("/{}", offline.visitor.card("/now.json", "cover_url").await[0]);
    let jpeg = offline.visitor.request(Method::GET, &path).send().await.unwrap();
    let cover = image::load_from_memory(&jpeg.bytes().await.unwrap()).unwrap().into_rgb8();
    assert!(matches!(cover.get_pixel(20, 80).0, [250..=255, 250..=255, 250..=255]));
    assert!(matches!(cover.get_pixel(140, 80).0, [120..135, 120..135, 245..=255]));
}
