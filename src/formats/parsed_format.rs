//! A file's records of one format, kept on disk until they are stored, and the count of its rows.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use uuid::Uuid;

use super::limits::MAX_ROWS;
use super::times::FIRST_REAL_SECOND;
use super::{Format, MatchKey, Reason, Record, RowCounts};
use crate::json::Fields;
use crate::model::{Checked, Draft, Play, Provenance, StoredPlay, Track, derived_id};

pub struct ParsedFormat {
    pub format: Format,
    pub rows: RowCounts,
    /// One for each play, in the order of the records.
    pub match_keys: Vec<MatchKey>,
    pub records: u64,
    /// A later play has a wrong time, and would stay at the top of the card.
    latest: DateTime<Utc>,
    ids: HashSet<Uuid>,
    file: BufWriter<File>,
    /// What may still be written to the file. `None` once that was not enough.
    bytes_left: Option<u64>,
}

impl ParsedFormat {
    pub(super) fn new(format: Format, max_temporary_bytes: u64) -> Result<Self> {
        let file = tempfile::tempfile().context("cannot create a temporary file")?;
        Ok(Self {
            format,
            rows: RowCounts::default(),
            match_keys: Vec::new(),
            records: 0,
            latest: Utc::now() + TimeDelta::days(1),
            ids: HashSet::new(),
            file: BufWriter::with_capacity(1 << 16, file),
            bytes_left: Some(max_temporary_bytes),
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
        if let Record::Play(StoredPlay { play, provenance }) = record {
            if !self.ids.insert(play.id) {
                self.rows.skip(Reason::Duplicate, line);
                return Ok(());
            }
            self.match_keys.push(MatchKey::new(play, provenance));
        }
        self.records += 1;
        let mut line = Vec::with_capacity(512);
        record.write(&mut line)?;
        self.bytes_left = self.bytes_left.and_then(|left| left.checked_sub(line.len() as u64));
        self.check_size()?;
        self.file.write_all(&line).context("cannot write a temporary file")
    }

    fn check_size(&self) -> Result<()> {
        ensure!(
            self.bytes_left.is_some(),
            "it holds far more than a history of its size would; if it is a zip, unpack it first"
        );
        Ok(())
    }

    /// Refuses a file that outgrew its limit, and frees what only reading needed.
    pub(super) fn finish(self) -> Result<Self> {
        self.check_size()?;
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

    /// The records again, from the start, each with its size in bytes.
    pub fn into_records(self) -> Result<impl Iterator<Item = Result<(Record, usize)>> + Send> {
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        Ok(BufReader::with_capacity(1 << 16, file).lines().map(|line| {
            let line = line?;
            let record = Fields::parse(&line).as_ref().and_then(Record::read);
            Ok((record.context("a temporary file is damaged")?, line.len()))
        }))
    }
}
