//! Telling from a header which table it heads, or what it lacks to head one.

use csv::StringRecord;

use super::columns::{ARTIST, DAY, MOMENT, TITLE};
use super::lastfm::is_lastfm_date;
use crate::formats::Format;
use crate::formats::advice::{NEEDED_COLUMNS, NOT_RECOGNISED, NearMiss, some_of};

const PLAIN_COLUMNS: [&str; 3] = ["artist", "title", "time"];

struct ServiceTable {
    format: Format,
    /// `a|b` is either.
    needed: &'static [&'static str],
    /// A column that suggests the service even by itself.
    mark: &'static str,
}

const APPLE_TABLES: [ServiceTable; 2] = [
    ServiceTable {
        format: Format::ApplePlayActivity,
        needed: &["Event Start Timestamp", "Song Name|Content Name"],
        mark: "Event Start Timestamp",
    },
    ServiceTable {
        format: Format::AppleDailyTracks,
        needed: &["Track Description", "Date Played", "Hours"],
        mark: "Track Description",
    },
];

/// With an artist, a title and a time added, one of these is a plain table, as it always has been.
const OTHER_TABLES: [ServiceTable; 4] = [
    ServiceTable {
        format: Format::SpotifyExtendedCsv,
        needed: &[
            "master_metadata_track_name",
            "master_metadata_album_artist_name",
            "ts",
            "ms_played",
        ],
        mark: "master_metadata_track_name|ms_played",
    },
    ServiceTable {
        format: Format::SpotifyAccount,
        needed: &["endTime", "artistName", "trackName", "msPlayed"],
        mark: "msPlayed",
    },
    ServiceTable {
        format: Format::PanoCsv,
        needed: &["timeMs", "artist", "track"],
        mark: "timeMs",
    },
    ServiceTable {
        format: Format::Tidal,
        needed: &["stream_duration_ms", "entry_date", "artist_name", "track_title"],
        mark: "stream_duration_ms",
    },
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
        let service_among = |tables: &[ServiceTable]| {
            let found = tables.iter().find(|table| table.needed.iter().all(|it| self.has(it)));
            found.map(|table| table.format)
        };
        let has_lastfm_date = |row: &StringRecord| row.get(3).is_some_and(is_lastfm_date);
        Some(if let Some(format) = service_among(&APPLE_TABLES) {
            format
        } else if !self.plain_columns_missing().is_empty() {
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

    /// What it lacks to be the service's table that it is most like.
    pub fn near_miss(&self) -> Option<NearMiss> {
        let found = |table: &&ServiceTable| table.needed.iter().filter(|it| self.has(it)).count();
        let tables = APPLE_TABLES.iter().chain(&OTHER_TABLES);
        let table =
            tables.filter(|it| self.has(it.mark) || found(it) > 2).rev().max_by_key(found)?;
        let missing = table.needed.iter().filter(|names| !self.has(names));
        let missing = some_of(missing.filter_map(|names| names.split('|').next()));
        Some(NearMiss { format: table.format, lack: format!("its header lacks {missing}") })
    }

    /// The higher this is, the likelier the row is a header.
    pub fn resemblance(&self) -> (usize, usize) {
        (self.plain_columns_found().len(), self.cells.iter().filter(|it| !it.is_empty()).count())
    }

    /// What it lacks to be a plain table.
    pub fn lack(&self) -> String {
        let cells = some_of(self.cells.iter().map(str::trim).filter(|cell| !cell.is_empty()));
        match &self.plain_columns_missing()[..] {
            [missing] => format!(
                "its header has no {missing} column, only {} among {cells}; {NEEDED_COLUMNS}",
                self.plain_columns_found().join(" and ")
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

    fn plain_columns_found(&self) -> Vec<&'static str> {
        let has = |names: &[&str]| self.columns.iter().any(|it| names.contains(&it.as_str()));
        let are_found = [has(ARTIST), has(TITLE), has(MOMENT) || has(DAY)];
        PLAIN_COLUMNS
            .into_iter()
            .zip(are_found)
            .filter_map(|(name, is)| is.then_some(name))
            .collect()
    }

    fn plain_columns_missing(&self) -> Vec<&'static str> {
        let found = self.plain_columns_found();
        PLAIN_COLUMNS.into_iter().filter(|name| !found.contains(name)).collect()
    }
}
