//! Top artists, albums and tracks.

use chrono::{TimeDelta, Utc};
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::harness::*;

async fn top(app: &Fixture, query: &str) -> Value {
    let mut top = app.phone.get(&format!("/v1/top/{query}")).await.json(200)["top"].take();
    for row in top.as_array_mut().unwrap() {
        row.as_object_mut().unwrap().remove("id").unwrap();
    }
    top
}

#[tokio::test]
async fn spellings_count_as_one_and_names_are_never_split() {
    let app = Fixture::start().await;
    let played = [
        ("Björk", "Jóga", Some("Hits")),
        ("Björk", "Jóga", Some("Hits")),
        ("BJO\u{308}RK", "JÓGA", Some("HITS")),
        ("Bjork", "Jóga", None),
        ("Salt, Wind & Tide", "One", Some("Hits")),
        ("Salt, Wind & Tide", "Two", Some("Hits")),
    ];
    let batch = played.iter().enumerate().map(|(n, (artist, title, album))| {
        with(with(play_at(n, title, n as i64 * 1000), "artist", *artist), "album", *album)
    });
    app.phone.send_plays(&batch.collect::<Vec<_>>()).await.json(200);

    assert_eq!(
        top(&app, "artists?period=all").await,
        json!([{"name": "Björk", "plays": 3}, {"name": "Salt, Wind & Tide", "plays": 2}, {"name": "Bjork", "plays": 1}])
    );
    assert_eq!(
        top(&app, "albums").await,
        json!([{"name": "Hits", "artist": "Björk", "plays": 3}, {"name": "Hits", "artist": "Salt, Wind & Tide", "plays": 2}])
    );
    assert_eq!(
        top(&app, "tracks?limit=1").await,
        json!([{"name": "Jóga", "artist": "Björk", "plays": 3}])
    );
}

#[tokio::test]
async fn counts_follow_the_collapse_rule_and_every_write_at_once() {
    let app = Fixture::start().await;
    let count = async || top(&app, "artists").await[0]["plays"].clone();
    let batch =
        [play_at(1, "A", 500), play_at(2, "B", 900), play_at(3, "A", 1499), play_at(4, "A", 2499)];
    app.phone.send_plays(&batch).await.json(200);
    assert_eq!(count().await, 3);
    app.phone.send_plays(&[play_at(5, "A", 0), play_at(6, "C", 0)]).await.json(200);
    assert_eq!(count().await, 4);
    app.delete_play(&batch[1]).await;
    assert_eq!(count().await, 3);
}

#[tokio::test]
async fn a_period_reaches_back_so_many_days_from_now() {
    let app = Fixture::start().await;
    let hours_ago = [-48, 0, 7 * 24 - 1, 7 * 24 + 1, 30 * 24 + 1, 365 * 24 + 1];
    let batch = hours_ago.iter().enumerate().map(|(n, hours)| {
        with(play(n), "seen_at", (Utc::now() - TimeDelta::hours(*hours)).to_rfc3339())
    });
    app.phone.send_plays(&batch.collect::<Vec<_>>()).await.json(200);
    for (period, plays) in [("7d", 2), ("30d", 3), ("365d", 4), ("all", 5)] {
        assert_eq!(
            top(&app, &format!("artists?period={period}")).await[0]["plays"],
            plays,
            "{period}"
        );
    }
    assert_snapshot!(app.phone.get("/v1/top/artists?period=1y").await.error(400), @"a period is 7d, 30d, 365d or all, or a year, month, week or day such as 2025, 2025-11, 2025-W45 or 2025-11-03, or a range such as 2025-11-03..2025-12-24");
    app.phone.get("/v1/top/genres").await.error(404);
    app.server.visitor.get("/v1/top/artists").await.error(401);
}
