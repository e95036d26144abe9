//! What lastexport.py saves from Last.fm or Libre.fm: tabs, no header and no quoting.

use csv::StringRecord;
use uuid::Uuid;

use super::layout::{TableLayout, first_rows, is_header, is_requoted};
use super::rows::Dialect;
use crate::formats::Format;
use crate::formats::times::{FIRST_REAL_SECOND, number};

const COLUMNS: &str = "timestamp title artist album trackmbid artistmbid albummbid";
const NAMED_CELLS: usize = 4;

/// Unix time and the cells for the ids tell it from another table that starts with a time.
pub fn recognise(dialect: Dialect, head: &str) -> Option<TableLayout> {
    let dialect = Dialect { quoted: dialect.separator != b'\t' || is_requoted(head), ..dialect };
    let rows = first_rows(dialect, head);
    let has_cells_for_ids = |row: &StringRecord| {
        let mut ids = row.iter().skip(NAMED_CELLS).take(3).map(str::trim);
        let has_an_id = ids.clone().any(|id| !id.is_empty());
        (has_an_id || row.len() == COLUMNS.split(' ').count())
            && ids.all(|id| id.is_empty() || Uuid::try_parse(id).is_ok())
    };
    let is_timed = |row: &StringRecord| {
        number(row[0].trim()).is_some_and(|time| time >= FIRST_REAL_SECOND as f64)
    };
    let first_play = rows.iter().position(|row| has_cells_for_ids(row) && is_timed(row))?;
    let mut layout = TableLayout::headerless(Format::Lastexport, dialect, COLUMNS, &rows);
    layout.assumption = (dialect.separator != b'\t').then_some(
        "it has no header, so it was read as lastexport's: time, title, artist and album",
    );
    (!rows[..first_play].iter().any(|row| is_header(row, 0) && !has_cells_for_ids(row)))
        .then_some(layout)
}
