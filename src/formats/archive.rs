//! Zips, as the services hand them out: among much else, and sometimes one inside another.
//! A single file may also come gzipped.

use std::io::{self, BufReader, Cursor, Read, Seek};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::advice::IS_SPREADSHEET;
use super::limits::{MAX_UNPACKED_BYTES, MAX_ZIP_DEPTH, MAX_ZIP_MEMBERS, max_grown_bytes};
use super::parsed_file::ParsedFile;
use super::text::{head_of, read_text};

pub fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

pub fn is_gzip(head: &[u8]) -> bool {
    head.starts_with(b"\x1f\x8b")
}

/// The whole is unpacked first, so that a damaged one is refused before any of it is read.
pub fn read_gzip(input: impl Read, size: u64, parsed_file: &mut ParsedFile) -> Result<()> {
    let (mut unpacked, max_bytes) =
        (tempfile::tempfile()?, max_grown_bytes(size).min(MAX_UNPACKED_BYTES));
    let bytes = io::copy(&mut MultiGzDecoder::new(input).take(max_bytes + 1), &mut unpacked);
    ensure!(
        bytes.context("the .gz is damaged or cut short")? <= max_bytes,
        "the .gz unpacks to far more than a history of its size would; unpack it and import the history"
    );
    unpacked.rewind()?;
    read_text(unpacked, parsed_file)
}

/// What has been used of the limits, by all the zips within one file.
#[derive(Default)]
struct Unpacking {
    bytes: u64,
    max_bytes: u64,
    members: usize,
    /// Why a member that looks like a history could not be used.
    hint: Option<String>,
    last_refusal: String,
}

pub fn read(input: impl Read + Seek, size: u64, parsed_file: &mut ParsedFile) -> Result<()> {
    let mut unpacking = Unpacking { max_bytes: max_grown_bytes(size), ..Unpacking::default() };
    unpacking.read(input, 1, parsed_file)?;
    if parsed_file.is_empty() {
        bail!(match unpacking.hint {
            Some(hint) => hint,
            None if parsed_file.passed_over.len() == 1 => unpacking.last_refusal,
            None => "no file in this zip is a listening history that spinslip knows".to_owned(),
        });
    }
    Ok(())
}

impl Unpacking {
    fn read(
        &mut self,
        input: impl Read + Seek,
        depth: u32,
        parsed_file: &mut ParsedFile,
    ) -> Result<()> {
        ensure!(depth <= MAX_ZIP_DEPTH, "zips are nested more than {MAX_ZIP_DEPTH} deep");
        let mut zip = ZipArchive::new(input).context("the zip is damaged or cut short")?;
        self.members += zip.len();
        ensure!(
            self.members <= MAX_ZIP_MEMBERS,
            "the zip holds over {MAX_ZIP_MEMBERS} files; unpack it and import the history"
        );
        for index in 0..zip.len() {
            self.bytes = self.bytes.saturating_add(zip.by_index_raw(index)?.size());
        }
        ensure!(
            self.bytes <= MAX_UNPACKED_BYTES,
            "the zip unpacks to over {} GiB; unpack it and import the history",
            MAX_UNPACKED_BYTES >> 30
        );
        ensure!(
            self.bytes <= self.max_bytes,
            "the zip unpacks to {} MiB, far more than a history of its size would; unpack it and import the history",
            self.bytes >> 20
        );

        for index in 0..zip.len() {
            let member = zip
                .by_index(index)
                .context("cannot unpack the zip; unpack it and import the history")?;
            let (name, size) = (member.name()?.into_owned(), member.size());
            // The second is what macOS adds beside each file that it zips.
            if member.is_dir() || name.starts_with("__MACOSX/") {
                continue;
            }
            if ["xl/workbook.xml", "content.xml"].contains(&name.as_str()) {
                self.hint = Some(IS_SPREADSHEET.to_owned());
            }
            // A member that is larger than it said is cut off there.
            let mut member = member.take(size + 1);
            let head =
                head_of(&mut member).with_context(|| format!("{name} in the zip is damaged"))?;
            let (is_nested, mut whole) = (is_zip(&head), Cursor::new(head).chain(member));
            if is_nested {
                let mut nested = tempfile::tempfile()?;
                io::copy(&mut whole, &mut nested)?;
                self.read(BufReader::new(nested), depth + 1, parsed_file)?;
                continue;
            }
            parsed_file.member = Some(name.clone());
            if let Err(error) = read_text(whole, parsed_file) {
                if name.ends_with("history.html") {
                    self.hint = Some(format!("{name}: {error}"));
                }
                self.last_refusal = format!("{name}: {error}");
                parsed_file.passed_over.push(name);
            }
        }
        Ok(())
    }
}
