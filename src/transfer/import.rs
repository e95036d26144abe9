//! Importing one file: read it whole, compare it with what is stored, store it, and count.
//!
//! Each step can be done again without harm, which is how an interrupted import is finished.

use std::cmp::Reverse;
use std::fs::File;
use std::pin::pin;
use std::sync::Arc;

use anyhow::{Result, ensure};
use chrono::Utc;
use futures_util::{StreamExt, TryStreamExt};
use sha2::Digest;
use tokio::task::spawn_blocking;
use uuid::Uuid;

use super::compare::Matches;
use super::{DryRun, FileReport};
use crate::formats::{self, Format, MAX_ROWS, Options, ParsedFormat, Record, RowCounts};
use crate::ingest::{ImportedChunk, Ingest};
use crate::model::{Score, StoredPlay};
use crate::store::{AccountId, Store};

/// A chunk ends at whichever of these it reaches first.
const RECORDS_AT_ONCE: usize = 2000;
const BYTES_AT_ONCE: usize = 2 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Reading,
    Comparing,
    Storing,
    Counting,
}

/// It is told the stage, how much of it is done, and of how much.
pub type Progress = Arc<dyn Fn(Stage, u64, u64) + Send + Sync>;

pub struct Import {
    pub store: Store,
    pub ingest: Ingest,
    pub account: AccountId,
    pub options: Options,
    /// With this, nothing is stored.
    pub dry_run: Option<DryRun>,
    pub progress: Progress,
}

impl Import {
    /// A report for each format in the file, or one that says why there is none.
    pub async fn file(&mut self, name: &str, file: File) -> Vec<FileReport> {
        self.files(vec![(name.to_owned(), file)]).await
    }

    /// Imports named files in an order that depends on their contents alone: by format, and then
    /// the one that says more about each play first.
    pub async fn files(&mut self, files: Vec<(String, File)>) -> Vec<FileReport> {
        let (mut reports, mut readable, mut rows) = (Vec::new(), Vec::new(), 0);
        for (name, file) in files {
            let read = async {
                ensure!(
                    rows < MAX_ROWS,
                    "the other files have {MAX_ROWS} rows; import this one by itself"
                );
                self.read(file).await
            };
            match read.await {
                Ok(formats) => {
                    rows += formats.iter().map(|parsed| parsed.records).sum::<u64>();
                    let holds_nothing = formats.iter().all(|parsed| parsed.records == 0);
                    readable
                        .extend(formats.into_iter().map(|it| (it, name.clone(), holds_nothing)));
                }
                Err(error) => {
                    let error = Some(format!("{error:#}"));
                    reports.push(FileReport { file: name, error, ..FileReport::default() });
                }
            }
        }
        reports.sort_by_cached_key(|report| report.file.clone());
        readable.sort_by_cached_key(|(parsed, name, _)| {
            let fingerprint = parsed.fingerprint.clone().finalize().to_vec();
            (parsed.format, Reverse(parsed.bytes_per_record()), fingerprint, name.clone())
        });
        for (mut parsed, file, holds_nothing) in readable {
            let (format, rows) = (Some(parsed.format), std::mem::take(&mut parsed.rows));
            let mut report = FileReport { file, format, rows, ..FileReport::default() };
            let failure = self.store_parsed(parsed, &mut report).await.err();
            report.error = (failure
                .map(|error| format!("{error:#}; run the import again to finish it")))
            .or_else(|| report.rows.damage())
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

    async fn store_parsed(
        &mut self,
        mut parsed: ParsedFormat,
        report: &mut FileReport,
    ) -> Result<()> {
        if parsed.records == 0 {
            return Ok(());
        }
        // An undo must not run while its import is still storing.
        let _alone = self.store.lock_imports(self.account).await?;
        let (format, plays) = (parsed.format, parsed.plays);
        let mut is_repeat = false;
        if self.dry_run.is_none() {
            let fingerprint = parsed.fingerprint.clone().finalize();
            let begun =
                self.store.begin_import(self.account, &report.file, format.name(), &fingerprint);
            let begun = begun.await?;
            (report.import_id, is_repeat) = (Some(begun.id), begun.is_repeat);
        }
        let index = parsed.take_index()?;
        // Our own export's plays are all reported as they are restored.
        let matches = Arc::new(match format {
            Format::Spinslip => Matches::default(),
            _ => self.compare(format, &index, parsed.take_changed_readings()).await?,
        });
        report.matched = matches.count();
        if matches.formerly_read > 0 {
            report.rows.warnings.insert(format!(
                "an earlier import read {} of these plays with another time or title, and they stay as it read them; to have them as it is read now, undo every import of this file and import it again",
                matches.formerly_read
            ));
        }

        if let Some(import) = report.import_id {
            for ids in matches.adjusted.chunks(RECORDS_AT_ONCE) {
                self.store.add_adjusted_ids(self.account, import, ids).await?;
            }
        }
        let ids = self.store_records(parsed, matches.clone(), report).await?;
        if let Some(dry_run) = &mut self.dry_run {
            dry_run.add_file(format, index, matches, ids);
        }
        report.duplicates = plays - report.inserted;
        if let Some(import) = report.import_id {
            let holds_anything = self.store.finish_import(self.account, import).await?;
            let is_news = !is_repeat || report.inserted > 0;
            report.import_id = (holds_anything && is_news).then_some(import);
            let progress = |done, total| (self.progress)(Stage::Counting, done, total);
            self.store.try_to_count(self.account, &progress).await;
        }
        Ok(())
    }

    /// A dry run returns the ids that it would have stored.
    async fn store_records(
        &self,
        parsed: ParsedFormat,
        matches: Arc<Matches>,
        report: &mut FileReport,
    ) -> Result<Vec<Uuid>> {
        let (format, total) = (parsed.format, parsed.records);
        let mut records = parsed.into_records()?;
        // One thread reads the next chunks while the database takes the last.
        let (sender, mut chunks) = tokio::sync::mpsc::channel(2);
        let known = matches.clone();
        let reading = spawn_blocking(move || {
            while let Some(chunk) = next_chunk(&mut records, format, &known)? {
                if sender.blocking_send(chunk).is_err() {
                    break;
                }
            }
            anyhow::Ok(())
        });

        let (import, mut done, mut ids) = (report.import_id, 0, Vec::new());
        let chunks = futures_util::stream::poll_fn(move |context| chunks.poll_recv(context));
        let mut stored =
            pin!(chunks.map(|chunk| self.store_chunk(chunk, import, &matches)).buffered(2));
        while let Some((chunk, inserted)) = stored.try_next().await? {
            report.inserted += inserted;
            report.song_stats += chunk.song_stats.len() as u64;
            report.deletions += chunk.deletions.len() as u64;
            report.covers += chunk.covers.len() as u64;
            report.loves += chunk.loves.iter().filter(|it| it.score == Score::Loved).count() as u64;
            report.corrections += chunk.corrections.len() as u64;
            if import.is_none() {
                ids.extend(chunk.plays.iter().map(|stored| stored.play.id));
                ids.extend(chunk.deletions.iter().map(|deletion| deletion.id));
            }
            done += chunk.records() as u64;
            (self.progress)(Stage::Storing, done, total);
        }
        reading.await?.map(|()| ids)
    }

    /// Also says how many of its plays are new listens. Without an import it is a dry run.
    async fn store_chunk(
        &self,
        chunk: ImportedChunk,
        import: Option<i64>,
        matches: &Matches,
    ) -> Result<(ImportedChunk, u64)> {
        let Some(import) = import else {
            let ids = chunk.plays.iter().map(|stored| stored.play.id);
            let is_supposed = |id: &Uuid| self.dry_run.as_ref().is_some_and(|run| run.has(id));
            let ids: Vec<_> = ids.filter(|id| !matches.is_heard(id) && !is_supposed(id)).collect();
            let new = self.store.count_unknown_ids(self.account, &ids).await?;
            return Ok((chunk, new));
        };
        let new = self.ingest.add_imported(self.account, import, &chunk).await?;
        Ok((chunk, new.iter().filter(|id| !matches.is_heard(id)).count() as u64))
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
    records: &mut impl Iterator<Item = Result<(Record, usize)>>,
    format: Format,
    matches: &Matches,
) -> Result<Option<ImportedChunk>> {
    let (mut chunk, mut bytes, now) = (ImportedChunk::default(), 0, Utc::now());
    for record in records.take(RECORDS_AT_ONCE) {
        let (record, size) = record?;
        match record {
            Record::Play(StoredPlay { play, mut provenance }) => {
                // Our own export says who sent each play, and when.
                if format != Format::Spinslip {
                    provenance.sender = Some(provenance.source.clone());
                    provenance.received_at = Some(now);
                }
                chunk.plays.push(StoredPlay { play: matches.as_stored(play)?, provenance });
            }
            Record::SongStat(stat) => chunk.song_stats.push(stat),
            Record::Deletion(deletion) => chunk.deletions.push(deletion),
            Record::Sender(sender) => chunk.senders.push(sender),
            Record::Correction(correction) => chunk.corrections.push(correction),
            Record::Dismissal(id) => chunk.dismissals.push(id),
            Record::Love(love) => chunk.loves.push(love),
            Record::Cover(cover) => chunk.covers.push(cover),
            Record::OldMatch(old) => chunk.old_matches.push(old),
        }
        bytes += size;
        if bytes >= BYTES_AT_ONCE {
            break;
        }
    }
    Ok((bytes > 0).then_some(chunk))
}
