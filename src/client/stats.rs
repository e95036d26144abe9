//! Sending a library's play counts.
//!
//! Counts bypass the spool. They stay in their file, and as they are totals, sending it again is
//! harmless. In the spool they would push plays past the cap, and a late retry would put an old
//! total over a newer one.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::destination::count_that_fit;
use super::verdict::Verdict;
use super::{FlushReport, Http, Server};
use crate::model::{Batch, Checked, SongStat};

/// Reads a list of stats, bare or under `song_stats`, and says why each bad one is left out.
pub fn sanitize(json: &str) -> Result<(Vec<Checked<SongStat>>, Vec<String>)> {
    #[derive(Deserialize)]
    struct Wrapped<'a> {
        #[serde(borrow)]
        song_stats: Vec<&'a RawValue>,
    }
    let items = match json.trim_start().chars().next() {
        Some('[') => serde_json::from_str(json),
        Some('{') => serde_json::from_str(json).map(|file: Wrapped| file.song_stats),
        _ => bail!("expected JSON: a list of stats, or an object with a song_stats list"),
    };
    let (mut good, mut skipped) = (Vec::new(), Vec::new());
    for (index, item) in items.context("not a JSON list of stats")?.into_iter().enumerate() {
        match Checked::from_json(item) {
            Ok(stat) => good.push(stat),
            Err(fault) => skipped.push(format!("song_stats[{index}]: {fault}")),
        }
    }
    Ok((good, skipped))
}

pub fn push(server: &Server, http: &Http, mut stats: &[Checked<SongStat>]) -> FlushReport {
    let mut report = FlushReport::default();
    while !stats.is_empty() && report.error.is_none() {
        let (batch, rest) = stats.split_at(count_that_fit(stats));
        match server.ingest(http, &Batch { song_stats: batch.to_vec(), ..Batch::default() }) {
            Verdict::Delivered { .. } => report.sent += batch.len(),
            Verdict::Refused(why) => {
                report.refused += batch.len();
                report.refusal = Some(why);
            }
            Verdict::Keep(error) => report.error = Some(error),
        }
        stats = rest;
    }
    report
}
