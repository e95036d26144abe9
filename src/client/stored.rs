//! The form of the client's files: JSON in an envelope with a format version and a checksum.

use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use sha2::{Digest, Sha256};

use super::disk;

/// Every later release must go on reading this one.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    format: u32,
    /// The checksum covers the body's bytes, because a flipped bit can leave valid JSON.
    sha256: String,
    #[serde(borrow)]
    body: &'a RawValue,
}

/// The messages quote nothing from the file, which may hold a secret.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(transparent)]
    Disk(#[from] io::Error),
    #[error("{0} is damaged")]
    Damaged(PathBuf),
    #[error("{0} is in format {1}, which needs a newer spinslip")]
    Newer(PathBuf, u32),
}

pub fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = to_raw_value(value)?;
    let envelope = Envelope { format: FORMAT, sha256: checksum(&body), body: &body };
    let mut bytes = serde_json::to_vec(&envelope)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// Returns `None` if there is no such file.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Unreadable> {
    let Some(bytes) = disk::read(path)? else { return Ok(None) };
    let damaged = || Unreadable::Damaged(path.to_owned());
    let envelope: Envelope = serde_json::from_slice(&bytes).map_err(|_| damaged())?;
    if envelope.format > FORMAT {
        return Err(Unreadable::Newer(path.to_owned(), envelope.format));
    }
    if envelope.sha256 != checksum(envelope.body) {
        return Err(damaged());
    }
    serde_json::from_str(envelope.body.get()).map(Some).map_err(|_| damaged())
}

fn checksum(body: &RawValue) -> String {
    hex::encode(Sha256::digest(body.get()))
}
