//! The Atom feed has the card's listens, for whoever may see the card.

use insta::assert_snapshot;
use roxmltree::Document;
use serde_json::json;

use crate::harness::*;

/// The text of this element in each entry.
fn of_entries(feed: &str, name: &str) -> Vec<String> {
    let feed = Document::parse(feed).unwrap();
    let named = feed.descendants().filter(|node| {
        node.has_tag_name(("http://www.w3.org/2005/Atom", name))
            && node.parent().unwrap().has_tag_name("entry")
    });
    named.map(|node| node.text().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn it_has_the_same_50_listens_as_the_card() {
    let app = Fixture::start().await;
    let visitor = &app.server.visitor;
    let empty = visitor.get("/u/me/feed.atom").await;
    assert_eq!(empty.header("content-type"), "application/atom+xml; charset=utf-8");
    assert!(of_entries(&empty.text, "id").is_empty());
    let reader = visitor.with_header("if-none-match", empty.header("etag"));
    assert_eq!(reader.get("/u/me/feed.atom").await.status, 304);

    app.phone.send_plays(&plays(0..60)).await.json(200);
    let hide = json!({"match": {"title": "Track 58"}, "set": {"hidden": true}});
    app.server.admin.post("/admin/v1/accounts/me/corrections", hide).await.json(201);
    let ids = visitor.card("/now.json?limit=50", "id").await;
    let ids: Vec<_> = ids.iter().map(|id| format!("urn:uuid:{id}")).collect();
    assert_eq!(of_entries(&reader.get("/feed.atom").await.text, "id"), ids);

    let card = visitor.open("/u/me/now").await;
    assert_eq!(card.open(&card.attributes("link[rel=alternate]", "href")[0]).await.status, 200);
    let private = json!({"public": false, "public_charts": true, "public_history": true});
    app.server.admin.patch("/admin/v1/accounts/me", private).await.json(200);
    let unknown = visitor.get("/u/nobody/feed.atom").await.error(404);
    assert_eq!(visitor.get("/u/me/feed.atom").await.error(404), unknown);
}

#[tokio::test]
async fn text_stays_text_and_only_web_urls_are_linked() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    let marked_up = with(play_at(1, "<b>R&amp;B</b> ]]>", 0), "artist", "a\u{1}\u{ffff}b");
    let marked_up = with(with(marked_up, "album", "<i>\u{2}"), "url", "javascript://%0aalert(1)");
    let linked = with(play(2), "url", "https://example.com/?a=\"><img>&b");
    app.phone.send_plays(&[marked_up, linked]).await.json(200);
    let feed = app.server.visitor.get("/feed.atom").await.text;
    assert_eq!(of_entries(&feed, "title")[1], "<b>R&amp;B</b> ]]> by a  b");
    assert_eq!(of_entries(&feed, "content")[1], "<b>R&amp;B</b> ]]> by a  b, from <i> ");
    assert_snapshot!(feed.replace("><", ">\n<"));
}
