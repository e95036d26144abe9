//! Exports that are tables, as their services write them and as spreadsheets save them again.

mod apple;
mod columns;
mod header;
mod lastexport;
mod lastfm;
mod layout;
mod plain;
mod rockbox;
mod rows;
mod tidal;
mod zones;

use std::io::{BufReader, Read};

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use csv::{ByteRecord, StringRecord};

use self::header::column_name;
pub use self::layout::{TableLayout, recognise, why_unrecognised};
use self::rows::Rows;
use super::limits::MAX_TABLE_ROW_BYTES;
use super::metered::Meter;
use super::named_row::NamedRow;
use super::parsed_file::ParsedFile;
use super::times::number;
use super::{Format, Reason, pano, spotify};

/// One row, with its cells by name.
struct Row<'a> {
    layout: &'a TableLayout,
    cells: StringRecord,
}

impl Row<'_> {
    /// The first of these columns that has something in it.
    fn text(&self, names: &[&str]) -> Option<&str> {
        let cells = names.iter().filter_map(|name| self.cells.get(self.layout.column(name)?));
        cells.map(str::trim).find(|cell| !cell.is_empty())
    }

    fn owned(&self, names: &[&str]) -> Option<String> {
        self.text(names).map(str::to_owned)
    }

    fn number(&self, names: &[&str]) -> Option<f64> {
        number(self.text(names)?)
    }
}

impl NamedRow for Row<'_> {
    /// A table that was made from JSON may spell out a missing value.
    fn text_at(&self, name: &'static str) -> Option<String> {
        self.owned(&[&column_name(name)]).filter(|text| text != "null")
    }

    fn number_at(&self, name: &'static str) -> Option<f64> {
        self.number(&[&column_name(name)])
    }

    fn time_at(&self, name: &'static str, file: &mut ParsedFile) -> Result<DateTime<Utc>, Reason> {
        zones::in_asked_zone_or_utc(file.clock.time(self.text_at(name).as_deref())?, file)
    }
}

pub fn read(
    input: impl Read,
    head: &str,
    layout: &TableLayout,
    parsed_file: &mut ParsedFile,
) -> Result<()> {
    parsed_file.recognised(layout.format)?;
    if let Some(assumption) = layout.assumption {
        parsed_file.current().rows.warn(assumption);
    }
    let meter = Meter::new(MAX_TABLE_ROW_BYTES);
    let mut rows = Rows::new(BufReader::new(meter.watch(input)), layout.dialect);
    rows.columns_with_bare_na = layout.columns_with_bare_na(head);
    let mut record = ByteRecord::new();
    let (mut index, mut has_short_rows, mut is_cut) = (0, false, false);
    while let Some(line) = rows.read(&mut record)? {
        meter.start_row();
        index += 1;
        if index <= layout.rows_before_data || layout.is_no_data(&record) {
            continue;
        }
        // Where an editor has trimmed the empty cells off other rows too, a short row shows nothing.
        is_cut = rows.stopped_in_row() && layout.is_short(&record) && !has_short_rows;
        has_short_rows |= layout.is_short(&record);
        if is_cut {
            record.truncate(record.len() - 1);
        }
        match StringRecord::from_byte_record(record.clone()) {
            Ok(cells) => take(&Row { layout, cells }, line, parsed_file)?,
            Err(_) => parsed_file.current().take(line, Err(Reason::NotUtf8))?,
        }
    }
    if rows.has_blanked_na {
        let note =
            "a bare NA was read as a missing value, as R writes it; a name that is NA needs quotes";
        parsed_file.current().rows.warn(note);
    }
    ensure!(!is_cut, "the table is cut short in its last line");
    Ok(())
}

fn take(row: &Row<'_>, line: u64, parsed_file: &mut ParsedFile) -> Result<()> {
    let draft = match row.layout.format {
        _ if !row.layout.fits(&row.cells) => Err(Reason::Malformed),
        Format::AppleDailyTracks => return apple::take_daily_track(row, line, parsed_file),
        Format::ApplePlayActivity => return apple::take_event(row, line, parsed_file),
        Format::Rockbox => rockbox::play(row, parsed_file),
        Format::SpotifyExtendedCsv => spotify::extended(row, parsed_file),
        Format::SpotifyAccount => spotify::account(row, parsed_file),
        Format::PanoCsv => pano::scrobble(row, parsed_file),
        Format::Tidal => tidal::stream(row, parsed_file),
        Format::Csv => plain::play(row, parsed_file),
        _ => lastfm::scrobble(row, parsed_file),
    };
    parsed_file.current().take(line, draft)
}
