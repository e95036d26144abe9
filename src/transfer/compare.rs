//! Finding the plays of a file that another sender has already reported. They are stored like the
//! rest, and reported as duplicates.

use std::collections::HashMap;

use anyhow::Result;
use uuid::Uuid;

use super::dry_run::MAX_NEIGHBOURS;
use super::former::{ChosenReadings, Delivered, choose_readings};
use super::{DryRun, Import, Stage};
use crate::catalog::Report;
use crate::formats::{ChangedReading, Format, IndexedPlay, PlayIndex, Reading};
use crate::model::{Checked, OldMatch, Play, Span};

const PLAYS_AT_ONCE: usize = 5000;

#[derive(Default)]
pub struct Matches {
    /// How many plays keep the reading that an earlier import gave them.
    pub formerly_read: usize,
    /// Sorted. The ids that come of adjusting a row's time or title.
    pub adjusted: Vec<Uuid>,
    /// Sorted. These are the ids under which the plays are stored.
    heard: Vec<Uuid>,
    /// Sorted by the imported id.
    old: Vec<OldMatch>,
    /// By the id that the play has in the file.
    kept: HashMap<Uuid, Reading>,
}

impl Matches {
    pub fn count(&self) -> u64 {
        self.heard.len() as u64
    }

    pub fn is_heard(&self, id: &Uuid) -> bool {
        self.heard.binary_search(id).is_ok()
    }

    /// Whether an earlier release stored this play of the file as another sender's.
    pub fn has_old_match(&self, id: &Uuid) -> bool {
        self.old_match(self.kept.get(id).map_or(id, |kept| &kept.id)).is_some()
    }

    /// The play with the id and the time under which it is to be stored.
    pub fn as_stored(&self, mut play: Checked<Play>) -> Result<Checked<Play>> {
        if let Some(&Reading { seen_at, id }) = self.kept.get(&play.id) {
            play = Checked::new(Play { id, seen_at, track: play.track.clone() })?;
        }
        let id = self.old_match(&play.id).unwrap_or(play.id);
        Ok(play.with_id(id))
    }

    fn old_match(&self, id: &Uuid) -> Option<Uuid> {
        let found = self.old.binary_search_by_key(id, |old| old.imported_id).ok()?;
        Some(self.old[found].play_id).filter(|stored| stored != id)
    }
}

impl Import {
    pub(super) async fn compare(
        &self,
        format: Format,
        index: &PlayIndex,
        changed: Vec<ChangedReading>,
    ) -> Result<Matches> {
        let (store, account, nothing) = (&self.store, self.account, DryRun::default());
        let supposed = self.dry_run.as_ref().unwrap_or(&nothing);
        let old = store.old_matches(account, Some(format.source())).await?;
        let ChosenReadings { kept, adjusted } =
            choose_readings(&changed, &self.delivered(format, &changed, &old).await?);
        let mut matches =
            Matches { formerly_read: kept.len(), adjusted, heard: Vec::new(), old, kept };

        let (total, mut rest) = (index.entries.len(), &index.entries[..]);
        while !rest.is_empty() {
            (self.progress)(Stage::Comparing, (total - rest.len()) as u64, total as u64);
            let entries;
            (entries, rest) = rest.split_at(plays_to_compare(rest, supposed));
            let span = span_of(entries);
            let neighbours = supposed.reports_near(span)?;
            let is_alone = matches.old.is_empty() && neighbours.is_empty();
            if is_alone && !store.has_plays_near(account, span).await? {
                continue;
            }
            let mut reports = Vec::new();
            for entry in entries {
                let stored = index.play_at(entry)?;
                let has_old_match = matches.has_old_match(&stored.play.id);
                let play = matches.as_stored(stored.play)?;
                if has_old_match {
                    matches.heard.push(play.id);
                } else {
                    reports.push(Report::of(&play, &stored.provenance));
                }
            }
            reports.sort_by_key(Report::position);
            matches.heard.extend(store.already_heard(account, &reports, &neighbours).await?);
        }
        matches.heard.sort_unstable();
        Ok(matches)
    }

    /// Those ids of either reading that the format's source has delivered before.
    async fn delivered(
        &self,
        format: Format,
        changed: &[ChangedReading],
        old: &[OldMatch],
    ) -> Result<Delivered> {
        let (store, account, mut delivered) = (&self.store, self.account, Delivered::default());
        delivered.ids.extend(old.iter().map(|old| old.imported_id));
        for changed in changed.chunks(PLAYS_AT_ONCE) {
            let ids: Vec<_> = changed.iter().flat_map(|it| [it.current.id, it.former.id]).collect();
            delivered.ids.extend(store.ids_delivered_by(account, format.source(), &ids).await?);
            delivered.adjusted.extend(store.adjusted_ids(account, format.name(), &ids).await?);
            if let Some(dry_run) = &self.dry_run {
                delivered.ids.extend(ids.iter().filter(|id| dry_run.has_from(format.source(), id)));
                delivered.adjusted.extend(ids.iter().filter(|id| dry_run.has_adjusted(format, id)));
            }
        }
        Ok(delivered)
    }
}

/// Fewer are taken where a dry run's earlier files have many plays among them.
fn plays_to_compare(entries: &[IndexedPlay], supposed: &DryRun) -> usize {
    let mut count = entries.len().min(PLAYS_AT_ONCE);
    let fits = |count| supposed.count_near(span_of(&entries[..count])) <= MAX_NEIGHBOURS;
    // In a flood not even one play's neighbours fit, and taking fewer would only be slow.
    while fits(1) && !fits(count) {
        count /= 2;
    }
    count
}

fn span_of(entries: &[IndexedPlay]) -> Span {
    Span { start: entries[0].seen_at, end: entries[entries.len() - 1].seen_at }
}
