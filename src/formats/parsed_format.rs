//! A file's records of one format, kept on disk until they are stored, and the count of its rows.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::limits::MAX_ROWS;
use super::times::FIRST_REAL_SECOND;
use super::{Format, Reason, Record, RowCounts};
use crate::json::Fields;
use crate::model::{Checked, Draft, Play, Provenance, StoredPlay, Track, derived_id};

const DAMAGED: &str = "a temporary file is damaged";

/// Where a play's record is in the temporary file.
pub struct IndexedPlay {
    pub seen_at: DateTime<Utc>,
    length: u32,
    offset: u64,
}

pub struct ParsedFormat {
    pub format: Format,
    pub rows: RowCounts,
    pub plays: u64,
    pub records: u64,
    /// Of the plays' ids and the owner's choices, in the order of the records.
    pub fingerprint: Sha256,
    index: Vec<IndexedPlay>,
    written_bytes: u64,
    /// A later play has a wrong time, and would stay at the top of the card.
    latest: DateTime<Utc>,
    ids: HashSet<Uuid>,
    file: BufWriter<File>,
    max_bytes: u64,
}

impl ParsedFormat {
    pub(super) fn new(format: Format, max_temporary_bytes: u64) -> Result<Self> {
        let file = tempfile::tempfile().context("cannot create a temporary file")?;
        Ok(Self {
            format,
            rows: RowCounts::default(),
            plays: 0,
            fingerprint: Sha256::new(),
            index: Vec::new(),
            written_bytes: 0,
            records: 0,
            latest: Utc::now() + TimeDelta::days(1),
            ids: HashSet::new(),
            file: BufWriter::with_capacity(1 << 16, file),
            max_bytes: max_temporary_bytes,
        })
    }

    /// Accounts for one row.
    pub fn take(&mut self, line: u64, row: Result<Draft, Reason>) -> Result<()> {
        self.count_row()?;
        self.settle(line, row)
    }

    pub fn count_row(&mut self) -> Result<()> {
        self.rows.read += 1;
        ensure!(self.rows.read.max(self.records) <= MAX_ROWS, "the file has over {MAX_ROWS} rows");
        Ok(())
    }

    /// Keeps or skips a row that has been counted.
    pub fn settle(&mut self, line: u64, row: Result<Draft, Reason>) -> Result<()> {
        match row.and_then(|draft| self.check(draft)) {
            Ok(play) => self.keep(line, &Record::Play(play)),
            Err(reason) => {
                self.rows.skip(reason, line);
                Ok(())
            }
        }
    }

    pub fn keep(&mut self, line: u64, record: &Record) -> Result<()> {
        let mut bytes = Vec::with_capacity(512);
        record.write(&mut bytes)?;
        if let Record::Play(StoredPlay { play, .. }) = record {
            if !self.ids.insert(play.id) {
                self.rows.skip(Reason::Duplicate, line);
                return Ok(());
            }
            let (length, offset) = (bytes.len() as u32, self.written_bytes);
            self.index.push(IndexedPlay { seen_at: play.seen_at, length, offset });
            self.fingerprint.update(play.id);
            self.plays += 1;
        } else if let Record::Correction(_) | Record::Dismissal(_) | Record::Cover(_) = record {
            self.fingerprint.update(&bytes);
        }
        self.records += 1;
        self.written_bytes += bytes.len() as u64;
        self.check_size()?;
        self.file.write_all(&bytes).context("cannot write a temporary file")
    }

    pub fn bytes_per_record(&self) -> u64 {
        self.written_bytes / self.records.max(1)
    }

    fn check_size(&self) -> Result<()> {
        ensure!(
            self.written_bytes <= self.max_bytes,
            "it holds far more than a history of its size would; if it is a zip, unpack it first"
        );
        Ok(())
    }

    /// Refuses a file that outgrew its limit, and frees what only reading needed.
    pub(super) fn finish(mut self) -> Result<Self> {
        self.check_size()?;
        self.file.flush().context("cannot write a temporary file")?;
        Ok(Self { ids: HashSet::new(), ..self })
    }

    pub fn has(&self, started_at: DateTime<Utc>, track: &Track) -> bool {
        self.ids.contains(&derived_id(started_at, track))
    }

    fn check(&self, draft: Draft) -> Result<StoredPlay<Checked<Play>>, Reason> {
        if !(FIRST_REAL_SECOND..=self.latest.timestamp()).contains(&draft.started_at.timestamp()) {
            return Err(Reason::BadTime);
        }
        let (source, played_ms) = (self.format.source().to_owned(), draft.played_ms);
        Ok(StoredPlay {
            play: draft.check().map_err(|_| Reason::NoName)?,
            provenance: Provenance { source, played_ms, ..Provenance::default() },
        })
    }

    pub fn take_plays_by_time(&mut self) -> Vec<IndexedPlay> {
        self.index.sort_unstable_by_key(|play| (play.seen_at, play.offset));
        std::mem::take(&mut self.index)
    }

    pub fn play_at(&self, play: &IndexedPlay) -> Result<StoredPlay<Checked<Play>>> {
        let mut line = vec![0; play.length as usize];
        self.file.get_ref().read_exact_at(&mut line, play.offset)?;
        let Record::Play(play) = read_back(str::from_utf8(&line)?)? else { bail!(DAMAGED) };
        Ok(play)
    }

    /// The records again, from the start, each with its size in bytes.
    pub fn into_records(self) -> Result<impl Iterator<Item = Result<(Record, usize)>> + Send> {
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        Ok(BufReader::with_capacity(1 << 16, file).lines().map(|line| {
            let line = line?;
            Ok((read_back(&line)?, line.len()))
        }))
    }
}

fn read_back(line: &str) -> Result<Record> {
    Fields::parse(line).as_ref().and_then(Record::read).context(DAMAGED)
}
