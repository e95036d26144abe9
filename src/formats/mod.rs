//! Export files in, records out. A file is recognised by its content. No database and no network.

mod archive;
mod format;
mod json;
mod match_key;
mod metered;
mod parsed;
mod record;
mod row_counts;
mod table;
mod times;

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};

use anyhow::{Result, bail, ensure};
use chrono_tz::Tz;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub use self::format::Format;
pub use self::match_key::MatchKey;
use self::parsed::ParsedFile;
pub use self::parsed::ParsedFormat;
pub use self::record::{Record, StoredPlay, write_header, write_trailer};
pub use self::row_counts::{Reason, RowCounts};
pub use self::times::DateOrder;
use self::times::TimeReader;

pub const MAX_FILE_BYTES: u64 = 2 << 30;

/// A page of Last.fm's JSON is the largest real one, at about 1 MiB.
const MAX_ROW_BYTES: u64 = 16 << 20;

/// The least that counts as a play in the raw log of a player.
const MIN_PLAYED_MS: f64 = 30_000.0;

/// How much of a file is looked at to recognise it.
const HEAD_BYTES: u64 = 64 << 10;

const NEEDED_COLUMNS: &str = "a CSV file needs a header with columns named artist, title and time";
const JSON_NOT_RECOGNISED: &str =
    "this JSON is empty, or is not a listening history that spinslip knows";
const IS_SPREADSHEET: &str = "this is a spreadsheet; save it as \"CSV UTF-8\"";

#[derive(Clone, Copy)]
pub struct Options {
    /// For times that a file gives on a local clock.
    pub time_zone: Tz,
    /// For dates such as 03/04/2024. Without it the file itself has to show which.
    pub date_order: Option<DateOrder>,
}

/// Whether a cell needs an apostrophe before it, for a spreadsheet not to take it for a formula.
/// One that has apostrophes of its own there gets another, so that reading can take one off.
pub fn needs_guard(cell: &str) -> bool {
    cell.trim_start_matches('\'').starts_with(['=', '+', '-', '@'])
}

/// Reads a whole file, and reports each stretch of it to `progress` by where it has got to.
/// A zip may hold several formats; the most precise comes first.
pub fn read(file: &File, options: Options, progress: &dyn Fn(u64)) -> Result<Vec<ParsedFormat>> {
    let size = file.metadata()?.len();
    ensure!(size > 0, "the file is empty");
    ensure!(size <= MAX_FILE_BYTES, "the file is over {} GiB", MAX_FILE_BYTES >> 30);

    let mut input = BufReader::with_capacity(1 << 16, ProgressReader { file, progress });
    let mut parsed_file = read_once(&mut input, options)?;
    if let Some(order) = parsed_file.clock.order_to_read_again_with()? {
        drop(parsed_file);
        parsed_file = read_once(&mut input, Options { date_order: Some(order), ..options })?;
    }
    parsed_file.finish()
}

fn read_once(input: &mut (impl Read + Seek), options: Options) -> Result<ParsedFile> {
    let mut parsed_file = ParsedFile::new(TimeReader::new(options));
    input.rewind()?;
    let is_zip = archive::is_zip(&head_of(input)?);
    input.rewind()?;
    if is_zip {
        archive::read(input, &mut parsed_file)?;
    } else {
        read_text(input, &mut parsed_file)?;
    }
    Ok(parsed_file)
}

/// Fails for a file that is not recognised. Trouble after that is noted in its parsed.
fn read_text(input: impl Read, parsed_file: &mut ParsedFile) -> Result<()> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let head = head_of(&mut text)?;
    ensure!(
        !head.starts_with(b"\x1f\x8b"),
        "this is a .gz or .tgz; unpack it and import the history"
    );
    ensure!(!head.starts_with(b"\xd0\xcf\x11\xe0"), IS_SPREADSHEET);
    let start = String::from_utf8_lossy(&head).into_owned();
    let whole = BufReader::with_capacity(1 << 16, Cursor::new(head).chain(text));

    let lower = start.trim_start().to_ascii_lowercase();
    if lower.starts_with("<html") || lower.starts_with("<!doctype html") {
        bail!(
            "this is a web page; in Google Takeout, set the history's format to JSON and export again"
        );
    }
    // A table comes first, since an artist's name may start with a bracket.
    let outcome = match table::recognise(&start) {
        Some(layout) => table::read(whole, &layout, parsed_file),
        None if lower.starts_with(['[', '{']) => json::read(whole, &start, parsed_file),
        None => match table::missing_column(&start) {
            Some(column) => bail!("its header has no {column} column; {NEEDED_COLUMNS}"),
            None => bail!(
                "this is not a listening history that spinslip knows; {NEEDED_COLUMNS}, and JSON nothing before its first bracket"
            ),
        },
    };
    parsed_file.end_of_text(outcome)
}

fn head_of(input: &mut impl Read) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

struct ProgressReader<'a> {
    file: &'a File,
    progress: &'a dyn Fn(u64),
}

impl Read for ProgressReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (self.progress)(self.file.stream_position()?);
        self.file.read(buffer)
    }
}

impl Seek for ProgressReader<'_> {
    fn seek(&mut self, position: std::io::SeekFrom) -> std::io::Result<u64> {
        self.file.seek(position)
    }
}
