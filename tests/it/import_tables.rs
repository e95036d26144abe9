//! Tables that people have typed or saved again are read as they were meant, or refused.

use serde_json::{Value, json};

use crate::harness::*;

/// One field of each stored play, oldest first.
async fn stored(app: &Fixture, field: &str) -> Value {
    app.phone.stored_plays().await.iter().rev().map(|play| play[field].clone()).collect()
}

#[tokio::test]
async fn a_quote_left_open_costs_only_its_own_row() {
    let app = Fixture::start().await;
    let table = "artist,title,time\r\n\
        A,\"Open,1700000000\n\
        A,One,1700000001\r\
        A,\"Two\r\n\"\"lines\"\"\",1700000002\r\n\
        A,12\" Mix,1700000003\n\
        A,\"Open to the end,1700000004\n\
        A,Last,1700000005";
    let report = app.import(table, &[]).await;
    assert_eq!(report["skipped_examples"], json!({"malformed": [{"line": 2}, {"line": 7}]}));
    assert_eq!(stored(&app, "title").await, json!(["One", "Two\n\"lines\"", "12\" Mix", "Last"]));
}

#[tokio::test]
async fn four_columns_are_not_silently_taken_for_lastfms() {
    let app = Fixture::start().await;
    let row = "A;Title;Album;21.03.2024 14:05";
    app.try_import(format!("Künstler;Titel;Album;Zeit\n{row}"), &[])
        .await
        .assert_error("needs a header with columns named artist, title and time");
    let notes = app.import(row, &[]).await["warnings"].to_string();
    assert!(notes.contains("read as Last.fm's: artist, album, title"), "{notes}");
}

#[tokio::test]
async fn a_rockbox_log_loses_only_the_quotes_that_a_spreadsheet_gave_it() {
    let app = Fixture::start().await;
    for (log, title) in [
        ("A\t\t\"Heroes\"\t1\t200\tL\t1700000000", "\"Heroes\""),
        ("A\t\t\"\"\"Heroes\"\"\"\t1\t200\tL\t1700000000", "\"Heroes\""),
        ("#AUDIOSCROBBLER/1.1\t\t\nA\t\t\"Low, Tide\"\t1\t200\tL\t1700000000", "Low, Tide"),
        ("\"A\"\t\"\"\t\"Tide\"\t\"1\"\t\"200\"\t\"L\"\t\"1700000000\"", "Tide"),
    ] {
        let report = app.import(log, &[]).await;
        assert_eq!(stored(&app, "title").await, json!([title]), "{log}");
        app.undo(&report).await;
    }
}

#[tokio::test]
async fn a_column_that_says_utc_wins_and_is_not_moved() {
    let app = Fixture::start().await;
    let table = "artist,title,Timestamp,Time (UTC)\n\
        A,Both,2024-01-05 13:00,2024-01-05 12:00\n\
        A,Local,2024-01-06 13:00,";
    app.import(table, &["--time-zone", "Europe/Berlin"]).await;
    assert_eq!(
        stored(&app, "seen_at").await,
        json!(["2024-01-05T12:00:00Z", "2024-01-06T12:00:00Z"])
    );
}

#[tokio::test]
async fn a_play_in_the_future_has_a_bad_time() {
    let app = Fixture::start().await;
    let report = app.import("artist,title,time\nA,B,2424-01-05 13:00\nA,B,1700000000", &[]).await;
    assert_eq!(report["skipped_examples"], json!({"bad_time": [{"line": 2}]}));
}

#[tokio::test]
async fn an_apostrophe_of_a_titles_own_survives_the_csv_export() {
    let app = Fixture::start().await;
    let listens = json!([listen("'=1", 0), listen("=1", 600), listen("'Til Dawn", 1200)]);
    let report = app.import(listens.to_string(), &[]).await;
    let table = app.run(&["export", "--format", "csv"]).await.stdout;
    app.undo(&report).await;
    app.import(table, &[]).await;
    assert_eq!(stored(&app, "title").await, json!(["'=1", "=1", "'Til Dawn"]));
}
