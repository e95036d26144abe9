//! A file's records of one format, kept on disk until they are stored, and the count of its rows.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::former::{ChangedReading, Reading};
use super::limits::MAX_ROWS;
use super::play_index::{IndexedPlay, PlayIndex, read_back};
use super::times::FIRST_REAL_SECOND;
use super::{Format, Reason, Record, RowCounts};
use crate::model::{Checked, Draft, Play, Provenance, StoredPlay, Track, derived_id};

pub struct ParsedFormat {
    pub format: Format,
    pub rows: RowCounts,
    pub plays: u64,
    pub records: u64,
    /// Of the plays' ids, the owner's choices and a library's counts, in the order of the records.
    pub fingerprint: Sha256,
    index: Vec<IndexedPlay>,
    changed_readings: Vec<ChangedReading>,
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
            changed_readings: Vec::new(),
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
        } else if self.format == Format::ItunesLibrary
            || matches!(
                record,
                Record::Correction(_) | Record::Dismissal(_) | Record::Cover(_) | Record::Love(_)
            )
        {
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

    /// Notes what the row of an adjusted draft gives as it is written, as earlier releases read it.
    pub fn note_as_written(&mut self, draft: &Draft, as_written: Reading) {
        self.note_former(draft, as_written, true);
    }

    /// Notes what the row of a draft that is as written gives in a file that shows it needs adjusting.
    pub fn note_as_adjusted(&mut self, draft: &Draft, as_adjusted: Reading) {
        self.note_former(draft, as_adjusted, false);
    }

    fn note_former(&mut self, draft: &Draft, former: Reading, is_current_adjusted: bool) {
        let current = Reading::of(draft.started_at, &draft.track);
        if current != former {
            self.changed_readings.push(ChangedReading { current, former, is_current_adjusted });
        }
    }

    /// One for each play that has one, oldest first.
    pub fn take_changed_readings(&mut self) -> Vec<ChangedReading> {
        self.changed_readings.sort_unstable();
        self.changed_readings.dedup_by_key(|changed| changed.current);
        std::mem::take(&mut self.changed_readings)
    }

    pub fn take_index(&mut self) -> Result<PlayIndex> {
        Ok(PlayIndex::new(self.file.get_ref().try_clone()?, std::mem::take(&mut self.index)))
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
