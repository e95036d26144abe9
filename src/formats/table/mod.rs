//! Exports that are tables, as their services write them and as spreadsheets save them again.

mod apple;
mod layout;
mod rows;
mod scrobblers;

use std::io::{BufReader, Read};

use anyhow::Result;
use csv::{ByteRecord, StringRecord};

pub use self::apple::PlayActivity;
pub use self::layout::{Layout, missing_column, recognise};
use self::rows::Rows;
use super::harvest::Harvests;
use super::metered::Meter;
use super::times::number;
use super::{Format, Reason};

/// One row, with its cells by name.
struct Row<'a> {
    layout: &'a Layout,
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

pub fn read(input: impl Read, layout: &Layout, harvests: &mut Harvests) -> Result<()> {
    harvests.recognised(layout.format)?;
    if let Some(assumption) = layout.assumption {
        harvests.current().tally.warn(assumption);
    }
    let meter = Meter::default();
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
            Ok(cells) => take(&Row { layout, cells }, line, harvests)?,
            Err(_) => harvests.current().take(line, Err(Reason::NotUtf8))?,
        }
    }
    Ok(())
}

fn take(row: &Row<'_>, line: u64, harvests: &mut Harvests) -> Result<()> {
    let heard = match row.layout.format {
        _ if !row.layout.fits(&row.cells) => Err(Reason::Malformed),
        Format::AppleDailyTracks => return apple::take_daily_track(row, line, harvests),
        Format::ApplePlayActivity => return apple::take_event(row, line, harvests),
        Format::Rockbox => scrobblers::rockbox(row, harvests),
        Format::Csv => scrobblers::plain(row, harvests),
        _ => scrobblers::lastfm(row, &mut harvests.clock),
    };
    harvests.current().take(line, heard)
}
