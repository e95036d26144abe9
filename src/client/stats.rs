//! Sending a library's play counts.
//!
//! They bypass the spool. Their file is their tray, and as they are totals, sending it again is
//! harmless. Queued, a library would push plays past the cap, and a late retry would put an old
//! total over a newer one.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::destination::fitting;
use super::table::Verdict;
use super::{Http, Pass, Server};
use crate::wire::{Batch, Checked, SongStat};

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

pub fn push(server: &Server, http: &Http, mut stats: &[Checked<SongStat>]) -> Pass {
    let mut pass = Pass::default();
    while !stats.is_empty() && pass.stop.is_none() {
        let (batch, rest) = stats.split_at(fitting(stats));
        match server.ingest(http, &Batch { song_stats: batch.to_vec(), ..Batch::default() }) {
            Verdict::Delivered { .. } => pass.sent += batch.len(),
            Verdict::Refused(why) => {
                pass.refused += batch.len();
                pass.refusal = Some(why);
            }
            Verdict::Keep(stop) => pass.stop = Some(stop),
        }
        stats = rest;
    }
    pass
}
