//! Reading a user's file, of bounded size.

use std::fs::File;
use std::io::{Read, stdin};
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub const STANDARD_INPUT: &str = "-";
const MAX_MEBIBYTES: u64 = 256;

/// Reads the text of a file, or of standard input for `-`.
pub fn read(path: &Path) -> Result<String> {
    let text = if path == STANDARD_INPUT {
        text_of(stdin())
    } else {
        File::open(path).map_err(Into::into).and_then(text_of)
    };
    text.with_context(|| format!("cannot read {path:?}"))
}

fn text_of(source: impl Read) -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), MAX_MEBIBYTES << 20);
    source.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it is over {MAX_MEBIBYTES} MiB");
    let text = str::from_utf8(&bytes).ok().context("it is not UTF-8; save it as that")?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
