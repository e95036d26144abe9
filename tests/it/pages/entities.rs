//! Every artist, album and track has a page, and every name leads to it.

use serde_json::json;

use super::*;
use crate::harness::png_in;
use crate::listening::support::*;

#[tokio::test]
async fn each_name_leads_to_a_page_with_its_rank_its_days_and_its_contents() {
    let me = Account::start().await;
    me.send(&[
        heard("Bo", "Salt", 0).on("Songs").of("Various Artists"),
        heard("Cy", "Kelp", 900).on("Songs").of("Various Artists"),
        heard("Ana", "Tide", 86_400).on("Ports"),
        heard("Ana", "Tide (Remastered)", 2 * 86_400).on("Ports (Deluxe)"),
        heard("Ana feat. Bo", "Rope", 3 * 86_400).on("Ports"),
    ])
    .await;
    let history = open(&me.app, "history").await;
    assert_eq!(history.texts(".songs li:first-child .muted a")[..3], ["Ana", "Bo", "Ports"]);

    let bo = history.click("Bo").await;
    assert_eq!(bo.texts(".figures b"), ["2", "No. 2", "1 Jan 2024", "4 Jan 2024"]);
    assert_eq!(ranks(&bo, "album"), ["Ports: 1", "Songs: 1"]);
    assert_eq!(titles(&bo.click("first heard").await), ["Kelp", "Salt"]);
    assert_eq!(titles(&bo.click("1 listen").await), ["Rope"]);

    let ports = bo.click("Ports").await;
    assert_eq!(ranks(&ports, "track"), ["Tide: 2", "Rope: 1"]);
    assert_eq!(ranks(&ports.click("Tide").await, "album"), ["Ports: 2"]);
    let songs = bo.click("Songs").await;
    assert_eq!(
        (songs.texts(".byline").concat(), songs.texts(".byline a").len()),
        ("Various Artists".into(), 0)
    );
}

#[tokio::test]
async fn the_years_of_an_artist_follow_the_accounts_clock_and_every_change() {
    let me = Account::start().await;
    let times = [
        "2015-06-01T00:00:00Z",
        "2018-12-31T14:59:59Z",
        "2018-12-31T15:00:00Z",
        "2019-01-01T09:59:59Z",
        "2019-01-01T10:00:00Z",
    ];
    let plays = times.map(|time| Play { at: time.parse().unwrap(), ..song("Ana", time) });
    me.send(&plays).await;
    let ana = open(&me.app, "ranking").await.click("Ana").await;
    let years = async || {
        ana.reload().await.texts("a.bar").join(", ").replace(" listens", "").replace(" listen", "")
    };
    for (time_zone, expected) in [
        ("UTC", "2015: 1, 2018: 2, 2019: 2"),
        ("Asia/Tokyo", "2015: 1, 2018: 1, 2019: 3"),
        ("Pacific/Honolulu", "2015: 1, 2018: 3, 2019: 1"),
    ] {
        me.set(json!({"time_zone": time_zone})).await;
        assert_eq!(years().await, expected, "{time_zone}");
    }
    let hidden = me.hide(json!({"title": times[1]})).await;
    me.delete(&plays[2]).await;
    assert_eq!(years().await, "2015: 1, 2018: 1, 2019: 1");
    me.undo(&hidden).await;
    me.rebuild().await;
    assert_eq!(years().await, "2015: 1, 2018: 2, 2019: 1");
    assert_eq!(ana.click("more about 2018").await.texts("a.bar"), ["December 2018: 2 listens"]);
}

#[tokio::test]
async fn a_cover_is_uploaded_on_the_albums_page_and_stays_private_with_the_account() {
    let me = Account::start().await;
    me.set(json!({"public": false})).await;
    me.send(&[song("Ana", "Tide").on("Ports")]).await;
    let album = open(&me.app, "home").await.click("Ports").await;
    let form = album.form("Use this cover");
    assert!(form.upload(&[("notes.txt", b"no picture")]).await.text().contains("not a JPEG"));

    let album = form.upload(&[("ports.png", &png_in([200, 0, 0], 600, 600))]).await;
    for cover in album.open("home").await.attributes("img.cover", "src") {
        assert_eq!(
            album.browser.get(&format!("/admin/{cover}")).await.header("content-type"),
            "image/jpeg"
        );
        assert_eq!(me.app.server.visitor.get(&format!("/u/me/{cover}")).await.status, 404);
    }
    assert_eq!(album.attributes(".hero img", "src").len(), 1);
    assert_eq!(album.press("Remove the cover").await.attributes("img.cover", "src"), NOTHING);
}

#[tokio::test]
async fn an_uploaded_cover_follows_a_correction_and_its_undo() {
    let me = Account::start().await;
    me.send(&hourly([song("Anna", "Tide").on("Prots"), song("Ana", "Salt").on("Ports")])).await;
    let albums = open(&me.app, "ranking?kind=albums").await;
    albums
        .click("Prots")
        .await
        .form("Use this cover")
        .upload(&[("a.png", &png_in([9, 9, 9], 9, 9))])
        .await;
    let has_cover =
        async || albums.reload().await.click("Ports").await.texts(".hero img").len() == 1;
    me.correct(json!({"artist": "Anna"}), json!({"artist": "Ana"})).await;
    assert!(!has_cover().await);
    let merge = me.correct(json!({"album": "Prots"}), json!({"album": "Ports"})).await;
    assert!(has_cover().await);
    me.undo(&merge).await;
    assert!(!has_cover().await);
}
