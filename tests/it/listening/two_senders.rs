//! One listening is one listen, whichever senders report it and in whatever order.

use serde_json::json;

use super::support::*;

/// Asserts the history that the plays make, in either order.
async fn assert_history(server: &Account, plays: &[Play], expected: &[&str]) {
    for me in server.both_orders(plays).await {
        assert_eq!(me.history().await, expected, "{plays:?}");
    }
}

async fn assert_count(server: &Account, plays: &[Play], expected: usize) {
    for me in server.both_orders(plays).await {
        assert_eq!(me.history().await.len(), expected, "{plays:?}");
    }
}

#[tokio::test]
async fn two_apis_with_two_tokens_make_one_listen_and_store_two_plays() {
    for me in Account::start().await.both_orders(&[tide(Scrobbler, 0), tide(Player, 2)]).await {
        assert_eq!(me.history().await, ["Ana/Tide@0"]);
        assert_eq!(me.top("artists").await, ["Ana: 1"]);
        assert_eq!(me.stored().await.len(), 2);
    }
}

#[tokio::test]
async fn a_player_and_an_imported_file_make_one_listen() {
    let plays = [tide(Player, 0), tide(LastfmFile, 3)];
    for me in Account::start().await.both_orders(&plays).await {
        assert_eq!(me.history().await, ["Ana/Tide@0"]);
        assert_eq!(me.stored().await.len(), 2);
    }
}

#[tokio::test]
async fn an_import_calls_a_joined_play_a_duplicate_and_its_undo_leaves_the_other() {
    let me = Account::start().await;
    me.send(&[tide(Player, 3)]).await;
    let before = me.seen("").await;
    let report = me.send(&[tide(LastfmFile, 0).on("Ports"), tide(LastfmFile, 900)]).await;
    assert_eq!([&report["inserted"], &report["duplicates"], &report["matched"]], [1, 1, 1]);
    assert_eq!(me.history().await, ["Ana/Tide@0", "Ana/Tide@900"]);
    assert_eq!(me.undo_import(&report).await["removed"], 2);
    assert_eq!(me.history().await, ["Ana/Tide@3"]);
    assert_eq!(me.seen("").await, before);
}

#[tokio::test]
async fn undoing_the_first_of_two_files_leaves_the_second_files_own_play() {
    let me = Account::start().await;
    let first = me.send(&[tide(LastfmFile, 0)]).await;
    me.send(&[heard("ANA", "TIDE", 40).by(SpotifyFile)]).await;
    assert_eq!(me.history().await, ["Ana/Tide@0"]);
    me.undo_import(&first).await;
    assert_eq!(me.history().await, ["ANA/TIDE@40"]);
}

#[tokio::test]
async fn the_titles_must_agree_but_for_editions_guests_commas_and_double_quotes() {
    let server = Account::start().await;
    for (title, listens) in [
        ("LOW TIDE", 1),
        ("Low, \"Tide\"", 1),
        ("Low “Tide”", 1),
        ("Low Tide - 2011 Remaster", 1),
        ("Low Tide (feat. Bo)", 1),
        ("Low Tide (Live)", 2),
        ("Lów Tide", 2),
    ] {
        let plays = [heard("Ana", "Low Tide", 0), heard("Ana", title, 5).by(Player)];
        assert_count(&server, &plays, listens).await;
    }
}

#[tokio::test]
async fn editions_join_even_where_they_are_counted_apart() {
    let me = Account::start().await;
    me.set(json!({"group_editions": false})).await;
    me.send(&[tide(Phone, 0), heard("Ana", "Tide (Remastered)", 5).by(Player)]).await;
    assert_eq!(me.history().await, ["Ana/Tide@0"]);
}

#[tokio::test]
async fn the_plays_must_share_an_artist_or_the_very_second() {
    let server = Account::start().await;
    let by = |artist, seconds| heard(artist, "Tide", seconds);
    for (first, second, listens) in [
        (by("Ana feat. Bo", 0), by("Bo", 5), 1),
        (by("Ana • Bo", 0).crediting(&["Ana", "Bo"]), by("Bo", 5), 1),
        (by("Ana & Bo", 0).crediting(&["Ana", "Bo"]), by("Ana & Bo", 5), 1),
        (by("Ana, the \"Elder\"", 0), by("Ana the Elder", 5), 1),
        (by("Ana & Bo", 0), by("Ana", 5), 2),
        (by("Ana & Bo", 0).later_ms(900), by("Ana", 0), 1),
        (by("Ana & Bo", 0).later_ms(900), by("Ana", 1), 2),
    ] {
        assert_count(&server, &[first, second.by(Player)], listens).await;
    }
}

#[tokio::test]
async fn they_may_be_a_minute_or_the_tracks_length_apart_if_that_is_under_two_hours() {
    let server = Account::start().await;
    for (first, second, listens) in [
        (tide(Phone, 0), tide(Player, 60), 1),
        (tide(Phone, 0), tide(Player, 61), 2),
        (tide(Phone, 0).lasting(10), tide(Player, 60), 1),
        (tide(Phone, 0).lasting(200), tide(Player, 200), 1),
        (tide(Phone, 0).lasting(100), tide(Player, 200).lasting(200), 1),
        (tide(Phone, 0).lasting(200), tide(Player, 201).lasting(200), 2),
        (tide(Phone, 0), tide(SpotifyFile, 200).lasting(200), 1),
        (tide(Phone, 0).lasting(7199), tide(Player, 7199), 1),
        (tide(Phone, 0).lasting(7200), tide(Player, 61), 2),
        (tide(Phone, 0).lasting(7200), tide(Player, 200).lasting(200), 1),
    ] {
        assert_count(&server, &[first, second], listens).await;
    }
}

#[tokio::test]
async fn a_sender_that_knows_only_the_hour_joins_within_an_hour() {
    let server = Account::start().await;
    let daily = "Date Played,Hours,Play Count,Track Description\n20240101,0,1,Ana - Tide\n";
    for (seconds, expected) in
        [(3600, &["Ana/Tide@3600"][..]), (3601, &["Ana/Tide@0", "Ana/Tide@3601"])]
    {
        let me = server.another().await;
        me.import(daily).await;
        me.send(&[tide(Phone, seconds)]).await;
        assert_eq!(me.history().await, expected);
    }
}

#[tokio::test]
async fn a_listen_is_its_most_precise_play_then_the_earliest_then_the_lowest_id() {
    let server = Account::start().await;
    let coarse = heard("ANA", "TIDE", 0).by(CsvFile);
    assert_history(&server, &[coarse, tide(Player, 20), tide(Phone, 30)], &["Ana/Tide@20"]).await;

    let plays = [tide(Phone, 0), heard("Bo", "Tide", 0).by(Tablet)];
    let lowest = plays.iter().min_by_key(|play| play.id()).unwrap();
    for me in server.both_orders(&plays).await {
        assert_eq!(me.history().await, [format!("{}/Tide@0", lowest.artist)]);
        assert_eq!(me.listens().await[0]["id"], json!(lowest.id()));
    }
}

#[tokio::test]
async fn a_row_that_a_coarse_and_a_precise_sender_share_is_precise_whichever_came_first() {
    let plays = [tide(CsvFile, 0), tide(Player, 0), tide(Phone, 5)];
    assert_history(&Account::start().await, &plays, &["Ana/Tide@0"]).await;
}

#[tokio::test]
async fn the_other_plays_fill_a_listens_gaps_and_change_nothing_that_it_has() {
    let me = Account::start().await;
    let mut full = tide(Tablet, 9).on("Hits").lasting(100).native();
    full["track_id"] = json!("i.1");
    full["url"] = json!("https://example.com/tide");
    full["artwork_url"] = json!("https://example.com/tide.jpg");
    me.api(Tablet).send_plays(&[full]).await.json(200);
    let first = tide(Phone, 0).lasting(200);
    let second = tide(Player, 5).on("Ports").of("Various").crediting(&["Ana", "Bo"]);
    me.send(&[first.clone(), second]).await;

    let expected = json!({
        "id": first.id(), "title": "Tide", "artist": "Ana", "album": "Ports", "track_id": "i.1",
        "duration_ms": 200_000, "artwork_url": "https://example.com/tide.jpg",
        "url": "https://example.com/tide", "seen_at": "2024-01-01T00:00:00Z",
    });
    assert_eq!(me.listens().await, [expected]);
    assert_eq!(me.top("albums").await, ["Ports by Various: 1"]);
    assert_eq!(me.top("artists").await, ["Ana: 1", "Bo: 1"]);
    assert!(me.read(&format!("plays/{}", first.id())).await["album"].is_null());
}

#[tokio::test]
async fn an_album_artist_is_taken_only_from_a_play_of_the_same_album() {
    let server = Account::start().await;
    for (album, expected) in [("PORTS", "Ports by Various: 1"), ("Hits", "Ports by Ana: 1")] {
        let plays = [tide(Phone, 0).on("Ports"), tide(Player, 5).on(album).of("Various")];
        for me in server.both_orders(&plays).await {
            assert_eq!(me.top("albums").await, [expected]);
        }
    }
}

#[tokio::test]
async fn a_duplicate_that_enriches_a_play_changes_its_counts() {
    let me = Account::start().await;
    let bare = heard("Ana & Bo", "Tide", 0).on("Ports").by(Player);
    me.send(std::slice::from_ref(&bare)).await;
    assert_eq!(me.top("artists").await, ["Ana & Bo: 1"]);
    me.send(&[bare.crediting(&["Ana", "Bo"]).of("Various")]).await;
    assert_eq!(me.top("artists").await, ["Ana: 1", "Bo: 1"]);
    assert_eq!(me.top("albums").await, ["Ports by Various: 1"]);
}

#[tokio::test]
async fn a_listen_across_midnight_is_on_the_day_of_its_most_precise_play() {
    let server = Account::start().await;
    for (first, counts) in [(Player, [1, 0]), (CsvFile, [0, 1])] {
        for me in server.both_orders(&[tide(first, -100).lasting(200), tide(Phone, 100)]).await {
            for periods in [["2023-12-31", "2024-01-01"], ["2023", "2024"]] {
                for (period, count) in periods.iter().zip(counts) {
                    assert_eq!(me.top(&format!("tracks?period={period}")).await.len(), count);
                    assert_eq!(me.read(&format!("listens?period={period}")).await["total"], count);
                }
            }
        }
    }
}

#[tokio::test]
async fn the_card_still_shows_as_many_listens_as_it_was_asked_for() {
    let me = Account::start().await;
    for (sender, delay) in [(Phone, 0), (Player, 2), (Speaker, 4), (Tablet, 6)] {
        me.send(&Vec::from_iter((0..60).map(|n| tide(sender, n * 600 + delay)))).await;
    }
    let card = rows(&me.card().await["plays"]);
    assert!(card.iter().map(seen_at).eq((10..60).rev().map(|n| time(n * 600))), "{card:?}");
}

#[tokio::test]
async fn players_read_listens_back_too() {
    let me = Account::start().await;
    me.send(&[heard("Anna", "Tide", 0), heard("Anna", "Tide", 2).by(Player)]).await;
    me.send(&[heard("Bo", "Secret", 600)]).await;
    me.correct(json!({"artist": "Anna"}), json!({"artist": "Ana"})).await;
    me.hide(json!({"artist": "Bo"})).await;

    let payload = me.api(Player).get("/1/user/me/listens").await.json(200)["payload"].take();
    assert_eq!([&payload["count"], &payload["latest_listen_ts"]], [1, time(0).timestamp()]);
    assert_eq!(payload["listens"][0]["track_metadata"]["artist_name"], "Ana");
    let count = me.api(Player).get("/1/user/me/listen-count").await.json(200);
    assert_eq!(count["payload"]["count"], 1);

    let recent = me.lastfm("user.getRecentTracks", &[]).await["recenttracks"].take();
    assert_eq!(recent["@attr"]["total"], "1");
    assert_eq!(recent["track"][0]["artist"]["#text"], "Ana");
    assert_eq!(me.lastfm("user.getInfo", &[]).await["user"]["playcount"], "1");
}

#[tokio::test]
async fn accounts_never_join() {
    let me = Account::start().await;
    let other = me.another().await;
    me.send(&[tide(Phone, 0)]).await;
    other.send(&[tide(Player, 2)]).await;
    assert_eq!([me.history().await, other.history().await], [["Ana/Tide@0"], ["Ana/Tide@2"]]);
}

#[tokio::test]
async fn undoing_an_import_that_only_shared_a_row_counts_again() {
    let me = Account::start().await;
    me.send(&[tide(Player, 0)]).await;
    let report = me.send(&[tide(LastfmFile, 0)]).await;
    me.hide(json!({"sender": "player"})).await;
    assert_eq!(me.history().await, ["Ana/Tide@0"]);
    me.undo_import(&report).await;
    assert_eq!(me.history().await, NOTHING);
}

#[tokio::test]
async fn an_import_that_parts_a_listen_reports_the_listen_that_it_adds() {
    let me = Account::start().await;
    me.send(&[tide(Phone, 0), tide(Tablet, 50)]).await;
    let report = me.send(&[tide(CsvFile, -30), tide(CsvFile, 80)]).await;
    assert_eq!((me.history().await.len(), &report["inserted"]), (2, &json!(1)));
}

#[tokio::test]
async fn a_duplicate_with_another_time_fills_the_stored_play_on_its_own_day() {
    let me = Account::start().await;
    let play = tide(Phone, 0).on("Songs");
    me.send(std::slice::from_ref(&play)).await;
    assert_eq!(me.top("albums").await, ["Songs by Ana: 1"]);
    let mut again = play.of("Various").native();
    again["seen_at"] = json!(time(30 * 86_400));
    me.api(Phone).send_plays(&[again]).await.json(200);
    assert_eq!(me.top("albums").await, ["Songs by Various: 1"]);
}
