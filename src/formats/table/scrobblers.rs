//! Tables with a play in each row: Last.fm's, Rockbox's, and anybody's own.

use chrono::{DateTime, Utc};

use super::Row;
use crate::formats::parsed::{Draft, ParsedFile};
use crate::formats::times::{TimeReader, Written};
use crate::formats::{Format, Reason, needs_guard};

// What each column may be called, the likeliest meaning first.
pub const ARTIST: &[&str] = &["artist", "artistname", "artists", "artistnames", "performer"];
pub const TITLE: &[&str] =
    &["title", "tracktitle", "trackname", "songtitle", "songname", "song", "track", "name"];
const ALBUM: &[&str] = &["album", "albumname", "albumtitle", "releasename", "release"];
pub const MOMENT: &[&str] = &[
    "uts",
    "utctime",
    "timeutc",
    "datetimeutc",
    "timestamputc",
    "playedatutc",
    "seenat",
    "playedat",
    "listenedat",
    "scrobbledat",
    "startedat",
    "timestamp",
    "unixtime",
    "datetime",
    "playedtime",
    "timeplayed",
    "starttime",
    "time",
    "played",
];
pub const DAY: &[&str] = &["dateutc", "date", "dateplayed", "day"];

pub fn lastfm(row: &Row<'_>, clock: &mut TimeReader) -> Result<Draft, Reason> {
    let time = row.text(MOMENT).or(row.text(DAY));
    if time.is_none() && row.layout.format == Format::LastfmHeaderless {
        return Err(Reason::NowPlaying);
    }
    // Where a spreadsheet has rounded `uts` away, the minute is still beside it.
    let started_at =
        clock.utc(time).or_else(|reason| clock.utc(row.text(&["utctime"])).or(Err(reason)))?;
    Ok(named(row, started_at))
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
        Written::Absolute(written)
    } else {
        Written::Local(written.naive_utc())
    };
    let duration_ms = row.number(&["length"]).map(|seconds| seconds * 1000.0);
    Ok(Draft { duration_ms, ..named(row, placed(written, parsed_file)?) })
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
    let draft = named(row, started_at);
    Ok(Draft {
        artist: draft.artist.map(unguarded),
        title: draft.title.map(unguarded),
        album: draft.album.map(unguarded),
        duration_ms: row.number(&["durationms"]),
        ..draft
    })
}

fn named(row: &Row<'_>, started_at: DateTime<Utc>) -> Draft {
    // Only the first title column that exists counts: `track` beside `title` is a number.
    let title = TITLE
        .iter()
        .find(|name| row.layout.column(name).is_some())
        .and_then(|name| row.owned(&[name]));
    Draft {
        started_at,
        artist: row.owned(ARTIST),
        title,
        album: row.owned(ALBUM),
        ..Draft::default()
    }
}

fn placed(written: Written, parsed_file: &mut ParsedFile) -> Result<DateTime<Utc>, Reason> {
    let zone = parsed_file.clock.time_zone;
    if let Written::Local(local) = written {
        if !(1970..=9999).contains(&chrono::Datelike::year(&local)) {
            return Err(Reason::BadTime);
        }
        parsed_file.current().rows.warn(&format!(
            "its times name no zone and were read as {zone}; if that is wrong, undo it and set the time zone (--time-zone)"
        ));
    }
    Ok(written.in_zone(zone))
}

/// Without the apostrophe that kept a spreadsheet from taking it for a formula.
fn unguarded(text: String) -> String {
    let guarded = text.strip_prefix('\'').filter(|rest| needs_guard(rest));
    guarded.map(str::to_owned).unwrap_or(text)
}
