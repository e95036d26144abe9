//! Names decide what counts together, and change no play's text.

use serde_json::json;

use super::support::*;

async fn after(plays: impl IntoIterator<Item = Play>) -> Account {
    let me = Account::start().await;
    me.send(&hourly(plays)).await;
    me
}

#[tokio::test]
async fn names_that_differ_only_in_how_they_are_typed_are_one() {
    let server = Account::start().await;
    for spellings in [
        &["Ána Strauß", "ÁNA STRAUSS", "a\u{301}na strauß"][..],
        &["Ana's", "Ana’s", "Ana‘s", "Ana´s", "Ana`s", "Anaʼs"],
        &["The \"Tide\"", "The “Tide”", "The „Tide“"],
        &["Ana-Bo", "Ana\u{2010}Bo", "Ana\u{2011}Bo", "Ana–Bo", "Ana—Bo"],
        &["Ana Bo", "Ana  Bo", "Ana\u{a0}Bo", "Ana\tBo", "Ana\u{3000}\u{2009}Bo"],
        &["Ana Bo", "A\u{200b}na Bo", "\u{feff}Ana Bo\u{200e}", "A\u{ad}na Bo", "Ana \u{2060} Bo"],
    ] {
        let (me, name, count) = (server.another().await, spellings[0], spellings.len() + 1);
        let names = spellings.iter().chain([&name]);
        me.send(&hourly(names.map(|name| song(name, name).on(name)))).await;
        assert_eq!(me.top("artists").await, [format!("{name}: {count}")]);
        assert_eq!(me.top("albums").await, [format!("{name} by {name}: {count}")]);
        assert_eq!(me.top("tracks").await, [format!("{name} by {name}: {count}")]);
    }
}

#[tokio::test]
async fn accents_and_missing_spaces_still_differ() {
    let me = after(["Ána", "Ana", "Ana Bo", "AnaBo"].map(|artist| song(artist, "Tide"))).await;
    assert_eq!(me.top("artists").await, ["Ana: 1", "Ana Bo: 1", "AnaBo: 1", "Ána: 1"]);
}

#[tokio::test]
async fn the_most_played_spelling_of_all_time_is_shown_in_every_period() {
    let me = after([song("ana", "tide"), song("Ana", "Tide")]).await;
    assert_eq!(me.top("artists").await, ["Ana: 2"]);
    let third = [heard("ana", "tide", 7200), heard("ANA", "TIDE", 86_400)];
    me.send(&third).await;
    assert_eq!(me.top("artists").await, ["ana: 4"]);
    assert_eq!(me.top("tracks?period=2024-01-02").await, ["tide by ana: 1"]);
    me.delete(&third[0]).await;
    assert_eq!(me.top("artists").await, ["ANA: 3"]);
}

#[tokio::test]
async fn counting_changes_no_text_on_the_card_or_in_the_history() {
    let me = after([song("Ana", "Tide"), song("ANA  ft. Bo", "tide (2011 Remaster)")]).await;
    assert_eq!(me.read("summary").await["tracks"], 1);
    assert_eq!(me.history().await, ["Ana/Tide@0", "ANA  ft. Bo/tide (2011 Remaster)@3600"]);
}

#[tokio::test]
async fn ids_and_collapse_keep_their_own_narrower_fold() {
    let me = Account::start().await;
    me.send(&[song("O'Hara", "Tide").by(Player), song("O’Hara", "Tide").by(Player)]).await;
    assert_eq!(me.stored().await.len(), 2);
    assert_eq!(me.top("artists").await, ["O'Hara: 2"]);
}

#[tokio::test]
async fn a_listen_counts_once_for_each_artist_in_the_list_that_was_sent() {
    let duet = song("Ana • Bo", "Tide").crediting(&["Ana", "Bo"]).by(Player);
    let me = after([duet, song("Ana", "Salt")]).await;
    assert_eq!(me.top("artists").await, ["Ana: 2", "Bo: 1"]);
    assert_eq!(me.history().await, ["Ana • Bo/Tide@0", "Ana/Salt@3600"]);
}

#[tokio::test]
async fn a_list_of_artists_overrules_every_feat_clause() {
    let listed = song("Ana feat. Bo", "Tide (feat. Cy)").crediting(&["Ana feat. Bo"]);
    assert_eq!(after([listed]).await.top("artists").await, ["Ana feat. Bo: 1"]);
}

#[tokio::test]
async fn an_artist_credited_twice_counts_once() {
    let me = after([
        song("Ana feat. Bo", "Tide (feat. Bo)"),
        song("Ana", "Salt").crediting(&["Ana", "ANA", "Bo"]),
    ])
    .await;
    assert_eq!(me.top("artists").await, ["Ana: 2", "Bo: 2"]);
}

#[tokio::test]
async fn an_artists_text_is_split_at_feat_in_any_spelling() {
    let texts = ["Ana feat. Bo", "Ana FT. Bo", "Ana Featuring Bo", "Ana (feat. Bo)"];
    let me = after(texts.map(|artist| song(artist, "Tide"))).await;
    me.send(&[heard("Ana ft. Bo feat. Cy", "Tide", -3600)]).await;
    assert_eq!(me.top("artists").await, ["Ana: 5", "Bo: 5", "Cy: 1"]);
}

#[tokio::test]
async fn an_artists_text_is_split_nowhere_else() {
    let names = [
        "Ana & Bo",
        "Ana and Bo",
        "Ana, Bo",
        "Ana/Bo",
        "Defeat. Bo",
        "Featuring",
        "Loft. Bo",
        "Minor Feat",
        "Nonfeaturing Bo",
    ];
    let me = after(names.map(|artist| song(artist, "Tide"))).await;
    assert_eq!(me.top("artists").await, names.map(|name| format!("{name}: 1")));
    me.send(&[heard("Cy feat. Ana & Bo", "Salt", -3600)]).await;
    assert_eq!(me.top("artists?limit=1").await, ["Ana & Bo: 2"]);
}

#[tokio::test]
async fn a_feat_clause_in_a_title_adds_its_artist_and_makes_no_other_track() {
    let titles = ["Tide", "Tide", "Tide (feat. Bo)", "Tide [Ft. Bo]", "Tide featuring Bo"];
    let me = after(titles.map(|title| song("Ana", title))).await;
    assert_eq!(me.top("artists").await, ["Ana: 5", "Bo: 3"]);
    assert_eq!(me.top("tracks").await, ["Tide by Ana: 5"]);
}

#[tokio::test]
async fn a_track_is_its_first_artist_and_its_title() {
    let me = after([
        song("Ana feat. Bo", "Tide").on("Ports"),
        song("Ana feat. Bo", "Tide"),
        song("Ana", "Tide").on("Hits"),
        song("Ana • Cy", "Tide").crediting(&["Ana", "Cy"]),
        song("Bo feat. Ana", "Tide"),
    ])
    .await;
    assert_eq!(me.top("tracks").await, ["Tide by Ana feat. Bo: 4", "Tide by Bo feat. Ana: 1"]);
}

#[tokio::test]
async fn a_guest_does_not_split_an_album() {
    let artists = ["Ana", "Ana", "Ana feat. Bo"];
    let me = after(artists.map(|artist| song(artist, "Tide").on("Ports"))).await;
    assert_eq!(me.top("albums").await, ["Ports by Ana: 3"]);
}

#[tokio::test]
async fn a_compilation_is_one_album_of_its_album_artist() {
    let track = |artist| song(artist, "Tide").on("Harbour Songs").of("Various Artists");
    let me = after(["Ana", "Bo", "Cy"].map(track)).await;
    assert_eq!(me.top("albums").await, ["Harbour Songs by Various Artists: 3"]);
    assert_eq!(me.top("artists").await, ["Ana: 1", "Bo: 1", "Cy: 1"]);
}

#[tokio::test]
async fn a_name_alone_never_joins_albums_and_no_name_is_no_album() {
    let hits = |artist| song(artist, "Tide").on("Greatest Hits");
    let me = after([hits("Ana"), hits("Bo"), song("Cy", "Tide").release(1)]).await;
    assert_eq!(me.top("albums").await, ["Greatest Hits by Ana: 1", "Greatest Hits by Bo: 1"]);
}

#[tokio::test]
async fn release_ids_join_albums_through_one_another_while_the_link_is_there() {
    let plays = hourly([
        song("Ana", "One").on("Ports"),
        song("Ana", "Two").on("Ports").release(1),
        song("Bo", "Link").on("Portos").release(1).release_group(1),
        song("Cy", "Four").on("Häfen").release(2).release_group(1),
    ]);
    for me in Account::start().await.both_orders(&plays).await {
        assert_eq!(me.top("albums").await, ["Ports by Ana: 4"]);
        let period = "from=2024-01-01T03:00:00Z&to=2024-01-02T00:00:00Z";
        assert_eq!(me.top(&format!("albums?{period}")).await, ["Ports by Ana: 1"]);

        let apart = ["Ports by Ana: 2", "Häfen by Cy: 1"];
        let hidden = me.hide(json!({"title": "Link"})).await;
        assert_eq!(me.top("albums").await, apart);
        me.undo(&hidden).await;
        assert_eq!(me.top("albums").await, ["Ports by Ana: 4"]);
        me.delete(&plays[2]).await;
        assert_eq!(me.top("albums").await, apart);
    }
}

#[tokio::test]
async fn editions_count_together_unless_the_account_says_otherwise() {
    let names = [
        "Tide",
        "Tide",
        "Tide (Remastered)",
        "Tide - 2011 Remaster",
        "Tide - Remastered 2009",
        "Tide [Deluxe Edition]",
        "Tide (Deluxe)",
        "Tide (Expanded Edition)",
        "Tide (25th Anniversary Edition)",
    ];
    let me = after(names.map(|name| song("Ana", name).on(name))).await;
    assert_eq!(me.top("albums").await, ["Tide by Ana: 9"]);
    assert_eq!(me.top("tracks").await, ["Tide by Ana: 9"]);
    let (grouped, other) = (me.seen("").await, me.another().await);
    other.send(&hourly(names.map(|name| song("Ana", name)))).await;

    me.set(json!({"group_editions": false})).await;
    let summary = me.read("summary").await;
    assert_eq!([&summary["albums"], &summary["tracks"]], [8, 8]);
    assert_eq!(other.read("summary").await["tracks"], 1);
    me.set(json!({"group_editions": true})).await;
    assert_eq!(me.seen("").await, grouped);
}

#[tokio::test]
async fn live_versions_remixes_and_titles_that_only_look_like_editions_stay_apart() {
    let names = [
        "Tide",
        "Tide (Live)",
        "Tide - Live at the Pier",
        "Tide (Bo Remix)",
        "Tide (Live 25th Anniversary Remix)",
        "Tide Anniversary Waltz",
        "Deluxe",
        "Remastered",
    ];
    let me = after(names.map(|name| song("Ana", name).on(name))).await;
    let summary = me.read("summary").await;
    assert_eq!([&summary["albums"], &summary["tracks"]], [8, 8]);
}

#[tokio::test]
async fn an_edition_and_a_feat_clause_go_in_either_order() {
    let titles = ["Tide", "Tide (feat. Bo) - 2011 Remaster", "Tide (Remastered) [feat. Bo]"];
    let me = after(titles.map(|title| song("Ana", title))).await;
    assert_eq!(me.top("tracks").await, ["Tide by Ana: 3"]);
    assert_eq!(me.top("artists").await, ["Ana: 3", "Bo: 2"]);
}

#[tokio::test]
async fn no_name_however_odd_is_lost_from_the_counts() {
    let long: String = (0..4096).map(|n| char::from_u32(0x4e00 + n * 3).unwrap()).collect();
    let names = ["\u{200b}", "feat.", "(feat. )", "(Remastered)", "İ ft. İ", "-", &long];
    let me = after(names.map(|name| song(name, name).on(name))).await;
    assert_eq!(me.listens().await.len(), names.len());
    let seen = me.seen("").await;
    for kind in KINDS {
        let plays: u64 = rows(&seen[kind]).iter().map(|row| row["plays"].as_u64().unwrap()).sum();
        assert_eq!(plays, names.len() as u64, "{kind}");
    }
}

#[tokio::test]
async fn a_release_id_of_zeros_joins_nothing() {
    let me = Account::start().await;
    let unknown = |play| Play { release: Some(uuid::Uuid::nil()), ..play };
    me.send(&hourly(
        [song("Ana", "Tide").on("Ports"), song("Bo", "Salt").on("Rocks")].map(unknown),
    ))
    .await;
    assert_eq!(me.top("albums").await, ["Ports by Ana: 1", "Rocks by Bo: 1"]);
}
