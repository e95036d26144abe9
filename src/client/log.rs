//! The log has a line of JSON for each sync and flush, and rotates between two files.

use std::collections::BTreeMap;
use std::io;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::disk::{self, Lock};
use super::{FlushReport, Found, Spool};

const NEWER: &str = "log.jsonl";
const OLDER: &str = "log.old.jsonl";
const MAX_FILE_BYTES: u64 = 256 * 1024;

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub at: DateTime<Utc>,
    pub trigger: String,
    pub found: usize,
    pub sent: usize,
    pub duplicates: usize,
    pub refused: usize,
    /// Each item that failed validation, with the reason.
    pub skipped: Vec<String>,
    pub outcome: Outcome,
    pub error: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The queue was emptied.
    Ok,
    /// No flush was asked for, or one that could not wait left the rest to a later one.
    Queued,
    /// The queue was emptied, but not all of it was taken.
    Refused,
    Error,
}

impl Run {
    pub fn begin(trigger: &str) -> Self {
        Self {
            at: Utc::now(),
            trigger: trigger.to_owned(),
            found: 0,
            sent: 0,
            duplicates: 0,
            refused: 0,
            skipped: Vec::new(),
            outcome: Outcome::Queued,
            error: None,
        }
    }

    pub fn with_found(self, found: &Found) -> Self {
        Self { found: found.plays, skipped: found.skipped.clone(), ..self }
    }

    pub fn with_error(self, error: &anyhow::Error) -> Self {
        Self { outcome: Outcome::Error, error: Some(format!("{error:#}")), ..self }
    }

    pub(super) fn with_flush(self, report: &FlushReport, is_cut_short: bool) -> Self {
        let (outcome, error) = match (&report.error, &report.refusal) {
            (Some(error), _) => (Outcome::Error, Some(error.to_string())),
            (None, Some(refusal)) => (Outcome::Refused, Some(refusal.clone())),
            (None, None) if is_cut_short => (Outcome::Queued, None),
            (None, None) => (Outcome::Ok, None),
        };
        let FlushReport { sent, duplicates, refused, .. } = *report;
        Self { sent, duplicates, refused, outcome, error, ..self }
    }

    /// A log that cannot be written is no reason to stop sending.
    pub fn record(&self, spool: &Spool) {
        let _ = self.append(spool);
    }

    fn append(&self, spool: &Spool) -> io::Result<()> {
        let _log = Lock::exclusive(&spool.folder.join("log.lock"))?;
        let path = spool.folder.join(NEWER);
        if path.metadata().is_ok_and(|file| file.len() >= MAX_FILE_BYTES) {
            disk::rename(&path, &spool.folder.join(OLDER))?;
        }
        // The line break leads, so that a line torn by a crash does not spoil the next.
        disk::append(&path, format!("\n{}", serde_json::to_string(self)?).as_bytes())
    }
}

/// Reads the logged runs, oldest first.
pub fn runs(spool: &Spool) -> io::Result<Vec<Run>> {
    let mut runs = Vec::new();
    for file in [OLDER, NEWER] {
        let bytes = disk::read(&spool.folder.join(file))?.unwrap_or_default();
        runs.extend(bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Run>));
    }
    Ok(runs)
}

/// Returns the last error, unless a flush has succeeded since.
pub fn last_error(spool: &Spool) -> io::Result<Option<String>> {
    let last = runs(spool)?.into_iter().rfind(|run| run.outcome != Outcome::Queued || run.sent > 0);
    Ok(last.and_then(|run| run.error))
}

/// How often a trigger fires, and how much it finds.
#[derive(Debug, PartialEq, Serialize)]
pub struct TriggerSummary<'a> {
    pub trigger: &'a str,
    pub runs: usize,
    pub found: usize,
    pub median_gap_seconds: Option<i64>,
}

pub fn by_trigger(runs: &[Run]) -> Vec<TriggerSummary<'_>> {
    let mut groups = BTreeMap::<&str, Vec<&Run>>::new();
    for run in runs {
        groups.entry(&run.trigger).or_default().push(run);
    }
    let summarise = |(trigger, runs): (_, Vec<&Run>)| TriggerSummary {
        trigger,
        runs: runs.len(),
        found: runs.iter().map(|run| run.found).sum(),
        median_gap_seconds: median_gap(runs.iter().map(|run| run.at.timestamp()).collect()),
    };
    groups.into_iter().map(summarise).collect()
}

fn median_gap(mut times: Vec<i64>) -> Option<i64> {
    times.sort_unstable();
    let mut gaps: Vec<_> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_unstable();
    let last = gaps.len().checked_sub(1)?;
    Some(gaps[last / 2].midpoint(gaps[last.div_ceil(2)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_gap_needs_two_runs_and_ignores_an_outlier() {
        assert_eq!(median_gap(vec![5]), None);
        assert_eq!(median_gap(vec![0, 60, 120, 9000]), Some(60));
        assert_eq!(median_gap(vec![40, 0, 10]), Some(20));
    }
}
