//! Zips, as the services hand them out: among much else, and sometimes one inside another.
//! A single file may also come gzipped.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::advice::{IS_SPREADSHEET, NearMiss, first_few};
use super::limits::{MAX_UNPACKED_BYTES, MAX_ZIP_DEPTH, MAX_ZIP_MEMBERS, max_grown_bytes};
use super::parsed_file::ParsedFile;
use super::text::{head_of, read_text};

const MEMBER_SIGNATURE: &[u8] = b"PK\x03\x04";

pub fn is_zip(head: &[u8]) -> bool {
    head.starts_with(MEMBER_SIGNATURE) || head.starts_with(b"PK\x05\x06")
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
    is_spreadsheet: bool,
    last_refusal: String,
}

pub fn read(input: impl Read + Seek, size: u64, parsed_file: &mut ParsedFile) -> Result<()> {
    let mut unpacking = Unpacking { max_bytes: max_grown_bytes(size), ..Unpacking::default() };
    unpacking.read(open(input)?, 1, parsed_file)?;
    if parsed_file.is_empty() {
        ensure!(parsed_file.damaged.is_empty(), first_few(&parsed_file.damaged, "; "));
        ensure!(!unpacking.is_spreadsheet, IS_SPREADSHEET);
        ensure!(parsed_file.near_misses.is_empty(), first_few(&parsed_file.near_misses, "; "));
        bail!(match &parsed_file.passed_over[..] {
            [] => "the zip is empty".to_owned(),
            [_] => unpacking.last_refusal,
            members => format!(
                "no file in this zip is a listening history that spinslip knows; it holds {}",
                first_few(members, ", ")
            ),
        });
    }
    Ok(())
}

/// A zip lists its members at its end. Without that list, the last that can be found is named.
fn open<R: Read + Seek>(mut input: R) -> Result<ZipArchive<R>> {
    if ZipArchive::new(&mut input).is_ok() {
        return Ok(ZipArchive::new(input)?);
    }
    let place = last_member(input).map(|name| format!(", in or after {name}")).unwrap_or_default();
    bail!("the zip is damaged or cut short{place}; download it again")
}

/// A zip that was streamed does not give a member's size before it, so its headers cannot be
/// followed from the front, and are searched for from the back.
fn last_member(mut input: impl Read + Seek) -> Option<String> {
    const BLOCK_BYTES: u64 = 1 << 16;
    const OVERLAP_BYTES: u64 = 1 << 10;
    let blocks = input.seek(SeekFrom::End(0)).ok()?.div_ceil(BLOCK_BYTES);
    (0..blocks).rev().find_map(|block| {
        let mut bytes = Vec::new();
        input.seek(SeekFrom::Start(block * BLOCK_BYTES)).ok()?;
        input.by_ref().take(BLOCK_BYTES + OVERLAP_BYTES).read_to_end(&mut bytes).ok()?;
        (0..bytes.len()).rev().find_map(|start| member_name(&bytes[start..]))
    })
}

/// `None` unless the bytes begin with a member's header, in which the name is at byte 30.
fn member_name(bytes: &[u8]) -> Option<String> {
    let (header, rest) =
        bytes.starts_with(MEMBER_SIGNATURE).then(|| bytes.split_at_checked(30))??;
    let name = rest.get(..u16::from_le_bytes([header[26], header[27]]).into())?;
    let is_name = !name.is_empty() && !name.iter().any(u8::is_ascii_control);
    is_name.then(|| String::from_utf8_lossy(name).into_owned())
}

/// Unpacks a member into nothing, so that a damaged one is refused before any of it is read.
fn verify(zip: &mut ZipArchive<impl Read + Seek>, index: usize) -> Result<()> {
    let member = zip.by_index(index)?;
    let size = member.size();
    let unpacked = io::copy(&mut member.take(size + 1), &mut io::sink())?;
    ensure!(unpacked <= size, "it is larger than it says");
    Ok(())
}

impl Unpacking {
    fn read(
        &mut self,
        mut zip: ZipArchive<impl Read + Seek>,
        depth: u32,
        parsed_file: &mut ParsedFile,
    ) -> Result<()> {
        self.members += zip.len();
        ensure!(
            self.members <= MAX_ZIP_MEMBERS,
            "the zip holds over {MAX_ZIP_MEMBERS} files; unpack it and import the history"
        );
        for index in 0..zip.len() {
            // A member that cannot be opened is named when its turn comes.
            let size = zip.by_index_raw(index).map_or(0, |member| member.size());
            self.bytes = self.bytes.saturating_add(size);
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

        (0..zip.len()).try_for_each(|index| self.read_member(&mut zip, index, depth, parsed_file))
    }

    /// A damaged member costs only itself.
    fn read_member(
        &mut self,
        zip: &mut ZipArchive<impl Read + Seek>,
        index: usize,
        depth: u32,
        parsed_file: &mut ParsedFile,
    ) -> Result<()> {
        let name = zip.name_for_index(index).context("the zip is damaged")??.into_owned();
        // The second is what macOS adds beside each file that it zips.
        if name.ends_with(['/', '\\']) || name.starts_with("__MACOSX/") {
            return Ok(());
        }
        if ["xl/workbook.xml", "content.xml"].contains(&name.as_str()) {
            self.is_spreadsheet = true;
        }
        let unreadable = |error| format!("{name} in the zip could not be read ({error})");
        if let Err(error) = verify(zip, index) {
            parsed_file.damaged.push(unreadable(error));
            return Ok(());
        }
        let mut member = zip.by_index(index)?;
        let head = head_of(&mut member)?;
        let (is_nested, mut whole) = (is_zip(&head), Cursor::new(head).chain(member));
        if is_nested {
            ensure!(depth < MAX_ZIP_DEPTH, "zips are nested more than {MAX_ZIP_DEPTH} deep");
            let mut nested = tempfile::tempfile()?;
            io::copy(&mut whole, &mut nested)?;
            match open(BufReader::new(nested)) {
                Ok(nested) => self.read(nested, depth + 1, parsed_file)?,
                Err(error) => parsed_file.damaged.push(unreadable(error)),
            }
            return Ok(());
        }
        parsed_file.member = Some(name.clone());
        if let Err(error) = read_text(whole, parsed_file) {
            self.last_refusal = format!("{name}: {error}");
            if name.ends_with("history.html") || error.is::<NearMiss>() {
                parsed_file.near_misses.push(self.last_refusal.clone());
            } else {
                parsed_file.passed_over.push(name);
            }
        }
        Ok(())
    }
}
