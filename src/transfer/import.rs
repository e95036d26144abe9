//! Importing one file: read it whole, pair it with what is stored, then store the rest.
//!
//! Each step can be done again without harm, which is how an interrupted import is finished.

use std::fs::File;
use std::pin::pin;
use std::sync::Arc;

use anyhow::Result;
use chrono::{DateTime, TimeDelta};
use futures_util::{StreamExt, TryStreamExt};
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;
use uuid::Uuid;

use super::FileReport;
use super::matching::pair;
use crate::formats::{self, Format, MatchKey, Options, ParsedFormat, Record, RowCounts};
use crate::store::{AccountId, Deletion, Origin, Provenance, Span, Store, Writer};
use crate::wire::Batch;

const RECORDS_AT_ONCE: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Reading,
    Comparing,
    Storing,
}

/// Told the stage, how much of it is done, and of how much.
pub type Progress = Arc<dyn Fn(Stage, u64, u64) + Send + Sync>;

pub struct Import {
    pub store: Store,
    pub account: AccountId,
    pub options: Options,
    pub dry_run: bool,
    pub progress: Progress,
}

/// Some of a file's records, ready for the store.
#[derive(Default)]
struct Chunk {
    batch: Batch,
    provenance: Vec<Provenance>,
    deletions: Vec<Deletion>,
    records: u64,
}

impl Import {
    /// A report for each format in the file, or one that says why there is none.
    pub async fn file(&self, name: &str, file: File) -> Vec<FileReport> {
        let blank = || FileReport { file: name.to_owned(), ..FileReport::default() };
        let parsed_file = match self.read(file).await {
            Ok(parsed_file) => parsed_file,
            Err(error) => return vec![FileReport { error: Some(format!("{error:#}")), ..blank() }],
        };
        let holds_nothing = parsed_file.iter().all(|parsed| parsed.records == 0);
        let mut reports = Vec::new();
        for mut parsed in parsed_file {
            let mut report = FileReport {
                format: Some(parsed.format),
                rows: std::mem::take(&mut parsed.rows),
                ..blank()
            };
            let failure = self.store_parsed(parsed, &mut report).await.err();
            report.error = (failure
                .map(|error| format!("{error:#}; run the import again to finish it")))
            .or_else(|| {
                Some(format!("{}; what came before that was read", report.rows.broke_off.as_ref()?))
            })
            .or_else(|| holds_nothing.then(|| why_no_plays(&report.rows)));
            reports.push(report);
        }
        reports
    }

    async fn read(&self, file: File) -> Result<Vec<ParsedFormat>> {
        let (options, progress, size) =
            (self.options, self.progress.clone(), file.metadata()?.len());
        spawn_blocking(move || {
            formats::read(&file, options, &|done| progress(Stage::Reading, done, size))
        })
        .await?
    }

    async fn store_parsed(&self, mut parsed: ParsedFormat, report: &mut FileReport) -> Result<()> {
        if parsed.records == 0 {
            return Ok(());
        }
        // Two imports at once would each miss the other's plays, and double them.
        let _alone = self.store.lock_imports(self.account).await?;
        let (format, match_keys) = (parsed.format, std::mem::take(&mut parsed.match_keys));
        let plays = match_keys.len() as u64;
        if !self.dry_run {
            let fingerprint = match_keys
                .iter()
                .fold(Sha256::new(), |hash, key| hash.chain_update(key.id))
                .finalize();
            report.import_id = Some(
                self.store
                    .begin_import(self.account, &report.file, format.name(), &fingerprint)
                    .await?,
            );
        }
        // Our own export is restored as it is, twins and all.
        let matched = match format {
            Format::Spinslip => Vec::new(),
            _ => self.match_with_stored(match_keys, format.source(), report.import_id).await?,
        };
        report.matched = matched.len() as u64;

        self.store_records(parsed, matched, report).await?;
        report.duplicates = plays - report.inserted;
        if let Some(import) = report.import_id {
            report.import_id =
                self.store.finish_import(self.account, import).await?.then_some(import);
        }
        Ok(())
    }

    /// Returns the sorted ids of the imported plays that the account has from another source.
    async fn match_with_stored(
        &self,
        mut imported: Vec<MatchKey>,
        source: &str,
        import: Option<i64>,
    ) -> Result<Vec<Uuid>> {
        let (mut matched, mut taken) = self.store.import_matches(self.account, source).await?;
        let (mut stored, mut own) = self.stored_keys(&imported, source).await?;
        for ids in [&mut matched, &mut taken, &mut own] {
            ids.sort_unstable();
        }
        let is_in = |ids: &[Uuid], key: &MatchKey| ids.binary_search(&key.id).is_ok();
        let mut settled: Vec<_> =
            imported.iter().filter(|key| is_in(&matched, key)).map(|key| key.id).collect();
        imported.retain(|key| !is_in(&matched, key) && !is_in(&own, key));
        stored.retain(|key| !is_in(&taken, key));
        drop((matched, taken, own));

        let pairs = spawn_blocking(move || {
            imported.sort_unstable();
            stored.sort_unstable();
            pair(&imported, &stored)
        });
        let pairs = pairs.await?;
        if let Some(import) = import {
            for pairs in pairs.chunks(10 * RECORDS_AT_ONCE) {
                self.store.add_import_matches(self.account, import, source, pairs).await?;
            }
        }
        settled.extend(pairs.into_iter().map(|(imported, _)| imported));
        settled.sort_unstable();
        Ok(settled)
    }

    /// Of the plays stored around those times: the match_keys of other sources', and this one's ids.
    async fn stored_keys(
        &self,
        imported: &[MatchKey],
        source: &str,
    ) -> Result<(Vec<MatchKey>, Vec<Uuid>)> {
        let times = || imported.iter().filter_map(|key| DateTime::from_timestamp(key.second, 0));
        let (first, last) = (times().min().unwrap_or_default(), times().max().unwrap_or_default());
        let margin = TimeDelta::seconds(i64::from(MatchKey::MAX_REACH_SECONDS) + 1);
        let (mut others, mut own) = (Vec::new(), Vec::new());
        let mut pages = pin!(
            self.store
                .scan_plays(self.account, Span::ALL.since(first - margin).before(last + margin))
        );
        while let Some(page) = pages.try_next().await? {
            let reached =
                page.last().map_or(0, |row| (row.play.seen_at - first).num_seconds().max(0));
            (self.progress)(
                Stage::Comparing,
                reached.unsigned_abs(),
                (last - first).num_seconds().unsigned_abs(),
            );
            for row in page {
                if row.source == source {
                    own.push(row.play.id);
                } else {
                    others.push(MatchKey::new(&row.play, &row.source, row.played_ms));
                }
            }
        }
        Ok((others, own))
    }

    async fn store_records(
        &self,
        parsed: ParsedFormat,
        matched: Vec<Uuid>,
        report: &mut FileReport,
    ) -> Result<()> {
        let (total, mut records) = (parsed.records, parsed.into_records()?);
        // One thread reads the next chunks while the database takes the last.
        let (sender, mut chunks) = tokio::sync::mpsc::channel(2);
        let reading = spawn_blocking(move || {
            while let Some(chunk) = next_chunk(&mut records, &matched)? {
                if sender.blocking_send(chunk).is_err() {
                    break;
                }
            }
            anyhow::Ok(())
        });

        let (import, mut done) = (report.import_id, 0);
        let chunks = futures_util::stream::poll_fn(move |context| chunks.poll_recv(context));
        let mut stored = pin!(chunks.map(|chunk| self.store_chunk(chunk, import)).buffered(2));
        while let Some((chunk, inserted)) = stored.try_next().await? {
            report.inserted += inserted;
            report.song_stats += chunk.batch.song_stats.len() as u64;
            report.deletions += chunk.deletions.len() as u64;
            done += chunk.records;
            (self.progress)(Stage::Storing, done, total);
        }
        reading.await?
    }

    /// Without an import this is a dry run, which only counts the new plays.
    async fn store_chunk(&self, chunk: Chunk, import: Option<i64>) -> Result<(Chunk, u64)> {
        let Some(import) = import else {
            let ids: Vec<_> = chunk.batch.plays.iter().map(|play| play.id).collect();
            let new = self.store.count_unknown_ids(self.account, &ids).await?;
            return Ok((chunk, new));
        };
        let origin =
            Origin { import_id: Some(import), provenance: &chunk.provenance, ..Origin::INGEST };
        let receipt =
            self.store.add_batch(Writer::owner(self.account), origin, &chunk.batch).await?;
        if !chunk.deletions.is_empty() {
            self.store.add_deletions(self.account, import, &chunk.deletions).await?;
        }
        Ok((chunk, receipt.inserted as u64))
    }
}

fn why_no_plays(rows: &RowCounts) -> String {
    match rows.skipped_why.iter().max_by_key(|(_, rows)| **rows) {
        Some((reason, _)) => {
            let (name, meaning) = reason.words();
            format!("it holds no plays: every row was skipped, most as {name} ({meaning})")
        }
        None => "it holds no plays: it has no rows".to_owned(),
    }
}

fn next_chunk(
    records: &mut impl Iterator<Item = Result<Record>>,
    matched: &[Uuid],
) -> Result<Option<Chunk>> {
    let mut chunk = Chunk::default();
    for record in records.take(RECORDS_AT_ONCE) {
        chunk.records += 1;
        match record? {
            Record::Play(stored) if matched.binary_search(&stored.play.id).is_ok() => {}
            Record::Play(stored) => {
                chunk.batch.plays.push(stored.play);
                chunk
                    .provenance
                    .push(Provenance { source: stored.source, played_ms: stored.played_ms });
            }
            Record::SongStat(stat) => chunk.batch.song_stats.push(stat),
            Record::Deletion { id, seen_at, source } => {
                chunk.deletions.push(Deletion { id, seen_at, source })
            }
        }
    }
    Ok((chunk.records > 0).then_some(chunk))
}
