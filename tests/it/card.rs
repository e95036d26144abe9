//! The card: what it shows, to whom, and that text on it stays text.

use chrono::{TimeDelta, Utc};
use insta::{assert_json_snapshot, assert_snapshot};
use reqwest::Method;
use serde_json::json;

use crate::harness::*;

const FORMATS: [&str; 3] = ["now", "now.json", "now.svg"];

#[tokio::test]
async fn the_json_has_the_fixed_shape() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    let visitor = &app.server.visitor;
    assert_eq!(
        visitor.get("/now.json").await.json(200),
        json!({"account": "me", "now_playing": null, "plays": []})
    );

    app.phone.send_plays(&[play_at(1, "Low Tide", 120)]).await.json(200);
    assert_json_snapshot!("json", visitor.get("/u/me/now.json").await.json(200));
}

#[tokio::test]
async fn an_empty_card_says_so() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    assert_snapshot!("empty_html", app.server.visitor.get("/now").await.text);
    assert_snapshot!("empty_svg", app.server.visitor.get("/now.svg").await.text);
}

#[tokio::test]
async fn the_limit_is_1_to_50_and_10_by_default() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..60)).await.json(200);
    for (query, rows) in [("", 10), ("?limit=1", 1), ("?limit=50&utm_source=x", 50)] {
        let page = app.server.visitor.get(&format!("/now{query}")).await;
        assert_eq!(page.text.matches("<li ").count(), rows, "{query}");
    }
    for limit in ["0", "51", "-1", "ten", "99999999999999999999"] {
        let reply = app.server.visitor.get(&format!("/now.json?limit={limit}")).await;
        assert_eq!(reply.error(400), "limit must be a whole number from 1 to 50");
    }
}

#[tokio::test]
async fn a_play_over_five_minutes_ahead_is_stored_but_not_shown() {
    let app = Fixture::start().await;
    let ahead = |n, minutes| {
        with(play(n), "seen_at", (Utc::now() + TimeDelta::minutes(minutes)).to_rfc3339())
    };
    assert_eq!(app.phone.send_plays(&[ahead(1, 4), ahead(2, 7)]).await.summary(), "2 new, 0 dup");
    assert_eq!(app.server.visitor.card("/now.json", "title").await, ["Track 1"]);
    assert_eq!(app.phone.stored_plays().await.len(), 2);
}

#[tokio::test]
async fn a_private_account_looks_like_an_unknown_one() {
    let app = Fixture::start().await;
    app.server.admin.patch("/admin/v1/accounts/me", json!({"public": false})).await.json(200);
    for format in FORMATS {
        let private = app.server.visitor.get(&format!("/{format}")).await.error(404);
        assert_eq!(
            app.server.visitor.get(&format!("/u/nobody/{format}")).await.error(404),
            private
        );
        app.server.visitor.get(&format!("/u/m%00e/{format}")).await.error(404);
    }
}

#[tokio::test]
async fn any_site_may_fetch_frame_and_revalidate_it() {
    let app = Fixture::start().await;
    for (n, format) in FORMATS.into_iter().enumerate() {
        let path = format!("/{format}");
        let first = app.server.visitor.get(&path).await;
        assert_eq!(first.header("cache-control"), "no-cache");
        assert!(!first.headers.contains_key("x-frame-options"));
        assert!(!format!("{:?}", first.headers).contains("frame-ancestors"));

        let tags = format!("\"other\", W/{}", first.header("etag"));
        let again = || {
            Reply::to(app.server.visitor.request(Method::GET, &path).header("if-none-match", &tags))
        };
        let unchanged = again().await;
        assert_eq!((unchanged.status, unchanged.header("etag")), (304, first.header("etag")));
        app.phone.send_plays(&[play(n)]).await.json(200);
        let changed = again().await;
        assert!(changed.text.contains(&format!("Track {n}")));
        for reply in [first, unchanged, changed] {
            assert_eq!(reply.header("access-control-allow-origin"), "*");
        }
    }
}

#[tokio::test]
async fn text_stays_text_and_only_web_urls_are_rendered() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    let title = "<script>alert(1)</script> R&amp;B ]]> \"👩‍👩‍👧\"";
    let mut marked_up = with(play_at(1, title, 0), "artist", "a\u{1}\u{ffff}b");
    marked_up["url"] = json!("javascript://%0aalert(1)");
    marked_up["artwork_url"] = json!("musicKit://artwork");
    let linked = with(play(2), "url", "https://example.com/?a=\"><img>");
    app.phone.send_plays(&[marked_up, linked]).await.json(200);

    for format in FORMATS {
        let text = app.server.visitor.get(&format!("/{format}")).await.text;
        assert!(!text.contains("javascript:") && !text.contains("musicKit:"), "{text}");
    }
    let html = app.server.visitor.get("/now").await.text;
    assert!(!html.contains("<script") && !html.contains("<img"));
    assert_snapshot!("escaped_html", html);

    let svg = app.server.visitor.get("/now.svg?width=1000").await.text;
    assert_snapshot!("escaped_svg", svg);
    let svg = roxmltree::Document::parse(&svg).unwrap();
    let texts: Vec<_> = svg.descendants().filter_map(|node| node.text()).collect();
    assert!(texts.contains(&title) && texts.contains(&"a  b"));
}

#[tokio::test]
async fn a_browser_gets_a_quiet_card_for_an_error_and_tries_again() {
    let link = Link::to(&Database::create().await).await;
    let server = Server::on(&link.database, &[]).await;
    let browser = server.visitor.with_header("accept", "text/html,*/*");
    server.admin.patch("/admin/v1/accounts/me", json!({"public": false})).await.json(200);
    for card in ["now", "top"] {
        let private = browser.get(&format!("/u/me/{card}?theme=paper&refresh=0")).await;
        let unknown = browser.get(&format!("/u/nobody/{card}?theme=paper&refresh=0")).await;
        assert_eq!((private.status, private.header("refresh")), (404, "15"));
        assert!(private.text.contains("Nothing to show") && private.text.contains("#faf4e6"));
        assert_eq!(private.text, unknown.text);
        assert!(!format!("{:?}", private.headers).contains("frame"));
    }

    let wrong = browser.get("/now?layout=line&width=1").await;
    assert_eq!((wrong.status, wrong.headers.get("refresh")), (400, None));
    assert!(wrong.text.contains("Width must be a whole number from 240 to 1000."));

    link.set(LinkState::Cut);
    let busy = browser.get("/now").await;
    assert_eq!((busy.status, busy.header("refresh")), (503, "5"));
    assert!(busy.text.contains("Back in a moment"));
    server.visitor.get("/now").await.error(503);
}
