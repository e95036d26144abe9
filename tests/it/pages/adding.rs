//! Listens are added by hand.

use serde_json::json;

use super::*;
use crate::listening::support::*;

async fn add(me: &Account, titles: &str, time: &str) -> Page {
    let form = open(&me.app, &format!("add?account={}", me.name)).await.form("Add");
    form.set("artist", "Ana")
        .set("album", "Ports")
        .set("titles", titles)
        .set("time", time)
        .submit()
        .await
}

#[tokio::test]
async fn an_album_gives_the_same_listens_however_its_list_is_typed() {
    let server = Account::start().await;
    for titles in
        ["Tide 3:20\n7 Seas", "1. Tide (3:20)\r\n\r\n2. 7 Seas\r\n", "01\tTide\t3:20\n02 - 7 Seas"]
    {
        let me = server.another().await;
        me.set(json!({"time_zone": "Europe/Oslo"})).await;
        assert_eq!(add(&me, titles, "2024-01-01T01:00").await.notices(), ["Added 2 listens."]);
        assert_eq!(me.history().await, ["Ana/Tide@0", "Ana/7 Seas@200"], "{titles}");
        assert_eq!(me.stored().await[0]["sender"], "by_hand");
        assert_eq!(add(&me, titles, "2024-01-01 01:00").await.notices()[0], "Added 0 listens.");
    }
}

#[tokio::test]
async fn a_known_compilation_is_added_again_from_its_page() {
    let me = Account::start().await;
    let on_songs = |play: Play| play.on("Songs").of("Various");
    me.send(&hourly(
        [song("Bo", "Salt").lasting(61), song("Ana", "Tide"), song("Bo", "Salt")].map(on_songs),
    ))
    .await;
    let form = open(&me.app, "home").await.click("Songs").await.click("Add").await;
    assert_eq!(form.texts("textarea"), ["Bo | Salt 1:01 Ana | Tide"]);
    assert_eq!(titles(&form.press("Add").await)[..2], ["Tide", "Salt"]);
    assert_eq!(me.top("albums").await, ["Songs by Various: 5"]);
}

#[tokio::test]
async fn a_bad_form_comes_back_as_it_was_typed_and_says_why() {
    let me = Account::start().await;
    me.set(json!({"time_zone": "Europe/Oslo"})).await;
    for (titles, time, cause) in [
        (" ", "", "1 to 200 titles"),
        ("Tide", "2999-01-01T00:00", "in the future"),
        ("Tide", "1960-01-01T00:00", "1970"),
        ("Tide", "2024-03-31T02:30", "clocks skipped"),
        ("Tide", "yesterday", "such as"),
    ] {
        let refused = add(&me, titles, time).await;
        assert!(
            refused.status == 400 && refused.notices()[0].contains(cause),
            "{}",
            refused.text()
        );
        assert_eq!(refused.attributes("[name=album]", "value"), ["Ports"]);
    }
    assert_eq!(me.history().await, NOTHING);
}

#[tokio::test]
async fn a_title_that_looks_like_a_length_or_an_artist_is_added_again_unchanged() {
    let me = Account::start().await;
    me.send(&hourly(["Tide 3:16", "Ebb | Flow"].map(|title| song("Ana", title).on("Ports")))).await;
    open(&me.app, "home").await.click("Ports").await.click("Add").await.press("Add").await;
    assert_eq!(me.top("tracks").await, ["Ebb | Flow by Ana: 2", "Tide 3:16 by Ana: 2"]);
}
