//! A link to a public page has a preview, which says no more than the page.

use insta::assert_snapshot;
use serde_json::json;

use super::*;
use crate::harness::{png_in, snapshot_filters};
use crate::listening::support::*;

#[tokio::test]
async fn every_public_page_has_a_title_a_description_and_any_picture_of_its_own() {
    let _filters = snapshot_filters();
    let me = Account::start().await;
    let ana = song("Ana \"><b>", "Tide").on("Ports");
    me.send(&hourly([ana.clone(), ana, song("Bo", "Salt")])).await;
    me.set(json!({"public_charts": true, "public_history": true})).await;
    let album = open(&me.app, "ranking?kind=albums").await.click("Ports").await;
    let album = album.form("Use this cover").upload(&[("a.png", &png_in([9; 3], 40, 40))]).await;
    assert!(!album.html.contains("og:"));

    let id = async |kind| text(&me.read(&format!("top/{kind}?offset=0")).await["top"][0]["id"]);
    let (visitor, mut previews) = (&me.app.server.visitor, String::new());
    for path in [
        "",
        "/charts?period=2024-W01",
        "/ranking?kind=tracks",
        "/review?year=2024",
        "/charts?period=2020",
        "/history",
        &format!("/artist?id={}", text(&me.read("top/artists").await["top"][1]["id"])),
        &format!("/album?id={}", id("albums").await),
    ] {
        let page = visitor.open(&format!("/u/me{path}")).await;
        let [title, description, url] = ["title", "description", "url"]
            .map(|name| page.attributes(&format!("[property='og:{name}']"), "content").remove(0));
        assert_eq!(url, page.url.as_str());
        previews += &format!("{title}\n  {description}\n");
        for image in page.attributes("[property='og:image']", "content") {
            let picture = visitor.get(image.strip_prefix(&visitor.base_url).unwrap()).await;
            assert_eq!(picture.header("content-type"), "image/jpeg");
            previews += &format!("  {image}\n");
        }
    }
    assert_snapshot!(previews);
}
