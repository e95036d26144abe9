//! Anybody's own table with a play in each row, whose columns go by name.

use uuid::Uuid;

use super::columns::{
    ALBUM, ALBUM_ARTIST, ARTIST, ARTIST_MBID, ARTWORK_URL, DAY, MOMENT, RECORDING_MBID,
    RELEASE_GROUP_MBID, RELEASE_MBID, TITLE, TRACK_NUMBER,
};
use super::{Row, zones};
use crate::formats::parsed_file::ParsedFile;
use crate::formats::{Reason, needs_formula_escape, spotify};
use crate::model::{Details, Draft, Track, positive_ms};
use crate::services::track_number;

pub fn play(row: &Row<'_>, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    let written = match (row.text(DAY), row.text(MOMENT)) {
        (Some(day), Some(time)) => parsed_file.plain_clock.day_and_time(day, time),
        (day, moment) => parsed_file.plain_clock.time(day.or(moment)),
    };
    let started_at = if is_in_utc(row) {
        written?.in_zone(chrono_tz::UTC)
    } else {
        zones::in_asked_or_account_zone(written?, parsed_file)?
    };
    spotify::refuse_private(row, parsed_file)?;
    let mut track = track_of(row);
    track.duration_ms = row.number(&["durationms"]).and_then(positive_ms);
    let optional =
        [&mut track.album, &mut track.details.album_artist, &mut track.url, &mut track.isrc];
    let optional = optional.into_iter().flatten();
    [&mut track.artist, &mut track.title].into_iter().chain(optional).for_each(unguard);
    Ok(Draft::new(started_at, track))
}

/// Whether the column that gives the row's time says so.
pub fn is_in_utc(row: &Row<'_>) -> bool {
    [MOMENT, DAY].iter().any(|names| {
        names
            .iter()
            .find(|name| row.text(&[name]).is_some())
            .is_some_and(|name| name.contains("utc"))
    })
}

pub fn track_of(row: &Row<'_>) -> Track {
    // Only the first title column that exists counts: `track` beside `title` is a number.
    let title_column = TITLE.iter().find(|name| row.layout.column(name).is_some());
    let mut number_columns = TRACK_NUMBER.iter().filter(|name| Some(*name) != title_column);
    let details = Details {
        album_artist: row.owned(ALBUM_ARTIST),
        track_number: number_columns.find_map(|name| track_number(row.text(&[name])?)),
        artist_mbids: row.text(ARTIST_MBID).and_then(|ids| {
            ids.split([',', ';', '/']).map(|id| Uuid::try_parse(id.trim()).ok()).collect()
        }),
        recording_mbid: mbid(row, RECORDING_MBID),
        release_mbid: mbid(row, RELEASE_MBID),
        release_group_mbid: mbid(row, RELEASE_GROUP_MBID),
        ..Details::default()
    };
    Track {
        album: row.owned(ALBUM),
        artwork_url: row.owned(ARTWORK_URL),
        url: row.owned(&["url"]),
        isrc: row.owned(&["isrc"]),
        details,
        ..Track::named(row.owned(ARTIST), title_column.and_then(|name| row.owned(&[name])))
    }
}

pub fn mbid(row: &Row<'_>, names: &[&str]) -> Option<Uuid> {
    Uuid::try_parse(row.text(names)?).ok()
}

/// Removes the apostrophe that kept a spreadsheet from taking the text for a formula.
fn unguard(text: &mut String) {
    if text.strip_prefix('\'').is_some_and(needs_formula_escape) {
        text.remove(0);
    }
}
