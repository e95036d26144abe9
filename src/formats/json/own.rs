//! Reading spinslip's own export.

use std::io::Read;

use anyhow::{Result, ensure};

use super::for_each_line;
use crate::formats::parsed_file::ParsedFile;
use crate::formats::record::{HEADER_KEY, VERSION};
use crate::formats::{Format, Reason, Record};
use crate::json::Fields;

pub fn read(input: impl Read, parsed_file: &mut ParsedFile) -> Result<()> {
    let (mut records, mut promised, mut has_header) = (0.0, None, false);
    for_each_line(input, |line, text| {
        let row = text.and_then(Fields::parse).unwrap_or_default();
        if row.raw(HEADER_KEY).is_some() {
            let version = row.scalar_number(HEADER_KEY);
            ensure!(
                (1..=VERSION).any(|known| version == Some(known.into())),
                "a newer spinslip wrote this export; upgrade to import it"
            );
            has_header = true;
            return parsed_file.recognised(Format::Spinslip);
        }
        // Recognising the file forgave bytes that are not UTF-8.
        ensure!(has_header, "the export's first line is damaged");
        if row.scalar("type").is_some_and(|kind| kind == "end") {
            promised =
                Some(promised.unwrap_or(0.0) + row.scalar_number("records").unwrap_or(f64::NAN));
            return Ok(());
        }
        records += 1.0;
        let parsed = parsed_file.current();
        match Record::read(&row) {
            Some(record) => parsed.count_row().and_then(|()| parsed.keep(line, &record)),
            None => parsed.take(line, Err(Reason::Malformed)),
        }
    })?;
    ensure!(
        promised == Some(records),
        "the export is cut short, or lines have been added or removed"
    );
    Ok(())
}
