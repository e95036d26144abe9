//! A library's counts only rise, and an undo takes back no count but its own.

use serde_json::{Value, json};

use crate::harness::*;

/// Track `n` has the id of `stat(n)`, and these further properties.
fn library(tracks: &[(i64, &str)]) -> String {
    let tracks = String::from_iter(tracks.iter().enumerate().map(|(n, (count, more))| {
        format!(
            "<key>{n}</key><dict><key>Persistent ID</key><string>i.{n}</string>{more}\
             <key>Name</key><string>Salt & Tide</string><key>Play Count</key><integer>{count}</integer></dict>\n"
        )
    }));
    format!("<plist><dict><key>Tracks</key><dict>\n{tracks}</dict></dict></plist>")
}

async fn import_counts(app: &Fixture, counts: &[i64]) -> Value {
    app.import(library(&Vec::from_iter(counts.iter().map(|count| (*count, "")))), &[]).await
}

async fn counts(app: &Fixture) -> Vec<i64> {
    let mut stats = app.phone.all("song_stats", 100).await;
    stats.sort_by_key(|stat| stat["track_id"].to_string());
    stats.iter().map(|stat| stat["play_count"].as_i64().unwrap()).collect()
}

#[tokio::test]
async fn two_libraries_can_be_imported_and_undone_in_any_order() {
    let (app, libraries) = (Fixture::start().await, [&[41, 7, 9][..], &[50, 7, 2, 1]]);
    for (first, undone) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let mut reports = [Value::Null, Value::Null];
        for index in [first, 1 - first] {
            reports[index] = import_counts(&app, libraries[index]).await;
        }
        assert_eq!(counts(&app).await, [50, 7, 9, 1]);
        let answer = app.undo(&reports[undone]).await;
        assert_eq!(answer.get("removed_song_stats"), [None, Some(&json!(1))][undone]);
        assert_eq!(counts(&app).await, libraries[1 - undone]);
        app.undo(&reports[1 - undone]).await;
        assert_eq!(app.database.count("spinslip.song_stats").await, 0);
    }
}

#[tokio::test]
async fn a_phones_count_outlasts_an_import() {
    let app = Fixture::start().await;
    let send = async |n, count: i64| {
        app.phone
            .ingest(json!({"song_stats": [with(stat(n), "play_count", count)]}))
            .await
            .json(200)
    };
    send(0, 10).await;
    send(1, 99).await;
    let report = import_counts(&app, &[41, 41, 41, 41]).await;
    assert_eq!(counts(&app).await, [41, 99, 41, 41]);
    send(2, 5).await;
    assert_eq!(import_counts(&app, &[41, 41, 41, 41]).await["import_id"], Value::Null);
    assert_eq!(counts(&app).await, [41, 99, 5, 41]);

    let undone = app.run(&["import", "--undo", &report["import_id"].to_string()]).await;
    assert_eq!(undone.success().trim(), "Removed 0 plays and 1 song stat.");
    assert_eq!(counts(&app).await, [10, 99, 5]);
}

#[tokio::test]
async fn only_music_is_counted_however_much_comes_before_it() {
    let app = Fixture::start().await;
    let tracks = library(&[
        (1, "<key>Podcast</key><true/>"),
        (2, "<key>Movie</key><true/>"),
        (3, "<key>TV Show</key><true/>"),
        (4, "<key>Kind</key><string>AAC audio book file</string>"),
        (5, "<key>Podcast</key><false/><key>Explicit</key><true/>"),
    ]);
    let items = "<dict><key>Track ID</key><integer>1</integer></dict>".repeat(30_000);
    let playlists = format!("<key>Playlists</key><array>{items}</array><key>Tracks");
    let report = app.try_import(tracks.replace("<key>Tracks", &playlists), &[]).await;
    assert!(report.success().contains("  5 read, 4 skipped; 1 song stat\n       4 not_music"));
    let stats = app.phone.all("song_stats", 100).await;
    assert_eq!([&stats[0]["title"], &stats[0]["play_count"]], [&json!("Salt & Tide"), &json!(5)]);
}

#[tokio::test]
async fn a_cut_is_told_from_damage() {
    let (app, whole) = (Fixture::start().await, library(&[(1, ""), (2, "")]));
    let title = whole.rfind("Tide").unwrap();
    let mut latin = whole.clone().into_bytes();
    latin[title] = 0xe9;
    for (contents, expected) in [
        (&whole.as_bytes()[..title + 7], "the XML is cut short; what came before"),
        (&latin, "the XML is not UTF-8 near line 3; what came before"),
        (whole.replace("Tide<", "Tide</b><").as_bytes(), "the XML is damaged near line 2; what"),
        (b"bplist00\xd1\x01\x02", "binary property list; in iTunes or Music, choose"),
    ] {
        app.try_import(contents, &[]).await.assert_error(expected);
    }
}
