//! The cards of top artists, albums and tracks.

use chrono::{TimeDelta, Timelike, Utc};
use insta::assert_snapshot;
use reqwest::Method;
use serde_json::json;

use crate::harness::{Owner, Reply, png_in, snapshot_filters};
use crate::listening::support::*;

const FORMATS: [&str; 4] = ["top", "top.json", "top.svg", "top.jpg"];

/// Its time zone is one in which it is now about noon, so that no day ends during a test.
async fn account() -> Account {
    let me = Account::start().await;
    let time_zone = format!("Etc/GMT{:+}", Utc::now().hour() as i32 - 12);
    me.set(json!({"public_charts": true, "public": false, "time_zone": time_zone})).await;
    let (tide, salt) = (song("Ana", "Tide").on("Ports"), song("Bo", "Salt").on("Flats"));
    let mut plays = hourly([tide.clone(), tide, salt]);
    plays.iter_mut().for_each(|play| play.at += TimeDelta::days(40));
    me.send(&plays).await;
    me
}

async fn get(me: &Account, path: &str) -> Reply {
    me.app.server.visitor.get(&format!("/u/me/{path}")).await
}

async fn top(me: &Account, query: &str) -> Vec<String> {
    rows(&get(me, &format!("top.json?{query}")).await.json(200)["top"]).iter().map(ranked).collect()
}

fn ago(artist: &str, hours: i64) -> Play {
    Play { at: Utc::now() - TimeDelta::hours(hours), ..song(artist, "Rain") }
}

#[tokio::test]
async fn with_the_history_a_card_has_what_the_api_has_as_soon_as_that_has_it() {
    let me = account().await;
    me.set(json!({"public_history": true})).await;
    assert_eq!(top(&me, "").await, ["Ana: 2", "Bo: 1"]);
    me.send(&[ago("Cy", 0), ago("Di", 7 * 24 - 1), ago("Ed", 7 * 24 + 1)]).await;
    me.correct(json!({"artist": "Bo"}), json!({"artist": "Beau"})).await;
    assert_eq!(top(&me, "").await, ["Ana: 2", "Beau: 1", "Cy: 1", "Di: 1", "Ed: 1"]);
    for kind in KINDS {
        for query in ["limit=2", "period=7d", "period=2024-02-10", "from=2024-02-10T01:00:00Z"] {
            let card = get(&me, &format!("top.json?kind={kind}&{query}")).await.json(200);
            assert_eq!(card, me.read(&format!("top/{kind}?{query}")).await, "{kind} {query}");
        }
    }
}

#[tokio::test]
async fn without_the_history_it_counts_whole_days_that_have_ended() {
    let me = account().await;
    me.send(&[ago("Di", 7 * 24 + 2), ago("Ed", 8 * 24)]).await;
    let all_formats = async || {
        let mut tags = Vec::new();
        for format in FORMATS {
            tags.push(get(&me, format).await.header("etag").to_owned());
        }
        tags
    };
    let before = all_formats().await;
    me.send(&[ago("Cy", 0), ago("Bo", 1), ago("Bo", 2)]).await;
    assert_eq!(all_formats().await, before);
    assert_eq!(top(&me, "period=7d").await, ["Di: 1"]);

    for format in FORMATS {
        for query in [
            "period=2024-02-10",
            "period=2024-02-10..2024-02-11",
            "from=2024-02-10T01:00:00Z",
            "period=2024&to=2024-02-10T01:00:00Z",
        ] {
            let refusal = get(&me, &format!("{format}?{query}")).await.error(400);
            assert!(refusal.starts_with("single days are private"), "{format}?{query}");
        }
    }
}

#[tokio::test]
async fn private_charts_look_like_an_unknown_account_whatever_is_asked() {
    let me = account().await;
    me.set(json!({"public_charts": false, "public": true, "public_history": true})).await;
    for format in FORMATS {
        for query in ["", "?period=2024-02-10", "?kind=wrong"] {
            let unknown = me.app.server.visitor.get(&format!("/u/nobody/{format}{query}")).await;
            assert_eq!(get(&me, &format!("{format}{query}")).await.error(404), unknown.error(404));
        }
    }
}

#[tokio::test]
async fn a_bad_parameter_is_refused_by_name() {
    let me = account().await;
    let mut refusals = String::new();
    for bad in ["kind=songs", "layout=wall", "columns=11", "limit=51", "from=today"] {
        refusals += &format!("{}\n", get(&me, &format!("top.svg?{bad}")).await.error(400));
    }
    assert_snapshot!(refusals, @"
    kind must be one of artists, albums, tracks
    layout must be one of list, grid, track, line
    columns must be a whole number from 1 to 10
    limit must be a whole number from 1 to 50
    from must be a time such as 2025-11-03T18:00:00Z
    ");
    assert!(get(&me, "top.jpg?layout=wall").await.error(400).starts_with("layout must be"));
    assert!(get(&me, "top.svg?period=9d").await.error(400).starts_with("a period is 7d"));
    assert_eq!(top(&me, "kind=Albums&period=&utm_source=x").await.len(), 2);
}

#[tokio::test]
async fn any_site_may_fetch_frame_and_revalidate_it() {
    let me = account().await;
    for format in FORMATS {
        let first = me.app.server.visitor.get(&format!("/{format}")).await;
        assert_eq!(first.header("access-control-allow-origin"), "*");
        assert!(!format!("{:?}", first.headers).contains("frame"));
        let again = me.app.server.visitor.with_header("if-none-match", first.header("etag"));
        assert_eq!(again.get(&format!("/{format}")).await.status, 304);
    }
}

#[tokio::test]
async fn text_stays_text_in_every_layout_and_each_name_leads_to_its_page() {
    let _filters = snapshot_filters();
    let me = account().await;
    let name = "<b>R&amp;B</b> \"]]>";
    me.send(&hourly([0; 3].map(|_| song(name, name).on(name)))).await;
    for kind in KINDS {
        for (layout, rows) in [("list", 3), ("grid", 3), ("track", 1), ("line", 1)] {
            let query = format!("?kind={kind}&layout={layout}&width=1000");
            for folder in ["", "/u/me"] {
                let page = me.app.server.visitor.open(&format!("{folder}/top{query}")).await;
                let titles = page.texts(".title");
                assert_eq!((titles.len(), &*titles[0]), (rows, name), "{query}");
                assert_eq!(page.open(&page.attributes("a", "href")[0]).await.texts("h1"), [name]);
            }
            let svg = get(&me, &format!("top.svg{query}")).await.text;
            let svg = roxmltree::Document::parse(&svg).unwrap();
            assert!(svg.descendants().any(|node| node.text() == Some(name)), "{query}");
        }
    }
    assert_snapshot!("list", get(&me, "top").await.text);
    assert_snapshot!("grid", get(&me, "top.svg?kind=albums&layout=grid").await.text);
    let empty = me.app.server.visitor.open("/top?kind=albums&layout=grid&period=2020-03").await;
    assert_eq!(empty.texts("p"), ["No albums to show", "March 2020"]);
}

#[tokio::test]
async fn a_stretch_with_one_end_is_named_by_that_end() {
    let me = account().await;
    me.set(json!({"public_history": true, "time_zone": "UTC"})).await;
    for (query, title) in [
        ("from=2099-03-03T01:00:00Z", "Since 3 Mar 2099"),
        ("to=2020-03-03T01:00:00Z", "Up to 3 Mar 2020"),
    ] {
        let card = me.app.server.visitor.open(&format!("/top?{query}")).await;
        assert_eq!(card.texts("p"), ["No artists to show", title]);
    }
}

#[tokio::test]
async fn a_grid_has_the_albums_covers_in_their_order() {
    let me = account().await;
    let flats = text(&me.read("top/albums").await["top"][1]["id"]);
    let upload = me.admin().request(Method::PUT, &me.path(&format!("/albums/{flats}/cover")));
    assert_eq!(Reply::to(upload.body(png_in([0, 200, 0], 400, 400))).await.status, 204);

    for (query, size) in [
        ("layout=grid", "large"),
        ("layout=grid&limit=17", "small"),
        ("layout=grid&limit=17&width=900", "large"),
        ("", "small"),
    ] {
        let page = me.app.server.visitor.open(&format!("/u/me/top?kind=albums&{query}")).await;
        let cover = &page.attributes("li:nth-child(2) img", "src")[0];
        assert!(cover.ends_with(size) && get(&me, cover).await.status == 200, "{cover}");
    }
    let svg = get(&me, "top.svg?kind=albums&layout=grid").await.text;
    assert_eq!(svg.matches("data:image/jpeg").count(), 1);

    let collage = async |query| {
        let asked = me.app.server.visitor.request(Method::GET, &format!("/top.jpg?{query}"));
        let jpeg = asked.send().await.unwrap().bytes().await.unwrap();
        image::load_from_memory(&jpeg).unwrap().into_rgb8()
    };
    assert_eq!(collage("").await.dimensions(), (1200, 1200));
    let collage = collage("kind=albums&limit=8&columns=4").await;
    assert_eq!(collage.dimensions(), (1200, 600));
    let is_green = |x| matches!(collage.get_pixel(x, 150).0, [0..9, 190..210, 0..9]);
    assert_eq!([150, 450, 750].map(is_green), [false, true, false]);
}

#[tokio::test]
async fn the_owner_can_have_a_picture_of_private_charts() {
    let me = account().await;
    me.set(json!({"public_charts": false})).await;
    let ranking = Owner::sign_in(&me.app).await.browser.open("/admin/ranking?kind=albums").await;
    let link = format!("/admin/{}", ranking.attributes("[data-picture]", "href")[0]);
    let picture = ranking.browser.get(&link).await;
    assert!(picture.text.contains("1. Ports by Ana, 2 listens."), "{picture:?}");
    assert!(picture.header("content-security-policy").contains("img-src 'self' data:"));
    assert_eq!(me.app.server.visitor.get(&link).await.status, 303);
}
