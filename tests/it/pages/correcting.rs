//! A mistake is corrected where it is seen: counted first, and undone at will.

use super::*;
use crate::listening::support::*;

/// The preview of a correction, from the page that has the mistake.
async fn preview(page: &Page, link: &str, fields: &[(&str, &str)]) -> Page {
    let form = page.click(link).await.form("Preview");
    fields.iter().fold(form, |form, (name, value)| form.set(name, value)).submit().await
}

async fn account_with(plays: impl IntoIterator<Item = Play>) -> (Account, Page) {
    let me = Account::start().await;
    me.send(&hourly(plays)).await;
    let home = open(&me.app, "home").await;
    (me, home)
}

#[tokio::test]
async fn an_artist_is_merged_into_another_and_that_is_undone() {
    let (me, home) =
        account_with([song("Anna", "Tide"), song("Anna", "Salt"), song("Ana", "Tide")]).await;
    let before = me.seen("").await;
    let asked = preview(&home.click("Anna").await, "Correct", &[("set_artist", "Ana")]).await;
    assert_eq!(
        asked.texts(".proposal li p, .proposal b"),
        ["Every listen by “Anna”", "The artist becomes “Ana”.", "2 listens"]
    );
    assert_eq!(me.seen("").await, before);

    let merged = asked.press("Correct 2 listens").await;
    assert_eq!((merged.texts("h1").concat(), &*merged.texts(".figures b")[0]), ("Ana".into(), "3"));
    assert_eq!(merged.press("Undo").await.texts("h1"), ["Anna"]);
    assert_eq!(me.seen("").await, before);
}

#[tokio::test]
async fn a_duo_is_split_and_the_list_undoes_it() {
    let (me, home) = account_with([song("Ana & Bo", "Tide")]).await;
    let duo = home.click("Ana & Bo").await;
    let split = preview(&duo, "Correct", &[("set_artists", "Ana\r\n\r\nBo ")])
        .await
        .press("Correct 1")
        .await;
    assert_eq!(split.texts("h1"), ["Ana"]);
    assert_eq!(me.top("artists").await, ["Ana: 1", "Bo: 1"]);
    let undone = home.open("corrections").await.press("Undo").await;
    assert!(undone.text().contains("None yet"));
    assert_eq!(me.top("artists").await, ["Ana & Bo: 1"]);
}

#[tokio::test]
async fn an_album_is_renamed_in_every_edition_and_its_namesake_is_left() {
    let own = [
        song("Ana", "Tide").on("Prots"),
        song("Ana", "Salt").on("Prots"),
        song("Ana", "Tide").on("Prots (Deluxe)"),
    ];
    let (me, home) = account_with(own.into_iter().chain([song("Bo", "Kelp").on("Prots")])).await;
    let album = home.open("ranking?kind=albums").await.click("Prots").await;
    let renamed =
        preview(&album, "Correct", &[("set_album", "Ports")]).await.press("Correct them all").await;
    assert_eq!(renamed.texts("h1"), ["Ports"]);
    assert_eq!(me.top("albums").await, ["Ports by Ana: 3", "Prots by Bo: 1"]);
    assert_eq!(me.listens().await[2]["album"], "Ports (Deluxe)");
    renamed.press("Undo").await;
    assert_eq!(me.corrections().await.len(), 0);
}

#[tokio::test]
async fn a_compilation_takes_one_correction_unless_another_album_has_its_name() {
    let compilation = ["Ana", "Bo"].map(|artist| song(artist, "Tide").on("Songs").of("Various"));
    let (me, home) = account_with(compilation).await;
    let album = home.click("Songs").await;
    assert_eq!(album.click("Hide").await.texts(".proposal b"), ["2 listens"]);
    me.send(&[heard("Cy", "Kelp", -900).on("Songs")]).await;
    album.click("Hide").await.press("Hide them all").await;
    assert_eq!(me.history().await, ["Cy/Kelp@-900"]);
}

#[tokio::test]
async fn a_renamed_track_keeps_its_guest() {
    let (me, home) =
        account_with([song("Ana", "Tdie"), song("Ana", "Tdie"), song("Ana", "Tdie (feat. Bo)")])
            .await;
    let track = home.open("ranking?kind=tracks").await.click("Tdie").await;
    let renamed =
        preview(&track, "Correct", &[("set_title", "Tide")]).await.press("Correct them all").await;
    assert_eq!(renamed.texts("h1"), ["Tide"]);
    assert_eq!(me.history().await[2], "Ana/Tide (feat. Bo)@7200");
}

#[tokio::test]
async fn one_listen_is_corrected_alone_with_all_its_senders_or_else_everywhere() {
    let (me, home) =
        account_with([song("Anna", "Salt"), song("Anna", "Tdie"), song("Anna", "Tdie")]).await;
    me.send(&[heard("Anna", "Tdie", 7203).by(Player)]).await;
    let history = home.open("history").await;
    let asked = preview(&history, "Edit", &[("set_title", "Tide"), ("set_artist", "Ana")]).await;
    let alone = asked.press("Correct 1 listen").await;
    assert_eq!(me.history().await, ["Anna/Salt@0", "Anna/Tdie@3600", "Ana/Tide@7200"]);

    alone.press("Undo").await;
    asked.form("Preview").tick("everywhere", "on").submit().await.press("Correct them all").await;
    assert_eq!(me.history().await, ["Ana/Salt@0", "Ana/Tide@3600", "Ana/Tide@7200"]);
    assert_eq!(preview(&history, "Edit", &[]).await.texts(".proposal"), NOTHING);
}

#[tokio::test]
async fn ticked_listens_get_an_album_and_keep_their_titles() {
    let (me, home) =
        account_with([song("Ana", "Tide"), song("Ana", "Salt"), song("Ana", "Kelp")]).await;
    let history = home.open("history").await;
    let ids = history.attributes("[name=listen]", "value");
    let editor =
        history.form("Correct").tick("listen", &ids[0]).tick("listen", &ids[1]).submit().await;
    editor
        .form("Preview")
        .set("set_album", "Ports")
        .submit()
        .await
        .press("Correct 2 listens")
        .await;
    assert_eq!(me.top("albums").await, ["Ports by Ana: 2"]);
    assert_eq!(titles(&history.reload().await), ["Kelp", "Salt", "Tide"]);
}

#[tokio::test]
async fn a_suggestion_is_accepted_either_way_or_dismissed() {
    let (me, home) = account_with(
        ["Harbor Lights", "Harbor Lights", "Harbour Lights"].map(|it| song(it, "Tide")),
    )
    .await;
    let mut page = home.open("suggestions").await;
    for (button, expected) in
        [("Accept", "Harbor Lights: 3"), ("The other way", "Harbour Lights: 3")]
    {
        let accepted = page.press(button).await;
        assert_eq!(me.top("artists").await, [expected]);
        assert!(accepted.text().contains("Nothing looks misspelt"));
        page = accepted.press("Undo").await;
    }
    assert!(page.press("Dismiss").await.text().contains("Nothing looks misspelt"));
    me.send(&[heard("Harbor Light", "Tide", -900)]).await;
    assert!(page.reload().await.text().contains("“Harbor Light”"));
}

#[tokio::test]
async fn a_spelling_that_already_has_the_new_name_is_left_as_it_is() {
    for (shown, other) in [("Ports", "Ports (Deluxe)"), ("Port", "Ports")] {
        let plays = [shown, shown, other].map(|album| song("Ana", "Tide").on(album).release(1));
        let (me, home) = account_with(plays).await;
        let album = home.open("ranking?kind=albums").await.click(shown).await;
        preview(&album, "Correct", &[("set_album", other)]).await.press("Correct 2").await;
        assert_eq!(me.listens().await.iter().filter(|it| it["album"] == other).count(), 3);
    }
}

#[tokio::test]
async fn a_sender_is_hidden_from_the_history_that_it_filters() {
    let (me, home) = account_with([song("Ana", "Tide"), song("Bo", "Salt").by(Speaker)]).await;
    home.open("history?sender=speaker").await.click("Hide everything").await.press("Hide 1").await;
    assert_eq!(me.history().await, ["Ana/Tide@0"]);
}
