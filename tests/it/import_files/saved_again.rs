//! A service's table as a spreadsheet, pandas or R has saved it again, or as a download left it.

use serde_json::{Value, json};

use crate::harness::*;

const SPOTIFY: &str = "ts,ms_played,master_metadata_track_name,master_metadata_album_artist_name,\
    master_metadata_album_album_name,episode_name,offline,offline_timestamp,incognito_mode\n";

/// The report, and each play as `time artist|album|title`, oldest first. The import is undone.
async fn read(app: &Fixture, contents: impl AsRef<[u8]>) -> (Value, Vec<String>) {
    let finished = app.try_import(contents, &["--json"]).await;
    let report = serde_json::from_str::<Value>(&finished.stdout).unwrap()["files"][0].take();
    let describe = |play: &Value| {
        let [time, artist, album, title] =
            ["seen_at", "artist", "album", "title"].map(|it| play[it].as_str().unwrap_or_default());
        format!("{} {artist}|{album}|{title}", &time[5..19])
    };
    let plays = app.phone.stored_plays().await.iter().rev().map(describe).collect();
    if !report["import_id"].is_null() {
        app.undo(&report).await;
    }
    (report, plays)
}

#[track_caller]
fn assert_notes(report: &Value, expected: &str) {
    let mut notes = report["warnings"].as_array().unwrap().iter();
    assert!(notes.any(|note| note.as_str().unwrap().contains(expected)), "{report}");
}

#[tokio::test]
async fn a_rounded_time_is_never_used() {
    let app = Fixture::start().await;
    let rows = "2024-01-01T12:01:00Z,60000,One,Ana,,,TRUE,1.70410E+12,FALSE\n\
        2024-01-01T12:02:00Z,60000,One,Ana,,,TRUE,1.70410E+12,FALSE\n\
        2024-01-01T12:03:00Z,60000,Two,Ana,,,TRUE,1704101000000,FALSE";
    let (report, plays) = read(&app, format!("{SPOTIFY}{rows}")).await;
    let expected =
        ["01-01T09:23:20 Ana||Two", "01-01T12:00:00 Ana||One", "01-01T12:01:00 Ana||One"];
    assert_eq!(plays, expected);
    assert_notes(&report, "unreadable offline_timestamp");
    let (report, _) = read(&app, "timeMs,artist,track\n1.73857E+12,Ana,One").await;
    assert_notes(&report, "a spreadsheet has rounded some times");
}

#[tokio::test]
async fn a_word_that_is_not_known_as_true_or_false_is_named() {
    let app = Fixture::start().await;
    let rows = "2024-01-01T12:01:00Z,60000,One,Ana,,,USANN,1700000000,USANN\n\
        2024-01-01T12:02:00Z,60000,Two,Ana,,,VÄÄR,1700000000,FALSE\n\
        2024-01-01T12:03:00Z,60000,Three,Ana,,,FALSE,,VÄÄR";
    let (report, plays) = read(&app, format!("{SPOTIFY}{rows}")).await;
    assert_eq!(plays, ["01-01T12:00:00 Ana||One", "01-01T12:01:00 Ana||Two"]);
    assert_notes(&report, "incognito_mode has the word \"VÄÄR\"");
}

#[tokio::test]
async fn spotifys_tables_may_spell_out_a_missing_value() {
    let app = Fixture::start().await;
    for word in ["NaN", "None", "NULL"] {
        let rows = "2024-01-01T12:01:00Z,60000,None,Ana,?,?,?,?,?\n2024-01-01T12:02:00Z,60000,?,?,?,?,?,?,?";
        let (report, plays) = read(&app, SPOTIFY.to_owned() + &rows.replace('?', word)).await;
        assert_eq!(plays, ["01-01T12:00:00 Ana||None"], "{word}");
        assert_eq!(report["skipped_why"], json!({"no_name": 1}));
    }
    let account = ",endTime,artistName,trackName,msPlayed\n0,2024-01-01 12:01,Ana,One,60000";
    assert_eq!(read(&app, account).await.1, ["01-01T12:00:00 Ana||One"]);
}

#[tokio::test]
async fn lastfms_headerless_table_may_have_been_through_pandas_or_r() {
    let app = Fixture::start().await;
    for table in [
        ",Ana,Unnamed: 1,One,?3\n0,Ana,Two,Two,?9",
        ",Ana,Two,Two.1,?9\n0,Ana,,One,?3",
        ",0,1,2,3\n0,Ana,,One,?3\n1,Ana,Two,Two,?9",
        "'','V1','V2','V3','V4'\n'1','Ana',NA,'One','?3'\n'2','Ana','Two','Two','?9'",
        "'Ana',NA,'One','?3'\n'Ana','Two','Two','?9'",
        "artist,album,track,date\nAna,NA,One,?3\nAna,Two,Two,?9",
    ] {
        let (report, plays) =
            read(&app, table.replace('\'', "\"").replace('?', "01 Mar 2024 00:0")).await;
        assert_eq!(plays, ["03-01T00:03:00 Ana||One", "03-01T00:09:00 Ana|Two|Two"], "{table}");
        assert_eq!(report["read"], 2, "{table}");
    }
    let named_na = "artist,album,track,date\nAna,Al,NA,01 Mar 2024 00:03";
    assert_eq!(read(&app, named_na).await.1, ["03-01T00:03:00 Ana|Al|NA"]);
}

#[tokio::test]
async fn a_table_that_is_cut_short_stores_no_part_of_a_name() {
    let (app, first) = (Fixture::start().await, "1704067200\tOne\tAna\tAl\t\t\t\n");
    let (one, two) = ("01-01T00:00:00 Ana|Al|One", "01-01T00:01:00 Ana||Two");
    for (last, expected) in
        [("1704067260\tTwo\tAn", &[one][..]), ("1704067260\tTwo\tAna\tA", &[one, two])]
    {
        let (report, plays) = read(&app, format!("{first}{last}")).await;
        assert_eq!(plays, expected);
        assert!(report["error"].to_string().contains("cut short in its last line"), "{report}");
    }
    let (report, plays) = read(&app, format!("{first}1704067260\tTwo\tAna\n")).await;
    assert_eq!(plays, [one, two]);
    assert_eq!(report["error"], Value::Null);
}

#[tokio::test]
async fn tidals_dates_are_day_first_whatever_else_the_zip_holds() {
    let app = Fixture::start().await;
    let tidal =
        b"artist_name,track_title,entry_date,stream_duration_ms\nAna,One,03/06/2023 7:41,60000";
    for date in ["12/25/2023", "01/02/2023"] {
        let other = format!("artist,title,date\nAna,One,{date} 10:00");
        let zip = zip_of(&[("streaming.csv", tidal), ("favorites.csv", other.as_bytes())]);
        assert_eq!(read(&app, zip).await.1, ["06-03T07:41:00 Ana||One"]);
    }
    let near_miss = b"artist_name,track_title,when,stream_duration_ms";
    let (report, _) = read(&app, zip_of(&[("1.csv", tidal), ("2.csv", near_miss)])).await;
    assert_notes(&report, "left out 2.csv: this looks like Tidal's history, but its header lacks");
}
