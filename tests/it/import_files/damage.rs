//! A file that cannot be read says what it seems to be, and what is missing or damaged.

use std::io::Write;

use zip::write::SimpleFileOptions;

use super::sample_text;
use crate::harness::*;

#[tokio::test]
async fn a_refusal_names_what_was_recognised_and_what_was_missing() {
    let app = Fixture::start().await;
    let without = |name: &str, word: &str| sample_text(name).replace(word, "other");
    let spotify = without("more/spotify_private.json", "ms_played");
    for (contents, expected) in [
        (&spotify[..], "looks like Spotify's extended history, but its rows lack \"ms_played\""),
        (&without("more/pano.jsonl", "timeMs"), "Pano Scrobbler's log, but its rows lack \"timeMs"),
        (
            &without("more/tidal_streaming.csv", "entry_date"),
            "looks like Tidal's history, but its header lacks \"entry_date\"",
        ),
        (&without("more/Library.xml", "Tracks"), "Music library is, but it has no Tracks"),
        (
            &without("more/spotify_extended_as_csv.csv", "track_name"),
            "lacks \"master_metadata_track",
        ),
        (&format!("Mine:\n{}", sample_text("more/pano.jsonl")), "text before its first bracket"),
        (&format!("Mine:\n{spotify}"), "text before its first bracket"),
        ("<?xml version=\"1.0\"?><rss/>", "it is XML, but not an iTunes or Music library"),
        (r#"[{"song": "T", "when": 1}]"#, "it is JSON whose rows have \"song\", \"when\""),
        ("{\n\"playlists\": []}", "it is JSON with \"playlists\", and no list of plays"),
        ("Artist;Song;When\nA;B;1", "no time column, only artist and title among \"Artist\", "),
        ("Band,Song,When\nA,B,1", "\"Band\", \"Song\", \"When\", and no artist or time column"),
        ("ts,ms_played,track,artist\n1,2,T,A", "Spotify's extended history, but its header lacks"),
        ("1365369342\tOne\tAna\tAl\n1365369000\tTwo\tAna", "this table has no header"),
        (
            &format!("2024-01-01 12:00,Ana,Tide,Al,{}", uuid::Uuid::max()),
            "this table has no header",
        ),
        (&format!("<plist>{}", "<array>".repeat(40)), "the XML is nested over 32 deep"),
    ] {
        app.try_import(contents, &[]).await.assert_error(expected);
    }
    let zip = zip_of(&[("0.json", spotify.as_bytes()), ("ReadMe.txt", b"Hello")]);
    app.try_import(zip, &[]).await.assert_error("0.json: this looks like Spotify's");
}

#[tokio::test]
async fn a_damaged_member_is_named_and_costs_only_itself() {
    let app = Fixture::start().await;
    let listens = |title: &str| {
        String::from_iter(
            (0..1000).map(|n| format!("{}\n", listen(&format!("{title} {n}"), n * 60))),
        )
    };
    let (first, second) = (listens("First"), listens("Second"));
    let whole = zip_of(&[("1.jsonl", first.as_bytes()), ("2.jsonl", second.as_bytes())]);
    let second_starts = whole.windows(7).position(|it| it == b"2.jsonl").unwrap();

    let cut = &whole[..second_starts + 100];
    app.try_import(cut, &[]).await.assert_error("cut short, in or after 2.jsonl");
    let nested = zip_of(&[("inner.zip", cut)]);
    app.try_import(nested, &[]).await.assert_error("inner.zip in the zip could not be read");

    // The damage is in the first member's own header, and then far into its contents.
    for place in [26, second_starts - 100] {
        let mut damaged = whole.clone();
        damaged[place] ^= 0x55;
        let finished = app.try_import(damaged, &[]).await;
        finished.assert_error("1.jsonl in the zip could not be read");
        assert_eq!(app.database.count("spinslip.plays").await, 1000);
        assert_eq!(app.database.count("spinslip.plays WHERE title ~ '^Second'").await, 1000);
    }
}

#[tokio::test]
async fn a_streamed_zip_that_is_cut_short_names_its_last_member() {
    let mut zip = zip::ZipWriter::new_stream(Vec::new());
    for name in ["1.jsonl", "2.jsonl"] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(listen("Tide", 0).to_string().as_bytes()).unwrap();
    }
    let whole = zip.finish().unwrap().into_inner();
    let cut = &whole[..whole.windows(7).position(|it| it == b"2.jsonl").unwrap() + 30];
    Fixture::start().await.try_import(cut, &[]).await.assert_error("in or after 2.jsonl");
}
