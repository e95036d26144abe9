//! Telling from a header which table it heads, or what it lacks to head one.

use csv::StringRecord;

use super::columns::{ARTIST, DAY, MOMENT, TITLE};
use super::lastfm::is_lastfm_date;
use crate::formats::Format;
use crate::formats::advice::{LOOKS_LIKE, NEEDED_COLUMNS, NOT_RECOGNISED, some_of};

/// The columns that a service's table needs. `a|b` is either. No other table has the first.
const APPLE_TABLES: [(Format, &[&str]); 2] = [
    (Format::ApplePlayActivity, &["Event Start Timestamp", "Song Name|Content Name"]),
    (Format::AppleDailyTracks, &["Track Description", "Date Played", "Hours"]),
];

/// With an artist, a title and a time added, one of these is a plain table, as it always has been.
const OTHER_TABLES: [(Format, &[&str]); 3] = [
    (
        Format::SpotifyExtendedCsv,
        &["master_metadata_track_name", "master_metadata_album_artist_name", "ts", "ms_played"],
    ),
    (Format::PanoCsv, &["timeMs", "artist", "track"]),
    (Format::Tidal, &["stream_duration_ms", "entry_date", "artist_name", "track_title"]),
];

/// In lower case, and with only its letters and digits. lastfmstats.com calls one `Date#user`.
pub fn column_name(cell: &str) -> String {
    let name = cell
        .split_once('#')
        .filter(|(name, _)| name.eq_ignore_ascii_case("date"))
        .map_or(cell, |(name, _)| name);
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

pub struct Header<'a> {
    cells: &'a StringRecord,
    pub columns: Vec<String>,
}

impl<'a> Header<'a> {
    pub fn new(cells: &'a StringRecord) -> Self {
        Self { cells, columns: cells.iter().map(column_name).collect() }
    }

    pub fn format(&self, rows_below: &[StringRecord]) -> Option<Format> {
        let service_among = |tables: &[(Format, &[&str])]| {
            let found = tables.iter().find(|(_, needed)| needed.iter().all(|it| self.has(it)));
            found.map(|(format, _)| *format)
        };
        let has_lastfm_date = |row: &StringRecord| row.get(3).is_some_and(is_lastfm_date);
        Some(if let Some(format) = service_among(&APPLE_TABLES) {
            format
        } else if !self.plain_columns(false).is_empty() {
            service_among(&OTHER_TABLES)?
        } else if self.has("uts") {
            Format::LastfmUts
        } else if self.has("albumid") && self.cells.iter().any(|cell| cell.contains('#')) {
            Format::LastfmStats
        } else if self.columns.len() == 4 && rows_below.iter().any(has_lastfm_date) {
            // Users add a header by hand to the headerless Last.fm export.
            Format::LastfmHeaderless
        } else {
            Format::Csv
        })
    }

    /// What it lacks to be a service's table.
    pub fn lack_as_a_services(&self) -> Option<String> {
        let mut tables = APPLE_TABLES.iter().chain(&OTHER_TABLES);
        let (format, needed) = tables.find(|(_, needed)| {
            self.has(needed[0]) || needed.iter().filter(|names| self.has(names)).count() > 2
        })?;
        let missing = needed.iter().filter(|names| !self.has(names));
        let missing = some_of(missing.filter_map(|names| names.split('|').next()));
        Some(format!("{LOOKS_LIKE} {}, but its header lacks {missing}", format.title()))
    }

    /// The higher this is, the likelier the row is a header.
    pub fn resemblance(&self) -> (usize, usize) {
        (self.plain_columns(true).len(), self.cells.iter().filter(|it| !it.is_empty()).count())
    }

    /// What it lacks to be a plain table.
    pub fn lack(&self) -> String {
        let cells = some_of(self.cells.iter().map(str::trim).filter(|cell| !cell.is_empty()));
        match &self.plain_columns(false)[..] {
            [missing] => format!(
                "its header has no {missing} column, only {} among {cells}; {NEEDED_COLUMNS}",
                self.plain_columns(true).join(" and ")
            ),
            missing => format!(
                "{NOT_RECOGNISED}: it is a table with {cells}, and no {} column; {NEEDED_COLUMNS}",
                missing.join(" or ")
            ),
        }
    }

    fn has(&self, names: &str) -> bool {
        names.split('|').any(|name| self.columns.contains(&column_name(name)))
    }

    /// Of the three columns that a plain table needs, those that are there, or those that are not.
    fn plain_columns(&self, are_there: bool) -> Vec<&'static str> {
        let has = |names: &[&str]| self.columns.iter().any(|it| names.contains(&it.as_str()));
        let needed =
            [("artist", has(ARTIST)), ("title", has(TITLE)), ("time", has(MOMENT) || has(DAY))];
        needed.into_iter().filter(|(_, is_there)| *is_there == are_there).map(|it| it.0).collect()
    }
}
