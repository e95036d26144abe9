//! JSON exports: one document or a row a line, streamed, and known by the keys of their rows.

mod document;
mod own;
mod scrobblers;
mod services;

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, ensure};

use super::advice::JSON_NOT_RECOGNISED;
use super::limits::MAX_JSON_ROW_BYTES;
use super::metered::Meter;
use super::parsed_file::ParsedFile;
use super::record::HEADER_KEY;
use super::times::TimeReader;
use super::{Format, Reason};
use crate::json::Fields;
use crate::model::Draft;

/// A large file of something else is turned down after this many rows.
const MAX_ROWS_UNRECOGNISED: usize = 200;

type ReadRow = fn(&Fields<'_>, &mut TimeReader) -> Result<Draft, Reason>;

/// The keys that every row of a format has.
const FORMATS: [(&[&str], Format, ReadRow); 8] = [
    (&["ms_played", "ts"], Format::SpotifyExtended, services::spotify_extended),
    (&["msPlayed", "endTime"], Format::SpotifyAccount, services::spotify_account),
    (&["header", "title", "time"], Format::YoutubeMusic, services::youtube_music),
    (&["track_metadata", "listened_at"], Format::ListenBrainzArray, scrobblers::listenbrainz),
    (&["listened_at", "track", "artists"], Format::Koito, scrobblers::koito),
    (&["time", "track"], Format::Maloja, scrobblers::maloja),
    (&["track", "artist", "date"], Format::LastfmStats, scrobblers::lastfmstats),
    (&["name", "artist", "date"], Format::LastfmJson, scrobblers::lastfm),
];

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
        for_each_line(input, |line, text| rows.take(line, text))
    } else {
        document::for_each_row(input, &mut |line, row| rows.take(line, Some(row.get())))
    }
}

fn format_of(row: &Fields<'_>) -> Option<(Format, ReadRow)> {
    let found = FORMATS.iter().find(|(keys, ..)| keys.iter().all(|key| row.raw(key).is_some()));
    found.map(|(_, format, read_row)| (*format, *read_row))
}

/// The rows of one text. The first that has a format's keys decides for all.
struct Rows<'a> {
    parsed_file: &'a mut ParsedFile,
    is_lines: bool,
    reader: Option<ReadRow>,
    before_recognition: Vec<(u64, Option<String>)>,
}

impl Rows<'_> {
    /// `text` is `None` for a line that is not UTF-8.
    fn take(&mut self, line: u64, text: Option<&str>) -> Result<()> {
        let row = text
            .ok_or(Reason::NotUtf8)
            .and_then(|text| Fields::parse(text).ok_or(Reason::Malformed));
        if let Some(read_row) = self.reader {
            let draft = row.and_then(|row| {
                services::note_youtube_language(&row, self.parsed_file.current());
                read_row(&row, &mut self.parsed_file.clock)
            });
            return self.parsed_file.current().take(line, draft);
        }
        self.before_recognition.push((line, text.map(|text| text.chars().take(1 << 16).collect())));
        let Some((format, read_row)) = row.ok().as_ref().and_then(format_of) else {
            ensure!(self.before_recognition.len() < MAX_ROWS_UNRECOGNISED, JSON_NOT_RECOGNISED);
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
