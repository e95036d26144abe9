//! The requests that the iPhone guide's Shortcut makes, and those that a listener's variations make.

use serde_json::{Value, json};

use crate::harness::*;

const GUIDE: &str = include_str!("../../docs/iphone.md");
const PATH: &str = "/v1/shortcut";

/// The request body that the guide shows.
fn guides_body() -> Value {
    serde_json::from_str(GUIDE.split("```json").nth(1).unwrap().split("```").next().unwrap())
        .unwrap()
}

#[tokio::test]
async fn the_guides_body_reaches_the_card_and_is_safe_to_repeat() {
    let app = Fixture::start().await;
    let page = Owner::sign_in(&app).await.browser.open("/admin/iphone").await;
    let mut fields = page.texts("#fields code");
    fields.sort();
    assert_eq!(fields, Vec::from_iter(guides_body().as_object().unwrap().keys().cloned()));
    assert!(page.text().contains(PATH) && GUIDE.contains(PATH));

    for summary in ["1 new, 0 dup", "0 new, 1 dup"] {
        assert_eq!(app.phone.post(PATH, guides_body()).await.summary(), summary);
    }
    let play = app.server.visitor.get("/now.json").await.json(200)["plays"][0].take();
    assert_eq!(
        [&play["title"], &play["album"], &play["seen_at"]],
        ["Low Tide", "Salt", "2026-03-05T17:15:00Z"]
    );
    assert_eq!(play["duration_ms"], 205_000);
}

#[tokio::test]
async fn the_same_song_as_a_phone_may_write_it_is_the_same_play() {
    let (app, song) = (Fixture::start().await, guides_body());
    let typed = json!({"Title ": "Low Tide", "Artist": "The Harbour Lights", "Last Played Date": song["played_at"]});
    let bodies = [
        with(with(song.clone(), "duration", "205,4"), "album", ""),
        with(song.clone(), "played_at", "Thu, 05 Mar 2026 09:15:00 -0800"),
        with(song.clone(), "played_at", "2026-03-05T18:15:00+01:00"),
        with(song.clone(), "played_at", 1_772_730_900),
        typed,
        json!([song]),
        json!({"plays": [[song]]}),
        json!({"Plays": format!("{song}\n{song}")}),
        json!({"songs": [song.to_string()]}),
    ];
    for body in bodies {
        assert_eq!(app.phone.post(PATH, body.clone()).await.json(200)["skipped"], 0, "{body}");
    }
    let stored = app.phone.stored_plays().await;
    assert_eq!(
        json!([stored.len(), stored[0]["duration_ms"], stored[0]["album"]]),
        json!([1, 205_400, null])
    );

    assert_eq!(app.phone.post(PATH, json!({"plays": ""})).await.summary(), "0 new, 0 dup");
    app.phone.post(PATH, with(song, "artist", "")).await.json(200);
    assert!(
        app.server.visitor.card("/now.json", "artist").await.contains(&"Unknown Artist".to_owned())
    );
}

#[tokio::test]
async fn a_mistake_says_what_to_change_and_what_was_sent_is_kept() {
    let (app, song) = (Fixture::start().await, guides_body());
    let times = ["2026-03-05", "20260305", "05/03/2026, 09:15", "5 Mar 2026 at 09:15", ""];
    for time in times {
        let error = app.phone.post(PATH, with(song.clone(), "played_at", time)).await.error(400);
        assert!(error.contains("Include ISO 8601 Time"), "{time}: {error}");
    }
    let mixed = app
        .phone
        .post(PATH, json!([song, with(song.clone(), "title", ""), 5, "text"]))
        .await
        .json(200);
    assert_eq!(
        json!([mixed["inserted"], mixed["skipped"], mixed["error"]]),
        json!([1, 3, "title must not be empty"])
    );
    assert!(app.phone.post_form(PATH, &[("title", "Low Tide")]).await.error(400).contains("JSON"));
    assert!(app.phone.post(PATH, json!([[[[[[song]]]]]])).await.error(400).contains("nested"));
    assert_eq!(app.rejected().await.len(), times.len() + 3);

    app.server.visitor.post(PATH, song.clone()).await.error(401);
    app.phone.post(PATH, json!({"plays": [play(1)], "song_stats": stats(0..1)})).await.error(401);
    app.phone.get(PATH).await.error(401);
}
