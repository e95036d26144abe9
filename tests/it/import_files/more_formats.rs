//! Smaller services' exports, and the known ones as people really have them.

use serde_json::{Map, Value, json};

use super::{plays_of, sample_text};
use crate::harness::*;

/// Some fields of each stored play, oldest first.
async fn stored(app: &Fixture, fields: &[&str]) -> Vec<Value> {
    let plays = app.phone.stored_plays().await;
    plays.iter().rev().map(|play| fields.iter().map(|it| play[it].clone()).collect()).collect()
}

async fn song_stats(app: &Fixture) -> Vec<Value> {
    let export = app.run(&["export"]).await.stdout;
    let records = export.lines().map(|line| serde_json::from_str::<Map<_, _>>(line).unwrap());
    let mut stats: Vec<Value> = records
        .filter_map(|mut record| (record.remove("type")? == "song_stat").then(|| record.into()))
        .collect();
    stats.sort_by_key(|stat| stat["track_id"].to_string());
    stats
}

#[tokio::test]
async fn every_sample_gives_exactly_its_plays_and_counts_and_none_twice() {
    let app = Fixture::start().await;
    let samples: Map<_, _> = serde_json::from_slice(&sample_export("more/expected.json")).unwrap();
    assert_eq!(samples.len(), 13);
    for (name, expected) in samples {
        let file = sample_export(&format!("more/{name}"));
        let report = app.import(&file, &[]).await;
        assert_eq!(
            ["format", "read", "inserted", "skipped_why"].map(|it| &report[it]),
            ["format", "rows", "plays", "skipped_why"].map(|it| &expected[it]),
            "{name}"
        );
        assert_eq!(app.import(&file, &[]).await["import_id"], Value::Null, "{name}");
        let plays = expected["all"].as_array().unwrap().iter();
        let plays = plays.map(|it| json!([it["time"], it["artist"], it["title"], it["album"]]));
        assert_eq!(
            stored(&app, &["seen_at", "artist", "title", "album"]).await,
            Vec::from_iter(plays),
            "{name}"
        );
        let stats = expected["song_stats"].as_array().cloned().unwrap_or_default();
        assert_eq!(song_stats(&app).await, stats, "{name}");
        assert_eq!(app.database.count("spinslip.plays WHERE plays::text ~ '192.0.2'").await, 0);
        app.undo(&report).await;
    }
}

#[tokio::test]
async fn two_libraries_are_two_imports_and_a_cut_one_keeps_its_first_tracks() {
    let (app, library) = (Fixture::start().await, sample_text("more/Library.xml"));
    let cut = app.try_import(&library[..library.find("<key>205").unwrap()], &[]).await;
    cut.assert_error("the XML is cut short");
    assert_eq!(song_stats(&app).await.len(), 2);

    let whole = app.import(library, &[]).await;
    assert_eq!(whole["skipped_examples"], json!({"never_played": [{"line": 36}]}));
    assert_eq!(song_stats(&app).await.len(), 5);
    app.undo(&whole).await;
    assert_eq!(song_stats(&app).await.len(), 2);
}

#[tokio::test]
async fn private_sessions_are_left_out_unless_asked_for() {
    let app = Fixture::start().await;
    let table = "ts,ms_played,master_metadata_track_name,master_metadata_album_artist_name,incognito_mode\n\
        2024-01-01T01:00:00Z,60000,Open,Ana,False\n\
        2024-01-01T02:00:00Z,60000,Open,Ana,FALSCH\n\
        2024-01-01T03:00:00Z,60000,Secret,Ana,True\n\
        2024-01-01T04:00:00Z,60000,Secret,Ana,WAHR";
    for file in [table, &sample_text("more/spotify_private.json")] {
        let report = app.import(file, &[]).await;
        assert_eq!([&report["inserted"], &report["skipped_why"]["private"]], [2, 2]);
        assert!(report["warnings"].to_string().contains("--include-private"), "{report}");
        let asked = app.import(file, &["--include-private"]).await;
        assert_eq!([&asked["inserted"], &asked["duplicates"], &asked["skipped"]], [2, 2, 0]);
    }
}

#[tokio::test]
async fn a_youtube_title_loses_one_wording_in_the_files_own_language() {
    let app = Fixture::start().await;
    for (sentences, titles) in [
        (["Tide\u{a0}angesehen", "Watched Pots angesehen"], ["Tide", "Watched Pots"]),
        (["Watched Has visto Tide", "Watched Nie angesehen"], ["Has visto Tide", "Nie angesehen"]),
    ] {
        let rows = sentences.iter().zip(1..).map(|(title, day)| {
            json!({"header": "YouTube Music", "title": title, "subtitles": [{"name": "Ana - Topic"}], "time": format!("2024-01-0{day}T00:00:00Z")})
        });
        let plays = plays_of(&app, Value::from_iter(rows).to_string(), &[]).await;
        assert_eq!([&plays[0]["title"], &plays[1]["title"]], titles);
    }
}

#[tokio::test]
async fn a_bare_na_is_a_name_where_r_did_not_write_the_table() {
    let app = Fixture::start().await;
    app.import("Ana,NA,NA,01 Mar 2024 00:03", &[]).await;
    let report = app
        .import("\"artist\",\"album\",\"title\",\"date\"\n\"Bo\",NA,\"NA\",02 Mar 2024 00:03", &[])
        .await;
    assert_eq!(stored(&app, &["title", "album"]).await, [json!(["NA", "NA"]), json!(["NA", null])]);
    assert!(report["warnings"].to_string().contains("a name that is NA needs quotes"), "{report}");
}

#[tokio::test]
async fn milliseconds_in_a_field_for_seconds_are_noticed() {
    let app = Fixture::start().await;
    for file in [
        "timestamp,artist,track,duration_ms\n1700000000750,A,T,215000".to_owned(),
        "#TZ/UTC\nA\t\tT\t1\t215000\tL\t1700000000750".to_owned(),
        json!({"scrobbles": [{"time": 1_700_000_000_750_i64, "track": {"artists": ["A"], "title": "T", "length": 215_000}}]}).to_string(),
        json!({"listened_at": 1_700_000_000_750_i64, "track_metadata": {"artist_name": "A", "track_name": "T", "additional_info": {"duration": 215_000}}}).to_string(),
    ] {
        let report = app.import(&file, &[]).await;
        let expected = [json!(["2023-11-14T22:13:20Z", 215_000])];
        assert_eq!(stored(&app, &["seen_at", "duration_ms"]).await, expected, "{file}");
        app.undo(&report).await;
    }
}

#[tokio::test]
async fn lastfms_headerless_table_may_have_an_extra_column() {
    let (app, table) = (Fixture::start().await, sample_text("lastfm_headerless.csv"));
    let clean = plays_of(&app, &table, &[]).await;
    let rows = || table.lines().enumerate();
    for wider in [
        String::from_iter(rows().map(|(_, row)| format!("{row},loved\n"))),
        String::from_iter(rows().map(|(number, row)| format!("{row},{}\n", ["", "1"][number % 2]))),
        String::from_iter(rows().map(|(number, row)| format!("{number},{row}\n"))),
    ] {
        assert_eq!(plays_of(&app, &wider, &[]).await, clean, "{wider}");
    }
    let shifted = "Ana,Ports,Tide,01 Mar 2024 00:03\nAna,Ports,Low, Tide,01 Mar 2024 00:09";
    assert_eq!(app.import(shifted, &[]).await["skipped_why"], json!({"malformed": 1}));
}

#[tokio::test]
async fn a_bad_first_row_of_lastexports_is_no_header() {
    let file = sample_text("more/lastexport.tsv").replacen("1365369342", "n/a", 1);
    assert_eq!(Fixture::start().await.import(file, &[]).await["inserted"], 4);
}

#[tokio::test]
async fn a_youtube_sentence_that_fits_no_wording_is_a_play_only_in_an_unknown_language() {
    let app = Fixture::start().await;
    for (sentences, plays) in [
        (&["Tide mit „Mag ich“ bewertet", "Tide angesehen", "Salt angesehen"][..], 2),
        (&["Has visto Tide", "Te ha gustado Tide"], 1),
        (&["Saved Tide", "Watched Tide"], 1),
        (&["Watched Pots bekeken", "Tide bekeken", "Salt bekeken"], 3),
    ] {
        let rows = sentences.iter().zip(1..).map(|(title, day)| {
            json!({"header": "YouTube Music", "title": title, "subtitles": [{"name": "Ana - Topic"}], "time": format!("2024-01-0{day}T00:00:00Z")})
        });
        let report = app.import(Value::from_iter(rows).to_string(), &["--dry-run"]).await;
        assert_eq!(report["inserted"], plays, "{sentences:?}");
        let other_events = report["skipped_why"]["other_event"].as_u64().unwrap_or(0);
        assert_eq!(other_events as usize, sentences.len() - plays);
    }
}
