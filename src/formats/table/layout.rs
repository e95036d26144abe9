//! Telling from its first lines which table a file is, how it is separated and where its rows begin.

use std::ops::Range;

use anyhow::{Error, anyhow};
use csv::{ByteRecord, StringRecord};

use super::header::{Header, column_name};
use super::rockbox::{self, Stamps};
use super::rows::{Dialect, Rows};
use super::{lastexport, lastfm};
use crate::formats::Format;
use crate::formats::times::{FIRST_REAL_SECOND, TimeReader};

/// How far down the header, or the first good row, may be.
const ROWS_SEARCHED: usize = 50;

pub struct TableLayout {
    pub format: Format,
    pub dialect: Dialect,
    pub rows_before_data: usize,
    pub stamps: Stamps,
    /// What had to be taken on trust.
    pub assumption: Option<&'static str>,
    has_header: bool,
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
    let tables = dialects().map(|dialect| (dialect, first_rows(dialect, head)));
    (dialects().into_iter().find_map(|dialect| rockbox::recognise(dialect, head)))
        .or_else(|| tables.iter().find_map(|(dialect, rows)| with_header(*dialect, rows)))
        .or_else(|| tables.iter().find_map(|(it, rows)| lastfm::recognise_headerless(*it, rows)))
        .or_else(|| dialects().into_iter().find_map(|it| lastexport::recognise(it, head)))
}

/// What the likeliest header lacks. `None` if the text is no table.
pub fn why_unrecognised(head: &str) -> Option<Error> {
    let mut tables = dialects().map(|dialect| first_rows(dialect, head));
    tables.iter_mut().for_each(|rows| rows.retain(|row| row.len() > 1));
    let headers: Vec<_> = tables.iter().flatten().map(Header::new).collect();
    if let Some(near_miss) = headers.iter().find_map(Header::near_miss) {
        return Some(near_miss.into());
    }
    let likeliest = headers.iter().rev().max_by_key(|header| header.resemblance())?;
    let is_time = |cell: &str| {
        let time = TimeReader::default().utc(Some(cell.trim()));
        time.is_ok_and(|time| time.timestamp() >= FIRST_REAL_SECOND)
    };
    let begins_with_play = tables.iter().filter_map(|rows| rows.first()).flatten().any(is_time);
    Some(if begins_with_play && likeliest.resemblance().0 < 2 {
        anyhow!(
            "this table has no header to say which column is the artist and which the title; add a first row that names its columns, which for lastexport's file are time, title, artist and album"
        )
    } else {
        anyhow!(likeliest.lack())
    })
}

fn dialects() -> [Dialect; 4] {
    [b',', b';', b'\t', b'|'].map(|separator| Dialect { separator, quoted: true })
}

pub fn rows_of(dialect: Dialect, head: &str) -> impl Iterator<Item = StringRecord> {
    let mut rows = Rows::new(head.as_bytes(), dialect);
    std::iter::from_fn(move || {
        let mut row = ByteRecord::new();
        rows.read(&mut row).ok()?.map(|_| StringRecord::from_byte_record_lossy(row))
    })
}

pub fn first_rows(dialect: Dialect, head: &str) -> Vec<StringRecord> {
    rows_of(dialect, head).take(ROWS_SEARCHED).collect()
}

fn with_header(dialect: Dialect, rows: &[StringRecord]) -> Option<TableLayout> {
    rows.iter().enumerate().find_map(|(index, row)| {
        let header = Header::new(row);
        Some(TableLayout {
            format: header.format(&rows[index + 1..])?,
            dialect,
            rows_before_data: index + 1,
            stamps: Stamps::default(),
            assumption: None,
            has_header: true,
            columns: header.columns,
        })
    })
}

/// Whether the row has a word where a table without a header has its time.
pub fn is_header(row: &StringRecord, time_column: usize) -> bool {
    row.iter().filter(|cell| !cell.trim().is_empty()).count() > 1
        && row.get(time_column).is_some_and(|cell| cell.contains(char::is_alphabetic))
        && !row.iter().skip(time_column).any(|cell| cell.contains(':'))
        && !numbers_columns(row)
}

/// Whether it is the header that a program makes up for a table without one: `0,1,2` or `V1,V2,V3`.
fn numbers_columns(row: &StringRecord) -> bool {
    let names = row.iter().map(str::trim).filter(|cell| !cell.is_empty());
    let numbers = names.map(|name| name.trim_start_matches(char::is_alphabetic).parse().ok());
    [0, 1].into_iter().any(|first: usize| numbers.clone().zip(first..).all(|(it, n)| it == Some(n)))
}

/// Players and scripts write tabs and no quoting, so that a quote is ordinary text. A spreadsheet
/// gives itself away by quoting a cell with a quote in it, or every text.
pub fn is_requoted(head: &str) -> bool {
    fn inside(cell: &str) -> Option<&str> {
        cell.strip_prefix('"')?.strip_suffix('"')
    }
    head.lines().take(ROWS_SEARCHED).any(|line| {
        let mut texts = line.split('\t').filter(|cell| cell.contains(char::is_alphabetic));
        line.split('\t').filter_map(inside).any(|inside| inside.contains("\"\""))
            || line.split('\t').nth(5) == Some("\"L\"")
            || texts.clone().count() > 2 && texts.all(|cell| inside(cell).is_some())
    })
}

impl TableLayout {
    /// Rows at the top with only one cell filled are a title.
    pub fn headerless(
        format: Format,
        dialect: Dialect,
        columns: &str,
        rows: &[StringRecord],
    ) -> Self {
        let is_title =
            |row: &&StringRecord| row.iter().filter(|cell| !cell.trim().is_empty()).count() <= 1;
        Self {
            format,
            dialect,
            rows_before_data: rows
                .iter()
                .take_while(|row| is_title(row) || numbers_columns(row))
                .count(),
            stamps: Stamps::default(),
            assumption: None,
            has_header: false,
            columns: columns.split(' ').map(str::to_owned).collect(),
        }
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    /// The columns in which a bare `NA` is a missing value, as R writes it.
    pub fn columns_with_bare_na(&self, head: &str) -> Range<usize> {
        let first_line = head.lines().next().unwrap_or_default();
        let is_quoted_as_by_r =
            first_line.starts_with('"') && (self.has_header || first_line.ends_with('"'));
        match self.format {
            Format::Csv | Format::LastfmUts | Format::LastfmStats | Format::SpotifyExtendedCsv => {
                0..usize::MAX
            }
            Format::ApplePlayActivity | Format::AppleDailyTracks => 0..0,
            _ if is_quoted_as_by_r => 0..usize::MAX,
            // The service's own file has a name that is NA bare too, and its play must not be lost.
            _ => self.column("album").filter(|_| self.has_header).map_or(0..0, |it| it..it + 1),
        }
    }

    /// Whether it has fewer cells than a service writes. A person may leave the last ones out.
    pub fn is_short(&self, row: &ByteRecord) -> bool {
        self.format != Format::Csv && (2..self.columns.len()).contains(&row.len())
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

    /// A filled cell past the last column means that a separator in a name has shifted the rest,
    /// unless the row shows otherwise.
    pub fn fits(&self, row: &StringRecord) -> bool {
        let has_extras = row.iter().skip(self.columns.len()).any(|cell| !cell.trim().is_empty());
        match self.format {
            Format::Rockbox => row.len() >= self.columns.len(),
            Format::LastfmHeaderless if has_extras => {
                let date = row[self.columns.len() - 1].trim();
                date.is_empty() || date.contains(':')
            }
            Format::Lastexport => row.len() > 1,
            _ => row.len() > 1 && !has_extras,
        }
    }
}
