//! What lastexport.py saves from Last.fm or Libre.fm: tabs, no header and no quoting.

use csv::StringRecord;
use uuid::Uuid;

use super::layout::{TableLayout, first_rows, is_header, is_requoted};
use super::rows::Dialect;
use crate::formats::Format;
use crate::formats::times::TimeReader;

const COLUMNS: &str = "timestamp title artist album trackmbid artistmbid albummbid";
const NAMED_CELLS: usize = 4;

/// The cells for the ids tell it from another table that starts with a time.
pub fn recognise(dialect: Dialect, head: &str) -> Option<TableLayout> {
    let dialect = Dialect { quoted: dialect.separator != b'\t' || is_requoted(head), ..dialect };
    let rows = first_rows(dialect, head);
    let has_cells_for_ids = |row: &StringRecord| {
        let mut ids = row.iter().skip(NAMED_CELLS).take(3).map(str::trim);
        let has_an_id = ids.clone().any(|id| !id.is_empty());
        (has_an_id || row.len() == COLUMNS.split(' ').count())
            && ids.all(|id| id.is_empty() || Uuid::try_parse(id).is_ok())
    };
    let is_timed = |row: &StringRecord| TimeReader::default().time(Some(row[0].trim())).is_ok();
    let first_play = rows.iter().position(|row| has_cells_for_ids(row) && is_timed(row))?;
    (!rows[..first_play].iter().any(|row| is_header(row, 0) && !has_cells_for_ids(row)))
        .then(|| TableLayout::headerless(Format::Lastexport, dialect, COLUMNS, &rows))
}
