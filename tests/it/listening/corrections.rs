//! Plays that match a correction get something set, in the past and the future alike.

use serde_json::{Value, json};

use super::support::*;

#[tokio::test]
async fn a_correction_mends_past_and_future_listens_and_edits_no_play() {
    let me = Account::start().await;
    let other = me.another().await;
    let plays = hourly([song("Anna", "Tide"), song("ANNA", "Salt"), song("Ana", "Tide")]);
    me.send(&plays).await;
    other.send(&plays[..1]).await;
    let (stored, _cached) = (me.stored().await, me.card().await);

    let made = me.correct(json!({"artist": "anna"}), json!({"artist": "Ana"})).await;
    assert_eq!(made["listens"], 2);
    assert_eq!(me.history().await, ["Ana/Tide@0", "Ana/Salt@3600", "Ana/Tide@7200"]);
    assert_eq!(me.stored().await, stored);
    assert_eq!(other.history().await, ["Anna/Tide@0"]);

    me.send(&[heard("Anna", "Tide", 86_400).by(Player), heard("Anna", "Tide", -900).by(CsvFile)])
        .await;
    assert_eq!(me.top("tracks").await, ["Tide by Ana: 4", "Salt by Ana: 1"]);
    for card in ["/now", "/now.svg"] {
        let drawn = me.app.server.visitor.get(card).await.text;
        assert!(drawn.contains("Ana") && !drawn.contains("Anna"), "{drawn}");
    }
}

#[tokio::test]
async fn every_part_of_a_match_must_hold() {
    let me = Account::start().await;
    let plays = hourly([
        song("Ana", "Tide").on("Sailor's Ports"),
        song("Ana feat. Bo", "Salt").on("Sailor's Ports (Deluxe)"),
        song("Bo", "Tide (Remastered)").by(Player),
        song("Cy • Dag", "Tide").crediting(&["Cy", "Dag"]).by(Player),
        song("Eli", "Kelp (feat. Bo)").by(LastfmFile),
    ]);
    me.send(&plays).await;
    for (matching, hours) in [
        (json!({"artist": "ANA"}), &[0, 1][..]),
        (json!({"artist": "Bo"}), &[1, 2, 4]),
        (json!({"artist": "ana  feat. bo"}), &[1]),
        (json!({"artist": "Dag"}), &[3]),
        (json!({"artist": "Cy • Dag"}), &[3]),
        (json!({"artist": "An"}), &[]),
        (json!({"album": "sailor’s ports"}), &[0]),
        (json!({"title": "tide"}), &[0, 3]),
        (json!({"title": "Kelp"}), &[]),
        (json!({"sender": "PLAYER"}), &[2, 3]),
        (json!({"sender": "lastfm_export"}), &[4]),
        (json!({"from": "2024-01-01T04:00:00+01:00"}), &[3, 4]),
        (json!({"to": time(3600)}), &[0]),
        (json!({"from": time(3600), "to": time(7201)}), &[1, 2]),
        (json!({"ids": [plays[0].id(), plays[3].id(), tide(Tablet, 0).id()]}), &[0, 3]),
        (json!({"artist": "Bo", "sender": "player", "from": time(1)}), &[2]),
        (json!({"artist": "Ana", "title": "Kelp (feat. Bo)"}), &[]),
    ] {
        let made = me.correct(matching.clone(), json!({"title": "Met"})).await;
        let met = me.listens().await.into_iter().filter(|listen| listen["title"] == "Met");
        let met: Vec<_> = met.map(|listen| (seen_at(&listen) - time(0)).num_hours()).collect();
        assert_eq!((&met[..], &made["listens"]), (hours, &json!(hours.len())), "{matching}");
        me.undo(&made).await;
    }
}

#[tokio::test]
async fn setting_an_artist_replaces_the_one_credit_that_matched_or_else_all() {
    let server = Account::start().await;
    let listed = song("Ana • Bo", "Tide").crediting(&["Ana", "Bo"]);
    for (play, matching, expected) in [
        (song("Ana feat. Bo", "Tide"), json!({"artist": "Bo"}), &["Ana: 1", "Cy: 1"][..]),
        (song("Ana feat. Bo", "Tide"), json!({"artist": "Ana"}), &["Bo: 1", "Cy: 1"]),
        (song("Ana", "Tide (feat. Bo)"), json!({"artist": "Bo"}), &["Ana: 1", "Cy: 1"]),
        (song("Cy feat. Bo", "Tide"), json!({"artist": "Bo"}), &["Cy: 1"]),
        (song("Ana feat. Bo", "Tide"), json!({"artist": "Ana feat. Bo"}), &["Cy: 1"]),
        (listed.clone(), json!({"artist": "Bo"}), &["Ana: 1", "Cy: 1"]),
        (listed.clone(), json!({"artist": "Ana • Bo"}), &["Cy: 1"]),
        (listed, json!({"title": "Tide"}), &["Cy: 1"]),
    ] {
        let me = server.another().await;
        me.send(std::slice::from_ref(&play)).await;
        me.correct(matching.clone(), json!({"artist": "Cy"})).await;
        assert_eq!(me.top("artists").await, expected, "{matching} on {play:?}");
    }
}

#[tokio::test]
async fn a_corrected_guest_shows_in_the_listens_text() {
    let me = Account::start().await;
    me.send(&[song("Ana feat. Boo", "Tide")]).await;
    me.correct(json!({"artist": "Boo"}), json!({"artist": "Bo"})).await;
    assert_eq!(me.history().await, ["Ana feat. Bo/Tide@0"]);
}

#[tokio::test]
async fn a_list_of_artists_splits_a_duo_and_keeps_a_band_whole() {
    let me = Account::start().await;
    me.send(&hourly([song("Ana & Bo", "Tide"), song("Six Ft. Waves", "Salt")])).await;
    me.correct(json!({"artist": "Ana & Bo"}), json!({"artists": ["Ana", "Bo"]})).await;
    me.correct(json!({"artist": "Six Ft. Waves"}), json!({"artists": ["Six Ft. Waves"]})).await;
    assert_eq!(me.top("artists").await, ["Ana: 1", "Bo: 1", "Six Ft. Waves: 1"]);
    assert_eq!(me.history().await, ["Ana & Bo/Tide@0", "Six Ft. Waves/Salt@3600"]);
}

#[tokio::test]
async fn renaming_an_artist_renames_their_albums_unless_it_is_about_one_track() {
    let me = Account::start().await;
    let plays = hourly([
        song("Anna", "Tide").on("Ports").of("Anna"),
        song("Anna", "Tide").on("Songs").of("Various"),
    ]);
    me.send(&plays).await;
    for (matching, expected) in [
        (json!({"artist": "Anna"}), "Ports by Ana: 1"),
        (json!({"artist": "Anna", "title": "Tide"}), "Ports by Anna: 1"),
        (json!({"artist": "Anna", "ids": [plays[0].id()]}), "Ports by Anna: 1"),
    ] {
        let made = me.correct(matching, json!({"artist": "Ana"})).await;
        assert_eq!(me.top("albums").await, [expected, "Songs by Various: 1"]);
        me.undo(&made).await;
    }
}

#[tokio::test]
async fn an_album_artist_gathers_a_compilation() {
    let me = Account::start().await;
    me.send(&hourly(["Ana", "Bo", "Cy"].map(|artist| song(artist, "Tide").on("Songs")))).await;
    me.correct(json!({"album": "Songs"}), json!({"album_artist": "Various Artists"})).await;
    assert_eq!(me.top("albums").await, ["Songs by Various Artists: 3"]);
}

#[tokio::test]
async fn setting_an_album_or_its_artist_overrules_the_release_ids_of_every_sender() {
    let me = Account::start().await;
    let on_ports = |play: Play| play.on("Ports").release(1).release_group(1);
    me.send(&[tide(Phone, 0), tide(Player, 2), heard("Ana", "Salt", 900)].map(on_ports)).await;
    for (set, expected) in [
        (json!({"album": "Rocks"}), "Rocks by Ana: 1"),
        (json!({"album_artist": "Bo"}), "Ports by Bo: 1"),
    ] {
        let made = me.correct(json!({"ids": [tide(Phone, 0).id()]}), set).await;
        assert_eq!(me.top("albums").await, ["Ports by Ana: 1", expected]);
        me.undo(&made).await;
        assert_eq!(me.top("albums").await, ["Ports by Ana: 2"]);
    }
}

#[tokio::test]
async fn corrections_come_after_collapse_and_before_joining() {
    let me = Account::start().await;
    me.send(&[heard("Ana", "Tyde", 0), tide(Player, 3), tide(Phone, 900)]).await;
    me.send(&[heard("Ana", "Tyde", 900).later_ms(500)]).await;
    me.correct(json!({"title": "Tyde"}), json!({"title": "Tide"})).await;
    assert_eq!(me.history().await, ["Ana/Tide@0", "Ana/Tide@900", "Ana/Tide@900.5"]);

    let split = me.correct(json!({"sender": "player"}), json!({"title": "Salt"})).await;
    assert_eq!(split["listens"], 1);
    assert_eq!(me.history().await[..2], ["Ana/Tide@0", "Ana/Salt@3"]);
}

#[tokio::test]
async fn hiding_a_play_hides_its_listen_and_hiding_a_sender_withdraws_only_its_play() {
    let me = Account::start().await;
    me.send(&[tide(Phone, 0).on("Ports"), tide(Player, 3), tide(Phone, 900)]).await;
    for (matching, listens, expected) in [
        (json!({"album": "Ports"}), 1, &["Ana/Tide@900"][..]),
        (json!({"ids": [tide(Player, 3).id()]}), 1, &["Ana/Tide@900"]),
        (json!({"artist": "Ana"}), 2, &[]),
        (json!({"sender": "phone"}), 2, &["Ana/Tide@3"]),
        (json!({"sender": "phone", "album": "Ports"}), 1, &["Ana/Tide@3", "Ana/Tide@900"]),
    ] {
        let made = me.hide(matching.clone()).await;
        assert_eq!(made["listens"], listens, "{matching}");
        assert_eq!(me.history().await, expected, "{matching}");
        assert_eq!(me.top("albums").await, NOTHING);
        assert_eq!(me.stored().await.len(), 3);
        me.undo(&made).await;
    }
}

#[tokio::test]
async fn a_play_that_senders_share_goes_only_with_the_last_of_them() {
    let server = Account::start().await;
    for plays in [[tide(Player, 0), tide(Speaker, 0)], [tide(Phone, 0), tide(Tablet, 0)]] {
        for me in server.both_orders(&plays).await {
            me.hide(json!({"sender": plays[0].sender.label()})).await;
            assert_eq!(me.history().await, ["Ana/Tide@0"]);
            me.hide(json!({"sender": plays[1].sender.label()})).await;
            assert_eq!(me.history().await, NOTHING);
        }
    }
}

#[tokio::test]
async fn what_is_playing_now_is_corrected_and_hidden_too() {
    let me = Account::start().await;
    let notice = [song("Anna", "Tide").listenbrainz()];
    me.api(Player).submit_listens("playing_now", &notice).await.json(200);
    let playing = async || -> [Value; 3] {
        let mut notices = me.api(Player).get("/1/user/me/playing-now").await.json(200);
        let mut recent = me.lastfm("user.getRecentTracks", &[]).await;
        [
            Some(me.card().await["now_playing"]["artist"].clone()),
            notices.pointer_mut("/payload/listens/0/track_metadata/artist_name").map(Value::take),
            recent.pointer_mut("/recenttracks/track/0/artist/#text").map(Value::take),
        ]
        .map(Option::unwrap_or_default)
    };
    assert_eq!(playing().await, ["Anna"; 3]);
    me.correct(json!({"artist": "Anna"}), json!({"artist": "Ana"})).await;
    assert_eq!(playing().await, ["Ana"; 3]);
    for matching in [json!({"artist": "Ana"}), json!({"sender": "player"})] {
        let hidden = me.hide(matching.clone()).await;
        assert!(playing().await.iter().all(Value::is_null), "{matching}");
        me.undo(&hidden).await;
    }
    me.hide(json!({"sender": "phone"})).await;
    me.hide(json!({"to": time(0)})).await;
    assert_eq!(playing().await, ["Ana"; 3]);
}

#[tokio::test]
async fn the_card_reaches_back_past_any_number_of_hidden_listens() {
    let me = Account::start().await;
    me.hide(json!({"artist": "Rain Sounds"})).await;
    me.send(&[tide(Phone, 0)]).await;
    let noise = (1..1500).map(|n| heard("Rain Sounds", "Drizzle", n * 600).by(Player));
    me.send(&Vec::from_iter(noise)).await;
    assert_eq!(me.history().await, ["Ana/Tide@0"]);
}

#[tokio::test]
async fn splitting_a_duo_keeps_their_guest() {
    let me = Account::start().await;
    me.send(&[song("Ana & Bo feat. Cy", "Tide")]).await;
    me.correct(json!({"artist": "Ana & Bo"}), json!({"artists": ["Ana", "Bo"]})).await;
    assert_eq!(me.top("artists").await, ["Ana: 1", "Bo: 1", "Cy: 1"]);
}

#[tokio::test]
async fn a_misplaced_dry_run_or_a_day_for_a_time_is_refused_by_name() {
    let me = Account::start().await;
    let hide = json!({"hidden": true});
    for (body, cause) in [
        (json!({"match": {"artist": "Ana"}, "set": hide, "dry_run": true}), "dry_run"),
        (json!({"match": {"from": "2024-01-01"}, "set": hide}), "match.from: must be a time"),
    ] {
        let refusal = me.admin().post(&me.path("/corrections"), body).await.json(400);
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
    assert_eq!(me.corrections().await.len(), 0);
}
