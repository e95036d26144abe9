//! Every way in keeps all that its format says of a play, and a bad detail never refuses one.

use serde_json::{Value, json};
use uuid::Uuid;

use crate::harness::*;

fn mbid(n: u128) -> String {
    Uuid::from_u128(n).to_string()
}

fn details() -> Value {
    json!({
        "album_artist": "Various Artists", "artists": ["Ana", "Bo"], "track_number": 3,
        "artist_mbids": [mbid(1), mbid(2)], "recording_mbid": mbid(3), "release_mbid": mbid(4),
        "release_group_mbid": mbid(5), "isrc": "XX0002600001",
    })
}

fn with_all(mut item: Value, fields: &Value) -> Value {
    item.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    item
}

/// The details of a stored play that are not null.
fn known(play: &Value) -> Value {
    let names = details();
    let fields = names.as_object().unwrap().keys().map(|name| (name, play.get(name).unwrap()));
    fields
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name, value.clone()))
        .collect()
}

fn tagged_listen() -> Value {
    let mut listen = listen("Tide", 0);
    listen["track_metadata"]["additional_info"] = json!({
        "release_artist_name": "Various Artists", "artist_names": ["Ana", "Bo"], "tracknumber": "3/12",
        "artist_mbids": [mbid(1), "", mbid(2)], "recording_mbid": mbid(3), "release_mbid": mbid(4),
        "release_group_mbid": mbid(5), "isrc": "XX0002600001",
    });
    listen
}

#[tokio::test]
async fn a_detail_of_the_wrong_type_or_size_is_left_out() {
    let app = Fixture::start().await;
    let bad = [
        json!({}),
        json!(true),
        json!([[]]),
        json!([1]),
        json!(-1),
        json!(2.5),
        json!(1e300),
        json!([]),
        json!("x".repeat(4097)),
        json!(["x".repeat(4097)]),
        json!(vec![mbid(1); 101]),
        json!(" \0"),
    ];
    let mut names = details();
    names.as_object_mut().unwrap().remove("isrc");
    let spoilt = bad.iter().enumerate().map(|(n, value)| {
        names
            .as_object()
            .unwrap()
            .keys()
            .fold(play(n), |play, name| with(play, name, value.clone()))
    });
    let receipt = app.phone.send_plays(&spoilt.collect::<Vec<_>>()).await;
    assert_eq!(receipt.summary(), "12 new, 0 dup");
    for stored in app.phone.stored_plays().await {
        assert_eq!(known(&stored), json!({}), "{}", stored["title"]);
    }
}

#[tokio::test]
async fn a_duplicate_fills_only_the_missing_details_and_never_a_deleted_plays() {
    let app = Fixture::start().await;
    let sparse = |n| with(play(n), "track_number", 9);
    let full = |n| with(with_all(play(n), &details()), "album", "Not a detail");
    app.phone.send_plays(&[sparse(1), sparse(2)]).await.json(200);
    app.delete_play(&play(2)).await;
    let receipt = app.phone.send_plays(&[full(1), full(2), sparse(3), full(3)]).await;
    assert_eq!(receipt.summary(), "1 new, 3 dup");

    let stored = app.phone.stored_plays().await;
    assert_eq!(stored.len(), 2);
    for play in stored {
        assert_eq!(
            (known(&play), &play["album"]),
            (with(details(), "track_number", 9), &Value::Null)
        );
    }
    let filled = "spinslip.plays WHERE deleted AND (details IS NOT NULL OR isrc IS NOT NULL)";
    assert_eq!(app.database.count(filled).await, 0);
}

#[tokio::test]
async fn a_listen_is_the_same_play_by_http_by_import_and_through_our_own_listenbrainz_export() {
    let app = Fixture::start().await;
    app.player.submit_listens("single", &[tagged_listen()]).await.json(200);
    let said = |mut plays: Vec<Value>| with(with(plays.remove(0), "sender", ""), "received_at", "");
    let by_http = said(app.phone.stored_plays().await);
    assert_eq!(known(&by_http), details());
    let cover = format!("https://coverartarchive.org/release/{}/front-250", mbid(4));
    assert_eq!(by_http["artwork_url"], cover);

    let ours = app.run(&["export", "--format", "listenbrainz"]).await.stdout;
    for (account, file) in [("theirs", tagged_listen().to_string()), ("ours", ours)] {
        let phone = app.server.new_account(account).await;
        app.import(file, &["--account", account]).await;
        assert_eq!(said(phone.stored_plays().await), by_http, "{account}");
    }
}

#[tokio::test]
async fn importing_again_enriches_a_play_or_else_its_listen() {
    let app = Fixture::start().await;
    app.import(listen("Tide", 0).to_string(), &[]).await;
    app.phone
        .send_plays(&[with(play_at(1, "Tide", 3_603_000), "duration_ms", 200_000)])
        .await
        .json(200);
    let later = with(tagged_listen(), "listened_at", 1_704_070_800);
    let report = app.import(format!("{}\n{later}\n", tagged_listen()), &[]).await;
    assert_eq!([&report["inserted"], &report["duplicates"]], [0, 2]);
    let stored: Vec<_> = app.phone.stored_plays().await.iter().map(known).collect();
    // Another sender's play stays as it came, and the listen has the details of both.
    assert_eq!(stored, [json!({}), details(), details()]);
    let listens = app.phone.get("/v1/listens").await.json(200);
    assert_eq!(
        (&listens["total"], &listens["listens"][0]["duration_ms"]),
        (&json!(2), &json!(200_000))
    );
}

#[tokio::test]
async fn a_lastfm_scrobble_keeps_its_album_artist_number_and_id() {
    let app = Fixture::start().await;
    let recording = mbid(3);
    let form = [
        ("method", "track.scrobble"),
        ("sk", &app.token),
        ("artist[0]", "Ana"),
        ("track[0]", "Tide"),
        ("timestamp[0]", "1704067200"),
        ("albumArtist[0]", "Bo"),
        ("trackNumber[0]", "3"),
        ("mbid[0]", &recording),
    ];
    app.server.visitor.post_form("/2.0/", &form).await;
    assert_eq!(
        known(&app.phone.stored_plays().await[0]),
        json!({"album_artist": "Bo", "track_number": 3, "recording_mbid": recording})
    );
}

#[tokio::test]
async fn each_importer_fills_what_its_format_offers() {
    let app = Fixture::start().await;
    let table = format!(
        "Artist;Title;Track;Album Artist;ISRC;MusicBrainz Album Id;artist_mbid;Time\nAna;Paper Harbour;7.0;Bo;XX1;{};{}, {};1704067200\n",
        mbid(4),
        mbid(1),
        mbid(2)
    );
    let mut page: Value = serde_json::from_slice(&sample_export("lastfm_api_page.json")).unwrap();
    page["recenttracks"]["track"][1]["image"] =
        json!([{"#text": "https://a.example/34s"}, {"#text": "https://a.example/300"}]);
    let mut files =
        vec![("table", table.into_bytes()), ("lastfm-json", page.to_string().into_bytes())];
    for (name, file) in [
        ("lastfm-csv", "lastfm_uts.csv"),
        ("listenbrainz", "listenbrainz_example_1735700000.zip"),
        ("maloja", "maloja_export_2024_10_06_12_00_00.json"),
        ("koito", "koito_export.json"),
        ("rockbox", "rockbox.scrobbler.log"),
    ] {
        files.push((name, sample_export(file)));
    }
    let mut found = serde_json::Map::new();
    for (account, file) in files {
        let phone = app.server.new_account(account).await;
        app.import(file, &["--account", account]).await;
        let plays = phone.stored_plays().await;
        let play = plays.iter().find(|play| play["title"] == "Paper Harbour").unwrap();
        found.insert(account.into(), with(known(play), "artwork_url", play["artwork_url"].clone()));
    }
    insta::assert_json_snapshot!(found);
}
