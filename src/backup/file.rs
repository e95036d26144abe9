//! The backup file: one gzip stream, of a line of JSON and then the rows that it lists.
//!
//! gzip's checksum and length tell a whole file from a damaged or a cut one. These functions block.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, ErrorKind, Read, Seek, Write};

use anyhow::{Context, Result};
use chrono::{DateTime, SubsecRound, Utc};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use crate::store::{BackupError, Contents, Store, latest_schema_version};

const FORMAT: u32 = 1;

/// Every backup begins with these bytes, since that field is the manifest's first.
const SIGNATURE: &[u8] = br#"{"spinslip_backup":"#;
const GZIP_SIGNATURE: [u8; 2] = [0x1f, 0x8b];

const MAX_MANIFEST_BYTES: u64 = 1024 * 1024;
const MAX_ROW_BYTES: u64 = 128 * 1024 * 1024;
const BUFFER_BYTES: usize = 128 * 1024;

/// Higher levels take much longer, on the cores that take plays, and save little.
const COMPRESSION: Compression = Compression::new(2);

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    spinslip_backup: u32,
    made_by: String,
    pub made_at: DateTime<Utc>,
    #[serde(flatten)]
    pub contents: Contents,
}

#[derive(Deserialize)]
struct Format {
    spinslip_backup: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it is not a backup; `spinslip import` reads exports")]
    NotABackup,
    #[error("it is cut short; copy or download it again, or use an earlier backup")]
    Cut,
    #[error("it is damaged; copy or download it again, or use an earlier backup")]
    Damaged,
    #[error("a newer spinslip made it; restore it with that version or a later one")]
    FromTheFuture,
    #[error(transparent)]
    Unreadable(std::io::Error),
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            ErrorKind::UnexpectedEof => Self::Cut,
            ErrorKind::InvalidInput | ErrorKind::InvalidData => Self::Damaged,
            _ => Self::Unreadable(error),
        }
    }
}

/// Writes a backup into an empty file, and reads it back.
pub async fn write(store: &Store, file: &File) -> Result<Manifest> {
    let snapshot = store.snapshot().await?;
    let manifest = Manifest {
        spinslip_backup: FORMAT,
        made_by: concat!("spinslip ", env!("CARGO_PKG_VERSION")).to_owned(),
        made_at: Utc::now().trunc_subsecs(0),
        contents: snapshot.contents.clone(),
    };
    let mut output = BufWriter::with_capacity(BUFFER_BYTES, GzEncoder::new(file, COMPRESSION));
    writeln!(output, "{}", serde_json::to_string(&manifest)?)?;
    snapshot.write_rows(&mut output).await?;
    output.into_inner().map_err(|error| error.into_error())?.finish()?;
    file.sync_all()?;
    Ok(CheckedBackup::new(file).context("what was written does not read back")?.manifest)
}

impl Manifest {
    /// Reads no further than the manifest, so the rest of the file may be damaged.
    pub fn of(file: &File) -> Result<Self, Fault> {
        Ok(open(file)?.0)
    }
}

/// A backup that has been read from its first byte to its last.
pub struct CheckedBackup<'a> {
    file: &'a File,
    pub manifest: Manifest,
}

impl<'a> CheckedBackup<'a> {
    pub fn new(file: &'a File) -> Result<Self, Fault> {
        let (manifest, mut rows) = open(file)?;
        for _ in manifest.contents.tables.iter().flat_map(|table| 0..table.rows) {
            let length = rows.by_ref().take(MAX_ROW_BYTES).skip_until(b'\n')?;
            if !(1..MAX_ROW_BYTES).contains(&(length as u64)) {
                return Err(Fault::Damaged);
            }
        }
        // The checksum is compared when the end is met.
        if !rows.fill_buf()?.is_empty() {
            return Err(Fault::Damaged);
        }
        Ok(Self { file, manifest })
    }

    /// Fails with `BackupError::HoldsData` unless the database is empty.
    pub async fn restore(&self, store: &Store) -> Result<(), BackupError> {
        let (manifest, mut rows) = open(self.file).map_err(std::io::Error::other)?;
        store.restore(&manifest.contents, &mut rows).await
    }
}

fn open(mut file: &File) -> Result<(Manifest, impl BufRead), Fault> {
    let mut start = [0; 2];
    file.rewind()?;
    file.read_exact(&mut start)?;
    if start != GZIP_SIGNATURE {
        return Err(Fault::NotABackup);
    }
    file.rewind()?;
    let mut input = BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(file));
    let mut line = Vec::new();
    input.by_ref().take(MAX_MANIFEST_BYTES).read_until(b'\n', &mut line)?;
    match parse_manifest(&line) {
        Ok(manifest) => Ok((manifest, input)),
        // Damage can make the first line say anything, so the checksum has the last word.
        Err(fault) => {
            Err(std::io::copy(&mut input, &mut std::io::sink()).map_or_else(Fault::from, |_| fault))
        }
    }
}

fn parse_manifest(line: &[u8]) -> Result<Manifest, Fault> {
    if !line.starts_with(SIGNATURE) {
        return Err(Fault::NotABackup);
    }
    if serde_json::from_slice(line).is_ok_and(|it: Format| it.spinslip_backup > FORMAT) {
        return Err(Fault::FromTheFuture);
    }
    let manifest: Manifest = serde_json::from_slice(line).map_err(|_| Fault::Damaged)?;
    if manifest.contents.schema_version > latest_schema_version() {
        return Err(Fault::FromTheFuture);
    }
    Ok(manifest)
}
