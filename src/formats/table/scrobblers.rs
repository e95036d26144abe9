//! Tables with a play in each row: Last.fm's, Rockbox's, and anybody's own.

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::Row;
use super::columns::{
    ALBUM, ALBUM_ARTIST, ARTIST, ARTIST_MBID, ARTWORK_URL, DAY, MOMENT, RECORDING_MBID,
    RELEASE_GROUP_MBID, RELEASE_MBID, TITLE, TRACK_NUMBER,
};
use crate::formats::parsed_file::ParsedFile;
use crate::formats::times::{ParsedTime, TimeReader};
use crate::formats::{Format, Reason, needs_formula_escape};
use crate::model::{Details, Draft, Track, positive_ms};
use crate::services::track_number;

pub fn lastfm(row: &Row<'_>, clock: &mut TimeReader) -> Result<Draft, Reason> {
    let time = row.text(MOMENT).or(row.text(DAY));
    if time.is_none() && row.layout.format == Format::LastfmHeaderless {
        return Err(Reason::NowPlaying);
    }
    // Where a spreadsheet has rounded `uts` away, the minute is still beside it.
    let started_at =
        clock.utc(time).or_else(|reason| clock.utc(row.text(&["utctime"])).or(Err(reason)))?;
    let mut track = track_of(row);
    if row.layout.format == Format::LastfmStats {
        track.details.release_mbid = mbid(row, &["albumid"]);
    }
    Ok(Draft::new(started_at, track))
}

pub fn rockbox(row: &Row<'_>, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    match row.text(&["rating"]) {
        Some("L" | "l") => {}
        Some("S" | "s") => return Err(Reason::MarkedSkipped),
        _ => return Err(Reason::Malformed),
    }
    if row.text(ARTIST).is_some_and(|artist| artist.eq_ignore_ascii_case("<UNTAGGED>")) {
        return Err(Reason::NoName);
    }
    // Unless the log says UTC, the number is the player's wall clock, written as if it were UTC.
    let written = parsed_file.clock.utc(row.text(MOMENT))?;
    let written = if row.layout.is_utc {
        ParsedTime::Absolute(written)
    } else {
        ParsedTime::Local(written.naive_utc())
    };
    let duration_ms = row.number(&["length"]).and_then(|seconds| positive_ms(seconds * 1000.0));
    let mut track = Track { duration_ms, ..track_of(row) };
    // The last column is optional, so the layout does not name it.
    track.details.recording_mbid = row.cells.get(7).and_then(|id| Uuid::try_parse(id.trim()).ok());
    Ok(Draft::new(placed(written, parsed_file)?, track))
}

pub fn plain(row: &Row<'_>, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    let written = match (row.text(DAY), row.text(MOMENT)) {
        (Some(day), Some(time)) => parsed_file.clock.day_and_time(day, time),
        (day, moment) => parsed_file.clock.time(day.or(moment)),
    };
    let is_utc = [MOMENT, DAY].iter().any(|names| {
        names
            .iter()
            .find(|name| row.text(&[name]).is_some())
            .is_some_and(|name| name.contains("utc"))
    });
    let started_at =
        if is_utc { written?.in_zone(chrono_tz::UTC) } else { placed(written?, parsed_file)? };
    let mut track = track_of(row);
    track.duration_ms = row.number(&["durationms"]).and_then(positive_ms);
    let optional =
        [&mut track.album, &mut track.details.album_artist, &mut track.url, &mut track.isrc];
    let optional = optional.into_iter().flatten();
    [&mut track.artist, &mut track.title].into_iter().chain(optional).for_each(unguard);
    Ok(Draft::new(started_at, track))
}

fn track_of(row: &Row<'_>) -> Track {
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

fn mbid(row: &Row<'_>, names: &[&str]) -> Option<Uuid> {
    Uuid::try_parse(row.text(names)?).ok()
}

fn placed(written: ParsedTime, parsed_file: &mut ParsedFile) -> Result<DateTime<Utc>, Reason> {
    let zone = parsed_file.clock.time_zone;
    if let ParsedTime::Local(local) = written {
        if !(1970..=9999).contains(&chrono::Datelike::year(&local)) {
            return Err(Reason::BadTime);
        }
        parsed_file.current().rows.warn(&format!(
            "its times name no zone and were read as {zone}; if that is wrong, undo it and set the time zone (--time-zone)"
        ));
    }
    Ok(written.in_zone(zone))
}

/// Removes the apostrophe that kept a spreadsheet from taking the text for a formula.
fn unguard(text: &mut String) {
    if text.strip_prefix('\'').is_some_and(needs_formula_escape) {
        text.remove(0);
    }
}
