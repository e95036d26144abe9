//! Export files in, records out. A file is recognised by its content. No database and no network.

mod archive;
mod format;
mod harvest;
mod json;
mod mark;
mod metered;
mod record;
mod table;
mod tally;
mod times;

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};

use anyhow::{Result, bail, ensure};
use chrono_tz::Tz;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub use self::format::Format;
pub use self::harvest::Harvest;
use self::harvest::Harvests;
pub use self::mark::Mark;
pub use self::record::{Record, StoredPlay, write_header, write_trailer};
pub use self::tally::{Reason, Tally};
use self::times::Clock;
pub use self::times::DateOrder;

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
pub fn read(file: &File, options: Options, progress: &dyn Fn(u64)) -> Result<Vec<Harvest>> {
    let size = file.metadata()?.len();
    ensure!(size > 0, "the file is empty");
    ensure!(size <= MAX_FILE_BYTES, "the file is over {} GiB", MAX_FILE_BYTES >> 30);

    let mut input = BufReader::with_capacity(1 << 16, Watched { file, progress });
    let mut harvests = read_once(&mut input, options)?;
    if let Some(order) = harvests.clock.order_to_read_again_with()? {
        drop(harvests);
        harvests = read_once(&mut input, Options { date_order: Some(order), ..options })?;
    }
    harvests.finish()
}

fn read_once(input: &mut (impl Read + Seek), options: Options) -> Result<Harvests> {
    let mut harvests = Harvests::new(Clock::new(options));
    input.rewind()?;
    let is_zip = archive::is_zip(&head_of(input)?);
    input.rewind()?;
    if is_zip {
        archive::read(input, &mut harvests)?;
    } else {
        read_text(input, &mut harvests)?;
    }
    Ok(harvests)
}

/// Fails for a file that is not recognised. Trouble after that is noted in its harvest.
fn read_text(input: impl Read, harvests: &mut Harvests) -> Result<()> {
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
        Some(layout) => table::read(whole, &layout, harvests),
        None if lower.starts_with(['[', '{']) => json::read(whole, &start, harvests),
        None => match table::missing_column(&start) {
            Some(column) => bail!("its header has no {column} column; {NEEDED_COLUMNS}"),
            None => bail!(
                "this is not a listening history that spinslip knows; {NEEDED_COLUMNS}, and JSON nothing before its first bracket"
            ),
        },
    };
    harvests.end_of_text(outcome)
}

fn head_of(input: &mut impl Read) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

struct Watched<'a> {
    file: &'a File,
    progress: &'a dyn Fn(u64),
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (self.progress)(self.file.stream_position()?);
        self.file.read(buffer)
    }
}

impl Seek for Watched<'_> {
    fn seek(&mut self, position: std::io::SeekFrom) -> std::io::Result<u64> {
        self.file.seek(position)
    }
}
