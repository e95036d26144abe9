//! Exports that are tables, as their services write them and as spreadsheets save them again.

mod apple;
mod columns;
mod layout;
mod rows;
mod scrobblers;

use std::io::{BufReader, Read};

use anyhow::Result;
use csv::{ByteRecord, StringRecord};

pub use self::layout::{TableLayout, missing_column, recognise};
use self::rows::Rows;
use super::limits::MAX_TABLE_ROW_BYTES;
use super::metered::Meter;
use super::parsed_file::ParsedFile;
use super::times::number;
use super::{Format, Reason};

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

pub fn read(input: impl Read, layout: &TableLayout, parsed_file: &mut ParsedFile) -> Result<()> {
    parsed_file.recognised(layout.format)?;
    if let Some(assumption) = layout.assumption {
        parsed_file.current().rows.warn(assumption);
    }
    let meter = Meter::new(MAX_TABLE_ROW_BYTES);
    let mut rows = Rows::new(BufReader::new(meter.watch(input)), layout.dialect);
    let mut record = ByteRecord::new();
    let mut index = 0;
    while let Some(line) = rows.read(&mut record)? {
        meter.start_row();
        index += 1;
        if index <= layout.rows_before_data || layout.is_no_data(&record) {
            continue;
        }
        match StringRecord::from_byte_record(record.clone()) {
            Ok(cells) => take(&Row { layout, cells }, line, parsed_file)?,
            Err(_) => parsed_file.current().take(line, Err(Reason::NotUtf8))?,
        }
    }
    Ok(())
}

fn take(row: &Row<'_>, line: u64, parsed_file: &mut ParsedFile) -> Result<()> {
    let draft = match row.layout.format {
        _ if !row.layout.fits(&row.cells) => Err(Reason::Malformed),
        Format::AppleDailyTracks => return apple::take_daily_track(row, line, parsed_file),
        Format::ApplePlayActivity => return apple::take_event(row, line, parsed_file),
        Format::Rockbox => scrobblers::rockbox(row, parsed_file),
        Format::Csv => scrobblers::plain(row, parsed_file),
        _ => scrobblers::lastfm(row, &mut parsed_file.clock),
    };
    parsed_file.current().take(line, draft)
}
