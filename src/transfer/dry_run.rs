//! What a dry run would have stored so far, so that each file is compared with those before it.

use std::sync::Arc;

use anyhow::Result;
use uuid::Uuid;

use super::compare::Matches;
use crate::catalog::{MAX_REACH, Report};
use crate::formats::{Format, IndexedPlay, PlayIndex};
use crate::model::Span;

/// So many plays of the earlier files are in memory at once.
pub const MAX_NEIGHBOURS: usize = 20_000;

#[derive(Default)]
pub struct DryRun {
    files: Vec<EarlierFile>,
}

struct EarlierFile {
    format: Format,
    index: PlayIndex,
    matches: Arc<Matches>,
    /// Sorted.
    ids: Vec<Uuid>,
}

impl DryRun {
    pub(super) fn add_file(
        &mut self,
        format: Format,
        index: PlayIndex,
        matches: Arc<Matches>,
        mut ids: Vec<Uuid>,
    ) {
        ids.sort_unstable();
        self.files.push(EarlierFile { format, index, matches, ids });
    }

    pub(super) fn has(&self, id: &Uuid) -> bool {
        self.files.iter().any(|file| file.has(id))
    }

    pub(super) fn has_from(&self, source: &str, id: &Uuid) -> bool {
        self.files.iter().any(|file| file.format.source() == source && file.has(id))
    }

    pub(super) fn has_adjusted(&self, format: Format, id: &Uuid) -> bool {
        let mut files = self.files.iter().filter(|file| file.format == format);
        files.any(|file| file.matches.adjusted.binary_search(id).is_ok())
    }

    pub(super) fn count_near(&self, span: Span) -> usize {
        self.files.iter().map(|file| file.near(span).len()).sum()
    }

    /// The plays that could bear on one in the span.
    pub(super) fn reports_near(&self, span: Span) -> Result<Vec<Report>> {
        let near =
            self.files.iter().flat_map(|file| file.near(span).iter().map(move |it| (file, it)));
        let mut reports = Vec::new();
        for (file, entry) in near.take(MAX_NEIGHBOURS) {
            let stored = file.index.play_at(entry)?;
            if !file.matches.has_old_match(&stored.play.id) {
                let play = file.matches.as_stored(stored.play)?;
                reports.push(Report::of(&play, &stored.provenance));
            }
        }
        Ok(reports)
    }
}

impl EarlierFile {
    fn has(&self, id: &Uuid) -> bool {
        self.ids.binary_search(id).is_ok()
    }

    /// A play bears on those within its reach, and they on those within theirs.
    fn near(&self, span: Span) -> &[IndexedPlay] {
        let (entries, margin) = (&self.index.entries, MAX_REACH * 2);
        let first = entries.partition_point(|it| it.seen_at < span.start - margin);
        &entries[first..entries.partition_point(|it| it.seen_at <= span.end + margin)]
    }
}
