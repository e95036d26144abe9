//! A file's plays in the order of time, read back one by one from its temporary file.

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, bail};
use chrono::{DateTime, Utc};

use super::Record;
use crate::json::Fields;
use crate::model::{Checked, Play, StoredPlay};

const DAMAGED: &str = "a temporary file is damaged";

/// Where a play's record is in the temporary file.
pub struct IndexedPlay {
    pub seen_at: DateTime<Utc>,
    pub(super) length: u32,
    pub(super) offset: u64,
}

pub struct PlayIndex {
    file: File,
    /// Oldest first.
    pub entries: Vec<IndexedPlay>,
}

impl PlayIndex {
    pub(super) fn new(file: File, mut entries: Vec<IndexedPlay>) -> Self {
        entries.sort_unstable_by_key(|play| (play.seen_at, play.offset));
        Self { file, entries }
    }

    pub fn play_at(&self, play: &IndexedPlay) -> Result<StoredPlay<Checked<Play>>> {
        let mut line = vec![0; play.length as usize];
        self.file.read_exact_at(&mut line, play.offset)?;
        let Record::Play(play) = read_back(str::from_utf8(&line)?)? else { bail!(DAMAGED) };
        Ok(play)
    }
}

pub(super) fn read_back(line: &str) -> Result<Record> {
    Fields::parse(line).as_ref().and_then(Record::read).context(DAMAGED)
}
