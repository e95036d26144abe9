//! Export files in, records out. A file is recognised by its content. No database and no network.

mod advice;
mod archive;
mod format;
mod former;
mod itunes;
mod json;
mod limits;
mod metered;
mod named_row;
mod pano;
mod parsed_file;
mod parsed_format;
mod play_activity;
mod play_index;
mod record;
mod row_counts;
mod spotify;
mod table;
mod text;
mod times;

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use anyhow::{Result, ensure};
use chrono_tz::Tz;

pub use self::format::Format;
pub use self::former::{ChangedReading, Reading};
use self::limits::max_grown_bytes;
pub use self::limits::{MAX_FILE_BYTES, MAX_ROWS};
use self::parsed_file::ParsedFile;
pub use self::parsed_format::ParsedFormat;
pub use self::play_index::{IndexedPlay, PlayIndex};
pub use self::record::{Record, write_header, write_trailer};
pub use self::row_counts::{Reason, RowCounts};
use self::text::{head_of, read_text};
pub use self::times::DateOrder;

/// The least that counts as a play in the raw log of a player.
const MIN_PLAYED_MS: f64 = 30_000.0;

#[derive(Clone, Copy)]
pub struct Options {
    /// For all the times in a table that name no zone.
    pub time_zone: Option<Tz>,
    /// Without that, for those that are on the listener's own clock.
    pub account_zone: Tz,
    /// For dates such as 03/04/2024. Without it the file itself has to show which.
    pub date_order: Option<DateOrder>,
    /// Whether the plays of Spotify's private sessions are wanted.
    pub include_private: bool,
}

/// Whether a cell needs an apostrophe before it, for a spreadsheet not to take it for a formula.
/// One that has apostrophes of its own there gets another, so that reading can take one off.
pub fn needs_formula_escape(cell: &str) -> bool {
    cell.trim_start_matches('\'').starts_with(['=', '+', '-', '@'])
}

/// Reads a whole file, and reports each stretch of it to `progress` by where it has got to.
/// A zip may hold several formats; the most precise comes first.
pub fn read(file: &File, options: Options, progress: &dyn Fn(u64)) -> Result<Vec<ParsedFormat>> {
    let size = file.metadata()?.len();
    ensure!(size > 0, "the file is empty");
    ensure!(size <= MAX_FILE_BYTES, "the file is over {} GiB", MAX_FILE_BYTES >> 30);

    let mut input = BufReader::with_capacity(1 << 16, ProgressReader { file, progress });
    let start = |options| ParsedFile::new(options, max_grown_bytes(size));
    let mut parsed_file = read_once(&mut input, size, start(options))?;
    // Some rows can be understood only in the light of the whole file.
    let date_order = parsed_file.order_to_read_again_with()?;
    let has_other_events = parsed_file.youtube.shows_other_events();
    if date_order.is_some() || has_other_events {
        parsed_file = start(Options { date_order: date_order.or(options.date_order), ..options });
        parsed_file.youtube.is_language_known = has_other_events;
        parsed_file = read_once(&mut input, size, parsed_file)?;
    }
    parsed_file.finish()
}

fn read_once(
    input: &mut (impl Read + Seek),
    size: u64,
    mut parsed_file: ParsedFile,
) -> Result<ParsedFile> {
    input.rewind()?;
    let head = head_of(input)?;
    input.rewind()?;
    if archive::is_zip(&head) {
        archive::read(input, size, &mut parsed_file)?;
    } else if archive::is_gzip(&head) {
        archive::read_gzip(input, size, &mut parsed_file)?;
    } else {
        read_text(input, &mut parsed_file)?;
    }
    Ok(parsed_file)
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
