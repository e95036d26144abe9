//! Telling from its first lines which table a file is, how it is separated and where its rows begin.

use chrono_tz::Tz;
use csv::{ByteRecord, StringRecord};

use super::columns::{ARTIST, DAY, MOMENT, TITLE};
use super::rows::{Dialect, Rows};
use crate::formats::times::TimeReader;
use crate::formats::{Format, Options};

/// How far down the header, or the first good row, may be.
const ROWS_SEARCHED: usize = 50;

const ROCKBOX_COLUMNS: &str = "artist album title number length rating timestamp";
const LASTFM_COLUMNS: &str = "artist album title date";

pub struct TableLayout {
    pub format: Format,
    pub dialect: Dialect,
    pub rows_before_data: usize,
    /// Whether a Rockbox log says that its times are UTC.
    pub is_utc: bool,
    /// What had to be taken on trust.
    pub assumption: Option<&'static str>,
    /// In lower case, and with only their letters and digits.
    columns: Vec<String>,
}

pub fn recognise(head: &str) -> Option<TableLayout> {
    let is_json = ["{\"", "[{", "[\n", "[\r", "{\n", "{\r"]
        .iter()
        .any(|start| head.trim_start().starts_with(start));
    if is_json {
        return None;
    }
    let dialects = dialects();
    let tables = dialects.map(|dialect| (dialect, first_rows(dialect, head)));
    let with_header = || tables.iter().find_map(|(dialect, rows)| with_header(*dialect, rows));
    let headerless = || tables.iter().find_map(|(dialect, rows)| lastfm_headerless(*dialect, rows));
    let rockbox = dialects.into_iter().find_map(|dialect| rockbox(dialect, head));
    rockbox.or_else(with_header).or_else(headerless)
}

/// The one column that a would-be header lacks.
pub fn missing_column(head: &str) -> Option<&'static str> {
    dialects().into_iter().flat_map(|dialect| first_rows(dialect, head)).find_map(|row| {
        let columns: Vec<_> = row.iter().map(column_name).collect();
        match missing_from(&columns)[..] {
            [column] => Some(column),
            _ => None,
        }
    })
}

fn missing_from(columns: &[String]) -> Vec<&'static str> {
    let has = |names: &[&str]| columns.iter().any(|column| names.contains(&column.as_str()));
    let needed =
        [("artist", has(ARTIST)), ("title", has(TITLE)), ("time", has(MOMENT) || has(DAY))];
    needed.into_iter().filter(|(_, is_there)| !is_there).map(|(name, _)| name).collect()
}

fn dialects() -> [Dialect; 4] {
    [b',', b';', b'\t', b'|'].map(|separator| Dialect { separator, quoted: true })
}

fn first_rows(dialect: Dialect, head: &str) -> Vec<StringRecord> {
    let mut rows = Rows::new(head.as_bytes(), dialect);
    let next = || {
        let mut row = ByteRecord::new();
        rows.read(&mut row).ok()?.map(|_| StringRecord::from_byte_record_lossy(row))
    };
    std::iter::from_fn(next).take(ROWS_SEARCHED).collect()
}

fn with_header(dialect: Dialect, rows: &[StringRecord]) -> Option<TableLayout> {
    rows.iter().enumerate().find_map(|(index, row)| {
        let columns: Vec<_> = row.iter().map(column_name).collect();
        let has = |names: &[&str]| columns.iter().any(|column| names.contains(&column.as_str()));
        let format = if has(&["eventstarttimestamp"]) && has(&["songname", "contentname"]) {
            Format::ApplePlayActivity
        } else if has(&["dateplayed"]) && has(&["hours"]) && has(&["trackdescription"]) {
            Format::AppleDailyTracks
        } else if !missing_from(&columns).is_empty() {
            return None;
        } else if has(&["uts"]) {
            Format::LastfmUts
        } else if has(&["albumid"]) && row.iter().any(|cell| cell.contains('#')) {
            Format::LastfmStats
        } else if columns.len() == 4 && rows[index + 1..].iter().any(has_lastfm_date) {
            // Users add a header by hand to the headerless Last.fm export.
            Format::LastfmHeaderless
        } else {
            Format::Csv
        };
        Some(TableLayout {
            format,
            dialect,
            rows_before_data: index + 1,
            is_utc: false,
            assumption: None,
            columns,
        })
    })
}

/// lastfmstats.com calls one column `Date#user`.
fn column_name(cell: &str) -> String {
    let name = cell
        .split_once('#')
        .filter(|(name, _)| name.eq_ignore_ascii_case("date"))
        .map_or(cell, |(name, _)| name);
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

fn has_lastfm_date(row: &StringRecord) -> bool {
    row.get(3).is_some_and(|cell| {
        chrono::NaiveDateTime::parse_from_str(cell.trim(), "%d %b %Y %H:%M").is_ok()
    })
}

fn lastfm_headerless(dialect: Dialect, rows: &[StringRecord]) -> Option<TableLayout> {
    let mut clock = TimeReader::new(Options { time_zone: Tz::UTC, date_order: None });
    let mut is_play = |row: &StringRecord| {
        let is_dated = row
            .get(3)
            .is_some_and(|cell| cell.contains(':') && clock.time(Some(cell.trim())).is_ok());
        is_dated && row.iter().skip(4).all(|cell| cell.trim().is_empty())
    };
    let first_play = rows.iter().position(&mut is_play)?;
    // Under a header that we cannot read, the columns may be in any order, or no plays at all.
    let is_header = |row: &StringRecord| {
        row.get(3).is_some_and(|cell| cell.contains(char::is_alphabetic))
            && !row.iter().skip(3).any(|cell| cell.contains(':'))
    };
    (!rows[..first_play].iter().any(is_header)).then(|| TableLayout {
        assumption: (!has_lastfm_date(&rows[first_play])).then_some(
            "it has no header, so it was read as Last.fm's: artist, album, title and time in UTC",
        ),
        ..headerless(Format::LastfmHeaderless, dialect, LASTFM_COLUMNS, rows)
    })
}

/// Rockbox itself writes tabs and no quoting, so that a quote is ordinary text. A spreadsheet gives
/// itself away by padding the first line, or by quoting a rating or a cell with a quote in it.
fn is_resaved_rockbox(head: &str) -> bool {
    let is_quoted = |cell: &str| {
        let inside = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        inside.is_some_and(|inside| inside.contains("\"\""))
    };
    head.lines().take(ROWS_SEARCHED).any(|line| {
        line.starts_with("#AUDIOSCROBBLER/") && line.ends_with('\t')
            || line.split('\t').nth(5) == Some("\"L\"")
            || line.split('\t').any(is_quoted)
    })
}

fn rockbox(dialect: Dialect, head: &str) -> Option<TableLayout> {
    let dialect =
        Dialect { quoted: dialect.separator != b'\t' || is_resaved_rockbox(head), ..dialect };
    let rows = first_rows(dialect, head);
    let is_play = |row: &StringRecord| {
        let is_rated =
            row.get(5).is_some_and(|rating| matches!(rating.trim(), "L" | "S" | "l" | "s"));
        is_rated
            && row.get(6).is_some_and(|time| time.trim().starts_with(|c: char| c.is_ascii_digit()))
    };
    let is_empty_log = !dialect.quoted
        && head.starts_with("#AUDIOSCROBBLER/")
        && rows.iter().all(|row| row[0].starts_with('#'));
    (rows.iter().any(is_play) || is_empty_log).then(|| TableLayout {
        is_utc: rows.iter().any(|row| row[0].trim().eq_ignore_ascii_case("#TZ/UTC")),
        ..headerless(Format::Rockbox, dialect, ROCKBOX_COLUMNS, &rows)
    })
}

/// Rows at the top with only one cell filled are a title.
fn headerless(
    format: Format,
    dialect: Dialect,
    columns: &str,
    rows: &[StringRecord],
) -> TableLayout {
    let is_title =
        |row: &&StringRecord| row.iter().filter(|cell| !cell.trim().is_empty()).count() <= 1;
    let columns = columns.split(' ').map(str::to_owned).collect();
    TableLayout {
        format,
        dialect,
        rows_before_data: rows.iter().take_while(is_title).count(),
        is_utc: false,
        assumption: None,
        columns,
    }
}

impl TableLayout {
    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    /// Whether it is blank, a comment, or the header again, as where files were joined.
    pub fn is_no_data(&self, row: &ByteRecord) -> bool {
        let cell = |index| str::from_utf8(row.get(index).unwrap_or_default()).unwrap_or_default();
        let is_comment = self.format == Format::Rockbox
            && cell(0).starts_with('#')
            && (cell(0).starts_with("# FAILED") || !matches!(cell(5).trim(), "L" | "S"));
        let is_header = || {
            self.columns.iter().enumerate().all(|(index, name)| column_name(cell(index)) == *name)
        };
        row.as_slice().trim_ascii().is_empty() || is_comment || is_header()
    }

    /// A filled cell past the last column means that a separator in a name has shifted the rest.
    pub fn fits(&self, row: &StringRecord) -> bool {
        match self.format {
            Format::Rockbox => row.len() >= self.columns.len(),
            _ => {
                row.len() > 1
                    && row.iter().skip(self.columns.len()).all(|cell| cell.trim().is_empty())
            }
        }
    }
}
