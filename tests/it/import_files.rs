//! Each export gives the plays that it holds, and an import says truly what became of the rest.

mod damage;
mod libraries;
mod more_formats;
mod saved_again;
mod time_zones;

use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::harness::*;

fn named(play: &Value) -> Value {
    json!({"time": play["seen_at"], "artist": play["artist"], "title": play["title"]})
}

/// Imports, and undoes it again. Returns the plays that it gave, oldest first.
async fn plays_of(app: &Fixture, contents: impl AsRef<[u8]>, flags: &[&str]) -> Vec<Value> {
    let report = app.import(contents, flags).await;
    let plays = app.phone.stored_plays().await.iter().rev().map(named).collect();
    app.undo(&report).await;
    plays
}

fn sample_text(name: &str) -> String {
    String::from_utf8(sample_export(name)).unwrap()
}

#[tokio::test]
async fn every_sample_gives_its_expected_plays_and_none_when_imported_again() {
    let app = Fixture::start().await;
    let samples: serde_json::Map<_, _> =
        serde_json::from_slice(&sample_export("expected.json")).unwrap();
    assert_eq!(samples.len(), 16);
    for (name, expected) in samples {
        let dry_run = app.import(sample_export(&name), &["--dry-run"]).await;
        assert_eq!(
            app.database.count("spinslip.plays").await
                + app.database.count("spinslip.imports").await,
            0
        );

        let report = app.import(sample_export(&name), &[]).await;
        assert_eq!(
            with(report.clone(), "file", ""),
            with(with(dry_run, "file", ""), "import_id", report["import_id"].clone())
        );
        for (ours, theirs) in [
            ("format", "format"),
            ("read", "rows"),
            ("inserted", "plays"),
            ("skipped", "skipped"),
            ("skipped_why", "skipped_why"),
        ] {
            assert_eq!(report[ours], expected[theirs], "{name}: {ours}");
        }
        let stored = app.phone.stored_plays().await;
        for (play, end) in [(stored.last().unwrap(), "first"), (&stored[0], "last")] {
            assert_eq!(
                named(play),
                named(&with(expected[end].clone(), "seen_at", expected[end]["time"].clone())),
                "{name}"
            );
        }

        let again = app.import(sample_export(&name), &[]).await;
        assert_eq!(
            [&again["inserted"], &again["duplicates"], &again["import_id"]],
            [&json!(0), &expected["plays"], &Value::Null]
        );
        assert_eq!(app.undo(&report).await["removed"], expected["plays"]);
    }
}

#[tokio::test]
async fn a_file_that_has_been_through_a_spreadsheet_gives_the_same_plays() {
    let app = Fixture::start().await;
    for name in
        ["lastfm_uts.csv", "lastfm_headerless.csv", "Apple Music - Play History Daily Tracks.csv"]
    {
        let clean = plays_of(&app, sample_export(name), &[]).await;
        let original = sample_export(name);
        let mut resaved = csv::WriterBuilder::new()
            .delimiter(b';')
            .flexible(true)
            .terminator(csv::Terminator::CRLF)
            .from_writer(vec![]);
        for (index, row) in csv::ReaderBuilder::new()
            .has_headers(false)
            .from_reader(&original[..])
            .records()
            .enumerate()
        {
            let is_header = index == 0 && !name.contains("headerless");
            let respelt =
                |cell: &str| match chrono::NaiveDateTime::parse_from_str(cell, "%d %b %Y %H:%M") {
                    Ok(time) => time.format("%-m/%-d/%Y %-I:%M %p").to_string(),
                    Err(_) if is_header => format!(" {} ", cell.to_uppercase()),
                    Err(_) => cell.to_owned(),
                };
            resaved.write_record(row.unwrap().iter().map(respelt).chain([String::new()])).unwrap();
            resaved.write_record(["", "", ""]).unwrap();
        }
        let resaved = format!(
            "\u{feff}My plays;;;\r\n\r\n{}",
            String::from_utf8(resaved.into_inner().unwrap()).unwrap()
        );
        assert_eq!(plays_of(&app, &resaved, &[]).await, clean, "{name}");
        let utf16: Vec<u8> = resaved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(plays_of(&app, utf16, &[]).await, clean, "{name}");
    }
}

#[tokio::test]
async fn day_and_month_are_never_guessed() {
    let app = Fixture::start().await;
    let doubtful = "Artist,Title,Time\nA,One,03/04/2024 10:00\n";
    app.try_import(doubtful, &[])
        .await
        .assert_error("\"03/04/2024 10:00\" could have its day or its month first");
    assert_eq!(
        plays_of(&app, doubtful, &["--date-order", "mdy"]).await[0]["time"],
        "2024-03-04T10:00:00Z"
    );

    let settled = format!("{doubtful}A,Two,13/04/2024 10:00\n");
    assert_eq!(plays_of(&app, &settled, &[]).await[0]["time"], "2024-04-03T10:00:00Z");
    app.try_import(settled + "A,Three,04/14/2024 10:00\n", &[])
        .await
        .assert_error("has its day first");
}

#[tokio::test]
async fn the_time_zone_moves_only_local_times() {
    let app = Fixture::start().await;
    let first_time = async |contents: &str| {
        plays_of(&app, contents, &["--time-zone", "Europe/Berlin"]).await[0]["time"].take()
    };
    let log = sample_text("rockbox.scrobbler.log");
    assert_eq!(first_time(&log).await, "2024-07-01T16:00:00Z");
    assert_eq!(first_time(&log.replace("#TZ/UNKNOWN", "#TZ/UTC")).await, "2024-07-01T18:00:00Z");
    assert_eq!(
        first_time("date,time,track,title,artist\n2024-01-05,12:00,7,One,A").await,
        "2024-01-05T11:00:00Z"
    );
    assert_eq!(
        first_time("artist,title,time\nA,One,2024-01-05T12:00:00Z").await,
        "2024-01-05T12:00:00Z"
    );
}

#[tokio::test]
async fn a_bad_row_is_counted_with_its_line_and_stops_nothing() {
    let app = Fixture::start().await;
    let table = b"artist,title,time\r\n\r\nA,\"Two\nlines\",1700000000\r\n\r\nBj\xf6rk,J,1700000001\r\nA,B,soon\r\nA,B,C,1700000002\r\nA,B,1700000003";
    let report = app.import(table, &[]).await;
    assert_eq!(
        report["skipped_examples"],
        json!({"not_utf8": [{"line": 6}], "bad_time": [{"line": 7}], "malformed": [{"line": 8}]})
    );
    assert_eq!(report["inserted"], 2);

    let lines = format!("{{oops\n{}\n\n7\n{}\n", listen("One", 0), listen("Two", 60));
    let printed = app.try_import(lines, &[]).await;
    assert!(printed.success().contains("4 read, 2 new, 0 duplicate, 2 skipped"), "{printed:?}");
    assert!(printed.success().contains("2 malformed: not a row of this format (line 1, line 4)"));

    let document = format!("[\n{:#},\n{:#}\n]", listen("Three", 120), listen("", 180));
    assert_eq!(
        app.import(document, &[]).await["skipped_examples"],
        json!({"no_name": [{"line": 9}]})
    );
}

#[tokio::test]
async fn a_services_zip_gives_its_history_once_and_nothing_else() {
    let app = Fixture::start().await;
    let daily = "Date Played,Hours,Play Count,Track Description\n20240501,20,1,The Velmor Kites - Paper Harbour\n20240501,20,1,Tessel-9 - Blip";
    let inner = zip_of(&[
        ("Activity/Daily Tracks.csv", daily.as_bytes()),
        ("Activity/Play Activity.csv", &sample_export("Apple Music Play Activity (no artist).csv")),
        ("Activity/Devices.csv", b"Kind,Model,Owner,Added\nPhone,X,Me,2024-01-01 10:00"),
        ("Activity/Library.csv", b"Artist,Title,Date\nA,Added,2024-01-01 10:00"),
    ]);
    let outer = zip_of(&[
        ("ReadMe.pdf", b"%PDF-1.4\xff"),
        ("Profile.json", b"{\"name\": \"x\"}"),
        ("Media.zip", &inner),
    ]);
    let reports = app.try_import(outer, &["--json"]).await.json()["files"].take();
    let outline: Vec<_> = reports
        .as_array()
        .unwrap()
        .iter()
        .map(|file| json!([file["format"], file["inserted"], file["matched"]]))
        .collect();
    assert_eq!(
        outline,
        [json!(["apple_play_activity", 2, 0]), json!(["apple_daily_tracks", 1, 1])]
    );

    let notes = reports[0]["warnings"].to_string();
    assert!(notes.contains("such as Activity/Library.csv, were left out"), "{notes}");
    assert!(notes.contains("found in ReadMe.pdf, Profile.json, Activity/Devices.csv"), "{notes}");

    let spotify = zip_of(&[
        ("a/0.json", &sample_export("endsong_0.json")),
        ("a/1.json", &sample_export("Streaming_History_Audio_2023-2024_0.json")),
    ]);
    assert_eq!(app.import(spotify, &[]).await["inserted"], 8);
    assert_eq!(app.database.count("spinslip.plays WHERE plays::text LIKE '%192.0.2.1%'").await, 0);
}

#[tokio::test]
async fn a_file_that_cannot_be_used_says_why_and_fails() {
    let app = Fixture::start().await;
    let nested = (0..4).fold(b"x".to_vec(), |inner, _| zip_of(&[("inner.zip", &inner)]));
    let mut boasting = zip_of(&[("a", b"x"), ("b", b"x")]);
    for at in (0..boasting.len())
        .filter(|at| boasting[*at..].starts_with(b"PK\x01\x02"))
        .collect::<Vec<_>>()
    {
        boasting[at + 24..at + 28].copy_from_slice(&0xF000_0000u32.to_le_bytes());
    }
    for (contents, expected) in [
        (b"".to_vec(), "empty"),
        (b"name,age\nA,1".to_vec(), "not a listening history"),
        (br#"[{"name": "x"}]"#.to_vec(), "not a listening history"),
        (b"[]".to_vec(), "this JSON is empty"),
        (b"artist,title,time\n".to_vec(), "holds no plays: it has no rows"),
        (b"artist,title,time\nA,B,2024-01-01".to_vec(), "every row was skipped, most as no_time"),
        (b"My plays\nArtist;Song;When\nA;B;1700000000".to_vec(), "its header has no time column"),
        (zip_of(&[("a.csv", b"title,time")]), "a.csv: its header has no artist column"),
        (b"\x1f\x8b\x08\0".to_vec(), "the .gz is damaged or cut short"),
        (gzipped(&[&[0; 257][..], b"ustar"].concat()), "this is a .tar or .tgz"),
        (gzipped(&gzipped(b"artist,title,time")), "a .gz inside another"),
        (b"\xd0\xcf\x11\xe0".to_vec(), "spreadsheet"),
        (b"<html><body>Watched".to_vec(), "set the history's format to JSON"),
        (zip_of(&[("Takeout/watch-history.html", b"<html>")]), "set the history's format to JSON"),
        (zip_of(&[("xl/workbook.xml", b"<x/>")]), "spreadsheet"),
        (
            sample_export("listenbrainz_example_1735700000.zip")[..900].to_vec(),
            "damaged or cut short",
        ),
        (nested, "nested more than 3 deep"),
        (boasting, "unpacks to over 4 GiB"),
        (vec![b'['; 17 << 20], "a row is over 8 MiB"),
        (br#"{"spinslip_export": 5}"#.to_vec(), "a newer spinslip"),
    ] {
        app.try_import(contents, &[]).await.assert_error(expected);
    }
    assert_eq!(app.database.count("spinslip.plays").await, 0);

    let whole = sample_export("example_lb-2024-10-06.json");
    let cut = app.try_import(&whole[..whole.len() - 60], &[]).await;
    cut.assert_error("the JSON is cut short");
    assert!(cut.stdout.contains("6 new"), "{cut:?}");
}

fn gzipped(contents: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, contents).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn a_gzipped_file_is_the_same_import_as_the_plain_one() {
    let (app, plain) = (Fixture::start().await, sample_export("lastfm_uts.csv"));
    assert_eq!(app.import(gzipped(&plain), &[]).await["inserted"], 6);
    assert_eq!(app.import(plain, &[]).await["import_id"], Value::Null);
}

#[tokio::test]
async fn standard_input_may_be_a_pipe_a_socket_or_a_file() {
    let app = Fixture::start().await;
    let history = |title| format!("artist,title,time\nThe Harbour,{title},2024-01-01 10:00\n");
    let (pipe, mut into_pipe) = std::io::pipe().unwrap();
    let (socket, mut into_socket) = UnixStream::pair().unwrap();
    let mut file = tempfile::tempfile().unwrap();
    into_pipe.write_all(history("Piped").as_bytes()).unwrap();
    into_socket.write_all(history("Sent").as_bytes()).unwrap();
    file.write_all(history("Saved").as_bytes()).unwrap();
    drop((into_pipe, into_socket));

    for input in [OwnedFd::from(pipe), socket.into(), file.into()] {
        let mut import = spinslip(&["import", "-"]);
        import.env("DATABASE_URL", app.database.url.as_str()).stdin(input);
        Process::run(&mut import).await.success();
    }
    let titles = app.database.column("SELECT title FROM spinslip.plays ORDER BY 1").await;
    assert_eq!(titles, ["Piped", "Saved", "Sent"]);
}
