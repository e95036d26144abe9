//! The same listening from two services is one history, and true repeats stay.

mod dry_run;
mod former_readings;

use serde_json::{Value, json};

use crate::harness::*;

const START: i64 = 1_704_067_200;

/// A 200-second track, stamped at its end as Spotify does.
fn spotify(starts: &[i64]) -> String {
    let row = |start: &i64| {
        let end = chrono::DateTime::from_timestamp(START + start + 200, 0).unwrap();
        json!({"ts": end, "ms_played": 200_000, "master_metadata_track_name": "Low, \"Tide\"", "master_metadata_album_artist_name": "Åsa"})
    };
    starts.iter().map(row).collect::<Value>().to_string()
}

/// The same track with no length, and as Last.fm's exporter spells it.
fn lastfm(times: &[i64]) -> String {
    times.iter().fold("uts,artist,track\n".to_owned(), |file, time| {
        format!("{file}{},ÅSA,low tide\n", START + time)
    })
}

fn counts(report: &Value) -> [u64; 2] {
    ["inserted", "duplicates"].map(|count| report[count].as_u64().unwrap())
}

#[tokio::test]
async fn starts_and_ends_of_repeats_pair_up_in_either_order() {
    let app = Fixture::start().await;
    let files = [spotify(&[0, 200, 400, 5000]), lastfm(&[200, 400, 600, 5201])];
    for (first, second) in [(&files[0], &files[1]), (&files[1], &files[0])] {
        let (first_report, second_report) =
            (app.import(first, &[]).await, app.import(second, &[]).await);
        assert_eq!([counts(&first_report), counts(&second_report)], [[4, 0], [1, 3]]);
        for again in [first, second] {
            assert_eq!(counts(&app.import(again, &[]).await), [0, 4]);
        }
        app.undo(&second_report).await;
        app.undo(&first_report).await;
    }
}

#[tokio::test]
async fn one_stored_play_stands_for_one_repeat_even_across_files() {
    let app = Fixture::start().await;
    app.import(lastfm(&[190]), &[]).await;
    assert_eq!(counts(&app.import(spotify(&[0]), &[]).await), [0, 1]);
    assert_eq!(counts(&app.import(spotify(&[200]), &[]).await), [1, 0]);
    assert_eq!(counts(&app.import(spotify(&[0, 200, 400]), &[]).await), [1, 2]);
}

#[tokio::test]
async fn a_phones_play_is_matched_and_stays_deleted_once_deleted() {
    let app = Fixture::start().await;
    let heard = with(play_at(1, "Low, \"Tide\"", 90_500), "artist", "Åsa");
    app.phone.send_plays(std::slice::from_ref(&heard)).await.json(200);
    assert_eq!(app.import(spotify(&[0]), &[]).await["matched"], 1);
    app.delete_play(&heard).await;
    assert_eq!(counts(&app.import(spotify(&[0]), &[]).await), [0, 1]);
}

#[tokio::test]
async fn a_services_coarser_export_adds_nothing_to_its_finer_one() {
    let app = Fixture::start().await;
    app.import(sample_export("lastfm_uts.csv"), &[]).await;
    for other in ["lastfm_headerless.csv", "lastfm_pages.json"] {
        assert_eq!(counts(&app.import(sample_export(other), &[]).await), [0, 6], "{other}");
    }
}
