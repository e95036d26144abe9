//! Visitors share a rendered card, and none is shown one from before a write.

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_card_read_after_a_write_shows_it_while_others_keep_reading() {
    let app = Fixture::start().await;
    let newest = async || app.server.visitor.card("/now.json?limit=1", "title").await;
    let crowd = join_all((0..4).map(async |_| {
        loop {
            newest().await;
        }
    }));
    let owner = async {
        for n in 1..20 {
            app.phone.send_plays(&[play(n)]).await.json(200);
            assert_eq!(newest().await, [format!("Track {n}")]);
        }
        app.delete_play(&play(19)).await;
        assert_eq!(newest().await, ["Track 18"]);
        app.player.submit_listens("single", &[listen("Listened", 3600)]).await.json(200);
        assert_eq!(newest().await, ["Listened"]);
        let import = app.import("artist,title,time\nA,Imported,1710000000\n", &[]).await;
        assert_eq!(newest().await, ["Imported"]);
        app.undo(&import).await;
        assert_eq!(newest().await, ["Listened"]);
    };
    tokio::select! {
        _ = crowd => unreachable!(),
        () = owner => {}
    }
    assert!(app.server.metric("reused_cards_total").await > 0.0);

    newest().await;
    app.server.admin.patch("/admin/v1/accounts/me", json!({"public": false})).await.json(200);
    app.server.visitor.get("/now.json?limit=1").await.error(404);
}

#[tokio::test]
async fn one_visitors_validator_does_not_empty_anothers_reply() {
    let app = Fixture::start().await;
    app.phone.send_plays(&[play(1)]).await.json(200);
    let first = app.server.visitor.get("/now.json").await;
    let returning = app.server.visitor.with_header("if-none-match", first.header("etag"));
    for _ in 0..5 {
        app.phone.send_plays(&[play(1)]).await.json(200);
        let unchanged = returning.get("/now.json").await;
        assert_eq!((unchanged.status, unchanged.text.as_str()), (304, ""));
        assert_eq!(app.server.visitor.get("/now.json").await.text, first.text);
    }
}

#[tokio::test]
async fn urls_that_mean_the_same_share_a_card_and_others_do_not() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..3)).await.json(200);
    let queries = ["limit=1&t=1", "t=2&limit=1", "limit=1&_=3&%74=4", "t=5&%6cimit=2", "t=6"];
    let cards = futures_util::future::join_all(queries.map(async |query| {
        app.server.visitor.card(&format!("/now.json?{query}"), "title").await.len()
    }));
    assert_eq!(cards.await, [1, 1, 1, 2, 3]);
    until("a card is reused", async || {
        app.server.visitor.get(&format!("/now.json?t={}", uuid::Uuid::new_v4())).await;
        app.server.metric("reused_cards_total").await > 2.0
    })
    .await;
}
