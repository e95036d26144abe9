//! A rejected batch can be read, its good plays rescued, and its bad ones mended.

use serde_json::json;

use super::*;
use crate::harness::*;

#[tokio::test]
async fn the_good_plays_are_rescued_and_the_bad_ones_mended_with_all_else_kept() {
    let app = Fixture::start().await;
    let mut batch = plays(0..100);
    batch[86] = with(with(play_at(86, "<img src=x>", 250), "artist", ""), "duration_ms", 1234);
    batch[90]["seen_at"] = json!("yesterday");
    // A tab left unescaped makes the whole body invalid JSON.
    let body = json!({"plays": batch}).to_string().replace("Track 5\"", "Track\t5\"");
    app.phone.ingest_bytes(body).await.error(400);

    let page = open(&app, "rejected").await.click("Sent on").await;
    assert_eq!(page.texts("mark"), ["The artist is missing.", "The time cannot be read."]);
    assert_eq!(page.texts("main img").len(), 0);
    assert_eq!(page.press("Rescue the 98 good ones").await.notices(), ["Rescued 98 plays."]);

    assert_eq!(page.press("Mend and add").await.notices(), ["The artist is missing."]);
    let page = page.form("Mend and add").set("artist", "Ana").submit().await;
    let page = page.form("Mend and add").set("time", "2020-02-02T20:20").submit().await;
    assert_eq!(page.texts(".badge"), ["Mended"; 2]);
    let stored = app.phone.stored_plays().await;
    let find = |n: usize| stored.iter().find(|play| play["id"] == batch[n]["id"]).unwrap();
    let mended = ["artist", "title", "seen_at", "duration_ms"].map(|field| find(86)[field].clone());
    assert_eq!(json!(mended), json!(["Ana", "<img src=x>", "2024-01-01T00:00:00.250Z", 1234]));
    assert_eq!(
        (&find(90)["seen_at"], &find(90)["sender"]),
        (&json!("2020-02-02T20:20:00Z"), &find(0)["sender"])
    );
}

#[tokio::test]
async fn two_bad_listens_that_are_alike_are_mended_into_two() {
    let app = Fixture::start().await;
    let timeless = with(listen("Tide", 0), "listened_at", "never");
    app.player.submit_listens("import", &[timeless.clone(), timeless]).await.json(200);
    let mut page = open(&app, "rejected").await.click("Sent on").await;
    for time in ["2024-01-01T10:00", "2024-01-01T11:00"] {
        page = page.form("Mend and add").set("time", time).submit().await;
    }
    assert_eq!(app.phone.stored_plays().await.len(), 2);
    assert_eq!(page.open("home").await.texts(".attention a"), ["Set a password"]);
}

#[tokio::test]
async fn plays_with_only_a_bad_id_are_added_together_and_junk_is_dismissed() {
    let app = Fixture::start().await;
    app.phone
        .send_plays(&Vec::from_iter((0..100).map(|n| with(play(n), "id", n))))
        .await
        .error(400);
    let added = open(&app, "rejected").await.click("Sent on").await.press("Add the 100").await;
    assert_eq!(
        (added.notices().concat(), app.phone.stored_plays().await.len()),
        ("Added 100 plays.".into(), 100)
    );

    app.phone.ingest_bytes("{\"plays\":[{").await.error(400);
    let junk = added.open("home").await.click("Have a look").await.click("Sent on").await;
    assert_eq!(
        junk.press("Stop reminding").await.open("home").await.texts(".attention a"),
        ["Set a password"]
    );
    assert_eq!(app.rejected().await.len(), 2);
}
