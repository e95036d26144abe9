//! JSON exports: one document or a row a line, streamed, and known by the keys of their rows.

mod document;
mod lastfm_official;
mod own;
mod scrobblers;
mod shapes;
mod youtube;

use std::io::{BufRead, BufReader, Read};

use anyhow::{Error, Result, anyhow};

use self::shapes::{ReadRow, format_of, why_unrecognised};
pub use self::youtube::YoutubeWordings;
use super::advice::{NOT_RECOGNISED, some_of};
use super::limits::MAX_JSON_ROW_BYTES;
use super::metered::Meter;
use super::parsed_file::ParsedFile;
use super::record::HEADER_KEY;
use super::{Format, Reason};
use crate::json::Fields;

/// A large file of something else is turned down after this many rows.
const MAX_ROWS_UNRECOGNISED: usize = 200;

pub fn read(input: impl Read, head: &str, parsed_file: &mut ParsedFile) -> Result<()> {
    let first_rows: Vec<_> = head.lines().take(20).filter_map(Fields::parse).collect();
    let header = head.trim_start().lines().next().and_then(Fields::parse);
    if header.is_some_and(|header| header.raw(HEADER_KEY).is_some()) {
        return own::read(input, parsed_file);
    }
    let is_lines =
        head.trim_start().starts_with('{') && first_rows.iter().any(|row| format_of(row).is_some());
    let mut rows = Rows { parsed_file, is_lines, reader: None, before_recognition: Vec::new() };
    if is_lines {
        return for_each_line(input, |line, text| rows.take(line, text));
    }
    let other_keys =
        document::for_each_row(input, &mut |line, row| rows.take(line, Some(row.get())))?;
    if rows.reader.is_some() {
        return Ok(());
    }
    let first_line = || why_unrecognised(head.trim_start().lines().next()?);
    Err(match rows.why_unrecognised().or_else(first_line) {
        Some(lack) => lack,
        None if other_keys.is_empty() => anyhow!("{NOT_RECOGNISED}: this JSON is empty of rows"),
        None => anyhow!(
            "{NOT_RECOGNISED}: it is JSON with {}, and no list of plays",
            some_of(other_keys)
        ),
    })
}

/// The rows of one text. The first that has a format's keys decides for all.
struct Rows<'a> {
    parsed_file: &'a mut ParsedFile,
    is_lines: bool,
    reader: Option<ReadRow>,
    before_recognition: Vec<(u64, Option<String>)>,
}

impl Rows<'_> {
    fn why_unrecognised(&self) -> Option<Error> {
        self.before_recognition.iter().find_map(|(_, text)| why_unrecognised(text.as_ref()?))
    }

    /// `text` is `None` for a line that is not UTF-8.
    fn take(&mut self, line: u64, text: Option<&str>) -> Result<()> {
        let row = text
            .ok_or(Reason::NotUtf8)
            .and_then(|text| Fields::parse(text).ok_or(Reason::Malformed));
        if let Some(read_row) = self.reader {
            let draft = row.and_then(|row| read_row(&row, self.parsed_file));
            return self.parsed_file.current().take(line, draft);
        }
        self.before_recognition.push((line, text.map(|text| text.chars().take(1 << 16).collect())));
        let Some((format, read_row)) = row.ok().as_ref().and_then(format_of) else {
            if self.before_recognition.len() >= MAX_ROWS_UNRECOGNISED {
                return Err(self.why_unrecognised().unwrap_or_else(|| anyhow!(NOT_RECOGNISED)));
            }
            return Ok(());
        };
        self.parsed_file.recognised(match format {
            Format::ListenBrainzArray if self.is_lines && self.parsed_file.member.is_some() => {
                Format::ListenBrainzZip
            }
            Format::ListenBrainzArray if self.is_lines => Format::ListenBrainzLines,
            format => format,
        })?;
        self.reader = Some(read_row);
        let waiting = std::mem::take(&mut self.before_recognition);
        waiting.into_iter().try_for_each(|(line, text)| self.take(line, text.as_deref()))
    }
}

/// Each line that is not blank, with its number.
fn for_each_line(
    input: impl Read,
    mut take: impl FnMut(u64, Option<&str>) -> Result<()>,
) -> Result<()> {
    let meter = Meter::new(MAX_JSON_ROW_BYTES);
    for (number, line) in (1..).zip(BufReader::new(meter.watch(input)).split(b'\n')) {
        meter.start_row();
        let line = line?;
        if !line.trim_ascii().is_empty() {
            take(number, str::from_utf8(&line).ok())?;
        }
    }
    Ok(())
}
