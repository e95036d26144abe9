//! A zone that is asked for holds for every table, and the account's only for the listener's clock.

use super::plays_of;
use crate::harness::*;

/// Each has one play, which started at noon on 5 January 2024 by its own clock.
const SERVICES_TABLES: [&str; 7] = [
    "Ana,Ports,Tide,05 Jan 2024 12:00",
    "artist,album,title,date\nAna,Ports,Tide,05 Jan 2024 12:00",
    "artist_name,track_title,entry_date,stream_duration_ms\nAna,Tide,05/01/2024 12:00,60000",
    "Date Played,Hours,Play Count,Track Description\n20240105,12,1,Ana - Tide",
    "Event Start Timestamp,Song Name,Artist Name,Play Duration Milliseconds\n2024-01-05 12:00,Tide,Ana,60000",
    "ts,ms_played,master_metadata_track_name,master_metadata_album_artist_name\n2024-01-05 12:01,60000,Tide,Ana",
    "Artist;Album;AlbumId;Track;Date#me\nAna;Ports;;Tide;2024-01-05 12:00",
];

#[tokio::test]
async fn a_services_table_is_in_utc_unless_a_zone_is_asked_for() {
    let app = Fixture::start().await;
    app.database.execute("UPDATE spinslip.accounts SET time_zone = 'Asia/Tokyo'").await;
    let time =
        async |table: &str, flags: &[&str]| plays_of(&app, table, flags).await[0]["time"].take();
    let berlin = ["--time-zone", "Europe/Berlin"];
    for table in SERVICES_TABLES {
        assert_eq!(time(table, &[]).await, "2024-01-05T12:00:00Z", "{table}");
        assert_eq!(time(table, &berlin).await, "2024-01-05T11:00:00Z", "{table}");
    }
    let own = "artist,title,time\nAna,Tide,2024-01-05 12:00";
    assert_eq!(time(own, &[]).await, "2024-01-05T03:00:00Z");
    let in_utc = "artist,album,title,utc_time\nAna,Ports,Tide,05 Jan 2024 12:00";
    assert_eq!(time(in_utc, &berlin).await, "2024-01-05T12:00:00Z");
}

#[tokio::test]
async fn a_table_that_was_read_as_utc_is_not_doubled_by_a_zone() {
    let app = Fixture::start().await;
    // Earlier releases read these formats, and ignored the zone for them.
    for table in [0, 1, 3, 4, 6].map(|index| SERVICES_TABLES[index]) {
        let first = app.import(table, &[]).await;
        let second = app.import(table, &["--time-zone", "America/Lima"]).await;
        assert_eq!([&second["inserted"], &second["duplicates"]], [0, 1], "{table}");
        assert!(
            second["warnings"].to_string().contains("undo every import of this file"),
            "{second}"
        );
        assert_eq!(app.undo(&first).await["removed"], 0);
        assert_eq!(app.undo(&second).await["removed"], 1);
    }
}
