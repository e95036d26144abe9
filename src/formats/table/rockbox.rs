//! The `.scrobbler.log` of Rockbox and other portable players.

use chrono::{DateTime, TimeDelta, Utc};
use csv::StringRecord;
use uuid::Uuid;

use super::columns::{ARTIST, MOMENT};
use super::layout::{TableLayout, first_rows, is_requoted, rows_of};
use super::plain::track_of;
use super::rows::Dialect;
use super::{Row, zones};
use crate::formats::former::Reading;
use crate::formats::parsed_file::ParsedFile;
use crate::formats::times::{ParsedTime, TimeReader, length_ms, number};
use crate::formats::{Format, Reason};
use crate::model::{Draft, Track};

/// The last column, a recording's id, is optional and so is not named.
const COLUMNS: &str = "artist album title number length rating timestamp";
const LENGTH: usize = 4;
const RATING: usize = 5;
const TIMESTAMP: usize = 6;
const RECORDING_MBID: usize = 7;

/// Two lengths that differ by less do not show which of them a gap fits.
const TELLING_DIFFERENCE_MS: i64 = 10_000;
const FITS_WITHIN_MS: i64 = 4000;

/// What a log shows about its times.
#[derive(Default)]
pub struct Stamps {
    are_utc: bool,
    are_ends: bool,
}

pub fn recognise(dialect: Dialect, head: &str) -> Option<TableLayout> {
    // A spreadsheet also gives itself away by padding the first line.
    let is_padded =
        head.lines().any(|line| line.starts_with("#AUDIOSCROBBLER/") && line.ends_with('\t'));
    let quoted = dialect.separator != b'\t' || is_padded || is_requoted(head);
    let dialect = Dialect { quoted, ..dialect };
    let rows = first_rows(dialect, head);
    let is_play = |row: &StringRecord| {
        let cell = |index| row.get(index).unwrap_or_default().trim();
        matches!(cell(RATING), "L" | "S" | "l" | "s")
            && cell(TIMESTAMP).starts_with(|c: char| c.is_ascii_digit())
    };
    let is_empty_log = !quoted
        && head.starts_with("#AUDIOSCROBBLER/")
        && rows.iter().all(|row| row[0].starts_with('#'));
    (rows.iter().any(is_play) || is_empty_log).then(|| {
        let mut layout = TableLayout::headerless(Format::Rockbox, dialect, COLUMNS, &rows);
        layout.stamps = Stamps {
            are_utc: rows.iter().any(|row| row[0].trim().eq_ignore_ascii_case("#TZ/UTC")),
            are_ends: stamps_ends(rows_of(dialect, head)),
        };
        layout
    })
}

/// Rockbox 4 stamps a play's end, and its log names no version. The gap between two plays is the
/// later one's length if ends are stamped, and the earlier one's if starts are.
fn stamps_ends(rows: impl Iterator<Item = StringRecord>) -> bool {
    let mut clock = TimeReader::default();
    let timed = |row: StringRecord| -> Option<(DateTime<Utc>, Option<i64>)> {
        let time = clock.utc(row.get(TIMESTAMP).map(str::trim)).ok()?;
        let length = number(row[LENGTH].trim()).and_then(length_ms).map(i64::from);
        Some((time, length.filter(|_| row[RATING].trim().eq_ignore_ascii_case("L"))))
    };
    let mut plays: Vec<_> = rows.filter_map(timed).collect();
    plays.sort_unstable();
    let votes = plays.array_windows().filter_map(|[(start, earlier), (end, later)]| {
        let (gap, earlier, later) = ((*end - *start).num_milliseconds(), (*earlier)?, (*later)?);
        let fits = |length: i64| i32::from((gap - length).abs() <= FITS_WITHIN_MS);
        ((earlier - later).abs() > TELLING_DIFFERENCE_MS).then(|| fits(later) - fits(earlier))
    });
    votes.sum::<i32>() > 0
}

pub fn play(row: &Row<'_>, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    match row.text(&["rating"]) {
        Some("L" | "l") => {}
        Some("S" | "s") => return Err(Reason::MarkedSkipped),
        _ => return Err(Reason::Malformed),
    }
    if row.text(ARTIST).is_some_and(|artist| artist.eq_ignore_ascii_case("<UNTAGGED>")) {
        return Err(Reason::NoName);
    }
    // Unless the log says UTC, the number is the player's wall clock, written as if it were UTC.
    let mut stamp = parsed_file.clock.utc(row.text(MOMENT))?;
    if !row.layout.stamps.are_utc {
        stamp = zones::in_asked_or_account_zone(ParsedTime::Local(stamp.naive_utc()), parsed_file)?;
    }
    let duration_ms = row.number(&["length"]).and_then(length_ms);
    let mut draft = Draft::new(stamp, Track { duration_ms, ..track_of(row) });
    draft.track.details.recording_mbid =
        row.cells.get(RECORDING_MBID).and_then(|id| Uuid::try_parse(id.trim()).ok());
    let length = TimeDelta::milliseconds(duration_ms.unwrap_or(0).into());
    let start_if_end = stamp.checked_sub_signed(length).ok_or(Reason::BadTime)?;
    // Another part of the same log may have been read the other way.
    let parsed = parsed_file.current();
    if row.layout.stamps.are_ends {
        draft.started_at = start_if_end;
        parsed
            .rows
            .warn("this player stamps the end of a play, so each track's length was taken off");
        parsed.note_as_written(&draft, Reading::of(stamp, &draft.track));
    } else {
        parsed.note_as_adjusted(&draft, Reading::of(start_if_end, &draft.track));
    }
    Ok(draft)
}
