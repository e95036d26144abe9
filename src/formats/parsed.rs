//! What has been read from a file so far: its records, kept on disk, and an account of its rows.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek};

use anyhow::{Context, Result, anyhow, ensure};
use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use uuid::Uuid;

use super::table::PlayActivity;
use super::times::{FIRST_REAL_SECOND, TimeReader};
use super::{Format, JSON_NOT_RECOGNISED, MatchKey, Reason, Record, RowCounts, StoredPlay};
use crate::json::Fields;
use crate::model::{Checked, MAX_TEXT_CHARS, Play, Track, derived_id};

/// Memory grows by under 200 bytes a row.
const MAX_ROWS: u64 = 10_000_000;

/// A row that claims to be a play. What every format asks of one is checked in `ParsedFormat::check`.
#[derive(Default)]
pub struct Draft {
    pub started_at: DateTime<Utc>,
    pub artist: Option<String>,
    pub title: Option<String>,
    pub album: Option<String>,
    pub duration_ms: Option<f64>,
    pub played_ms: Option<f64>,
    pub url: Option<String>,
}

pub struct ParsedFormat {
    pub format: Format,
    pub rows: RowCounts,
    /// One for each play, in the order of the records.
    pub match_keys: Vec<MatchKey>,
    pub records: u64,
    /// A later play has a wrong time, and would stay at the top of the card.
    latest: DateTime<Utc>,
    ids: HashSet<Uuid>,
    spool: BufWriter<File>,
}

impl ParsedFormat {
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
        if let Record::Play(StoredPlay { play, source, played_ms }) = record {
            if !self.ids.insert(play.id) {
                self.rows.skip(Reason::Duplicate, line);
                return Ok(());
            }
            self.match_keys.push(MatchKey::new(play, source, *played_ms));
        }
        self.records += 1;
        record.write(&mut self.spool).context("cannot write a temporary file")
    }

    pub fn has(&self, started_at: DateTime<Utc>, track: &Track) -> bool {
        self.ids.contains(&derived_id(started_at, track))
    }

    fn check(&self, draft: Draft) -> Result<StoredPlay, Reason> {
        let seen_at = draft.started_at.trunc_subsecs(0);
        if seen_at.timestamp() < FIRST_REAL_SECOND || seen_at > self.latest {
            return Err(Reason::BadTime);
        }
        let milliseconds =
            |length: Option<f64>| i32::try_from(length?.round() as i64).ok().filter(|ms| *ms > 0);
        let storable = |text: Option<String>| {
            text.filter(|text| text.chars().count() as u64 <= MAX_TEXT_CHARS)
        };
        let track = Track {
            title: draft.title.unwrap_or_default(),
            artist: draft.artist.unwrap_or_default(),
            album: storable(draft.album),
            duration_ms: milliseconds(draft.duration_ms),
            url: storable(draft.url),
            ..Track::default()
        };
        let play = Checked::new(Play { id: derived_id(seen_at, &track), track, seen_at });
        let play = play.map_err(|fault| {
            if fault.field() == "seen_at" { Reason::BadTime } else { Reason::NoName }
        })?;
        Ok(StoredPlay {
            play,
            source: self.format.source().to_owned(),
            played_ms: milliseconds(draft.played_ms),
        })
    }

    /// The records again, from the start.
    pub fn into_records(self) -> Result<impl Iterator<Item = Result<Record>> + Send> {
        let mut file = self.spool.into_inner()?;
        file.rewind()?;
        Ok(BufReader::with_capacity(1 << 16, file).lines().map(|line| {
            let line = line?;
            let record = Fields::parse(&line).as_ref().and_then(Record::read);
            record.context("a temporary file is damaged")
        }))
    }
}

/// The parsed_file of one file, a format each.
pub struct ParsedFile {
    pub clock: TimeReader,
    pub play_activity: PlayActivity,
    /// The member of a zip that is being read.
    pub member: Option<String>,
    /// The members that were not recognised.
    pub passed_over: Vec<String>,
    by_format: BTreeMap<Format, ParsedFormat>,
    current: Option<Format>,
}

impl ParsedFile {
    pub fn new(clock: TimeReader) -> Self {
        Self {
            clock,
            play_activity: PlayActivity::default(),
            member: None,
            passed_over: Vec::new(),
            by_format: BTreeMap::new(),
            current: None,
        }
    }

    /// Declares the format of the text that is being read.
    pub fn recognised(&mut self, format: Format) -> Result<()> {
        if let Entry::Vacant(entry) = self.by_format.entry(format) {
            let spool = BufWriter::with_capacity(
                1 << 16,
                tempfile::tempfile().context("cannot create a temporary file")?,
            );
            let (rows, match_keys, ids) = Default::default();
            let latest = Utc::now() + TimeDelta::days(1);
            entry.insert(ParsedFormat { format, rows, match_keys, records: 0, latest, ids, spool });
        }
        self.current = Some(format);
        self.current().rows.member = self.member.clone();
        Ok(())
    }

    pub fn current(&mut self) -> &mut ParsedFormat {
        self.current
            .and_then(|format| self.by_format.get_mut(&format))
            .expect("a format was recognised")
    }

    /// What was read before a text broke off is kept, with the reason beside it.
    pub fn end_of_text(&mut self, outcome: Result<()>) -> Result<()> {
        if self.current.is_none() {
            return outcome.and(Err(anyhow!(JSON_NOT_RECOGNISED)));
        }
        if let Err(error) = outcome {
            let place =
                self.member.as_ref().map(|member| format!("{member}: ")).unwrap_or_default();
            self.current().rows.broke_off.get_or_insert(format!("{place}{error:#}"));
        }
        self.current = None;
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.by_format.is_empty()
    }

    pub fn finish(mut self) -> Result<Vec<ParsedFormat>> {
        if let Some(parsed) = self.by_format.get_mut(&Format::ApplePlayActivity) {
            self.play_activity.settle(parsed)?;
        }
        // A service's zip has other tables too, such as its library, that can pass for a history.
        let table =
            (self.by_format.len() > 1).then(|| self.by_format.remove(&Format::Csv)).flatten();
        if let Some(ParsedFormat { rows, .. }) = self.by_format.values_mut().next() {
            if let Some(name) = table.and_then(|table| table.rows.member) {
                rows.warn(&format!(
                    "plain tables in the zip, such as {name}, were left out; if one is a history, import it by itself"
                ));
            }
            if !self.passed_over.is_empty() {
                let (named, rest) = self.passed_over.split_at(self.passed_over.len().min(3));
                let rest = if rest.is_empty() {
                    String::new()
                } else {
                    format!(" and {} more", rest.len())
                };
                rows.warn(&format!("no history was found in {}{rest}", named.join(", ")));
            }
        }
        let finished = self
            .by_format
            .into_values()
            .map(|parsed| ParsedFormat { ids: HashSet::new(), ..parsed });
        Ok(finished.collect())
    }
}
