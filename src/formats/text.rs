//! Telling a table from JSON and XML, in a file or in a member of a zip.

use std::io::{BufReader, Cursor, Read};

use anyhow::{Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::advice::{IS_SPREADSHEET, NEEDED_COLUMNS, NOT_RECOGNISED};
use super::parsed_file::ParsedFile;
use super::{archive, itunes, json, table};

/// This much of a file is looked at to recognise it.
const HEAD_BYTES: u64 = 64 << 10;

/// Fails for a file that is not recognised. Trouble after that is noted with its rows.
pub fn read_text(input: impl Read, parsed_file: &mut ParsedFile) -> Result<()> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let head = head_of(&mut text)?;
    ensure!(
        !archive::is_gzip(&head) && head.get(257..262) != Some(b"ustar"),
        "this is a .tar or .tgz, or a .gz inside another; unpack it and import the history"
    );
    ensure!(!head.starts_with(b"\xd0\xcf\x11\xe0"), IS_SPREADSHEET);
    ensure!(
        !head.starts_with(b"bplist"),
        "this is a binary property list; in iTunes or Music, choose File > Library > Export Library and import that XML"
    );
    let start = String::from_utf8_lossy(&head).into_owned();
    let whole = BufReader::with_capacity(1 << 16, Cursor::new(head).chain(text));

    let lower = start.trim_start().to_ascii_lowercase();
    if lower.starts_with("<html") || lower.starts_with("<!doctype html") {
        bail!(
            "this is a web page; in Google Takeout, set the history's format to JSON and export again"
        );
    }
    let is_xml = ["<?xml", "<!doctype plist", "<plist"].iter().any(|tag| lower.starts_with(tag));
    // A table comes before JSON, since an artist's name may start with a bracket.
    let outcome = match table::recognise(&start) {
        _ if is_xml && lower.contains("<plist") => itunes::read(whole, parsed_file),
        _ if is_xml => bail!("{NOT_RECOGNISED}: it is XML, but not an iTunes or Music library"),
        Some(layout) => table::read(whole, &start, &layout, parsed_file),
        None if lower.starts_with(['[', '{']) => json::read(whole, &start, parsed_file),
        None if lower.lines().any(starts_json) => {
            bail!("this is JSON with text before its first bracket; remove that text")
        }
        None if start.contains('\0') => bail!("{NOT_RECOGNISED}: it is not text"),
        None => match table::why_unrecognised(&start) {
            Some(lack) => return Err(lack),
            None => bail!(
                "{NOT_RECOGNISED}; {NEEDED_COLUMNS}, and JSON nothing before its first bracket"
            ),
        },
    };
    parsed_file.end_of_text(outcome)
}

fn starts_json(line: &str) -> bool {
    matches!(line, "[" | "{") || line.starts_with("{\"") || line.starts_with("[{")
}

pub fn head_of(input: &mut impl Read) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}
