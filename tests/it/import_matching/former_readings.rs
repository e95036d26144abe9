//! A file that an earlier release read differently adds nothing twice.

use super::{START, counts};
use crate::harness::*;

/// A log that stamps ends, of plays that follow one another without a pause.
fn log_of(tracks: &[(&str, i64)]) -> String {
    let mut end = START;
    let row = |&(title, seconds): &(&str, i64)| {
        end += seconds;
        format!("Ana\t\t{title}\t1\t{seconds}\tL\t{end}\n")
    };
    tracks.iter().map(row).collect()
}

/// Stores the plays as earlier releases did, with the ends for starts.
async fn store_as_formerly_read(app: &Fixture, log: &str) {
    // One row cannot show that it stamps an end.
    for row in log.lines() {
        assert_eq!(counts(&app.import(row, &[]).await), [1, 0]);
    }
}

#[tokio::test]
async fn the_samples_add_only_what_the_first_release_left_out() {
    let app = Fixture::start().await;
    // Release 4fa8da4 wrote this after importing the five files, with the same flags.
    app.import(sample_export("more/as_first_read.jsonl"), &[]).await;
    for (name, flags, expected) in [
        ("more/rockbox_4.scrobbler.log", &[][..], [0, 5]),
        ("more/youtube_languages.json", &[], [0, 6]),
        ("more/youtube_artist_channels.json", &[], [4, 1]),
        ("more/r_table.csv", &[], [0, 4]),
        ("lastfm_headerless.csv", &["--time-zone", "Europe/Berlin"], [0, 6]),
    ] {
        let before = app.database.count("spinslip.plays").await as u64;
        let dry_run = app.import(sample_export(name), &[flags, &["--dry-run"]].concat()).await;
        let report = app.import(sample_export(name), flags).await;
        assert_eq!([counts(&dry_run), counts(&report)], [expected; 2], "{name}");
        assert_eq!(app.database.count("spinslip.plays").await as u64, before + expected[0]);
    }
}

#[tokio::test]
async fn a_repeat_whose_start_is_its_neighbours_end_is_neither_lost_nor_doubled() {
    let tracks = [("Salt", 90), ("Tide", 200), ("Tide", 200), ("Tide", 200), ("Ports", 300)];
    for stored in [0, 2, 3, 5] {
        let app = Fixture::start().await;
        store_as_formerly_read(&app, &log_of(&tracks[..stored])).await;
        let stored = stored as u64;
        assert_eq!(counts(&app.import(log_of(&tracks), &[]).await), [5 - stored, stored]);
        assert_eq!(counts(&app.import(log_of(&tracks), &[]).await), [0, 5]);
        assert_eq!(app.phone.stored_plays().await.len(), 5);
    }
}

#[tokio::test]
async fn a_deleted_play_stays_away_and_a_joined_one_stays_joined() {
    let app = Fixture::start().await;
    let log = log_of(&[("Salt", 90), ("Tide", 200), ("Ports", 300)]);
    store_as_formerly_read(&app, &log).await;
    app.delete_play(&app.phone.stored_plays().await[0]).await;
    // Another service has Tide at its true start, and so under the id that the log now gives it.
    let other = format!("uts,artist,track\n{},Ana,Tide", START + 90);
    assert_eq!(app.import(other, &[]).await["matched"], 1);

    assert_eq!(counts(&app.import(log, &[]).await), [0, 3]);
    let listens = app.phone.get("/v1/listens").await.json(200);
    let listens = listens["listens"].as_array().unwrap().iter();
    let mut titles = Vec::from_iter(listens.map(|listen| listen["title"].as_str().unwrap()));
    titles.sort_unstable();
    assert_eq!(titles, ["Salt", "Tide"]);
}

#[tokio::test]
async fn a_play_that_was_placed_in_its_zone_is_no_former_reading_of_another() {
    let (app, folder) = (Fixture::start().await, scratch_dir());
    let paths = ["10:00", "09:00"].map(|time| {
        let path = folder.path().join(time);
        std::fs::write(&path, format!("Ana,Al,Tide,01 Mar 2024 {time}")).unwrap();
        path.to_str().unwrap().to_owned()
    });
    let import = ["import", "--json", "--time-zone", "Europe/Oslo", &paths[0], &paths[1]];
    for (flags, expected) in [(&["--dry-run"][..], [1, 0]), (&[], [1, 0]), (&[], [0, 1])] {
        let files = app.run(&[&import, flags].concat()).await.json()["files"].take();
        assert_eq!([counts(&files[0]), counts(&files[1])], [expected; 2]);
    }
    let plays = app.phone.stored_plays().await;
    let times = [&plays[0]["seen_at"], &plays[1]["seen_at"]];
    assert_eq!(times, ["2024-03-01T09:00:00Z", "2024-03-01T08:00:00Z"]);
}

#[tokio::test]
async fn a_log_read_as_starts_does_not_double_one_read_as_ends() {
    let app = Fixture::start().await;
    let ends = log_of(&[("Salt", 90), ("Tide", 200), ("Tide", 200), ("Ports", 300)]);
    assert_eq!(counts(&app.import(&ends, &[]).await), [4, 0]);
    // The player stamped starts before it was upgraded, and those rows are the most.
    let mut start = START - 10_000;
    let starts = String::from_iter([200, 200, 100, 300, 100, 300, 100].map(|seconds| {
        start += seconds;
        format!("Ana\t\tTide\t1\t{seconds}\tL\t{}\n", start - seconds)
    }));
    assert_eq!(counts(&app.import(starts.clone() + &ends, &[]).await), [7, 4]);
    assert_eq!(counts(&app.import(starts + &ends, &[]).await), [0, 11]);
    assert_eq!(counts(&app.import(ends.lines().last().unwrap(), &[]).await), [0, 1]);
    assert_eq!(app.phone.stored_plays().await.len(), 11);
}
