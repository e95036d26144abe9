//! Finding the plays of a file that another sender has already reported. They are stored like the
//! rest, and reported as duplicates.

use anyhow::Result;
use uuid::Uuid;

use crate::catalog::Report;
use crate::formats::ParsedFormat;
use crate::model::{OldMatch, Span};
use crate::store::{AccountId, Store};

const PLAYS_AT_ONCE: usize = 5000;

#[derive(Default)]
pub struct Matches {
    /// Sorted.
    heard: Vec<Uuid>,
    /// Sorted by the imported id.
    old: Vec<OldMatch>,
}

impl Matches {
    pub fn count(&self) -> u64 {
        self.heard.len() as u64
    }

    pub fn is_heard(&self, id: &Uuid) -> bool {
        self.heard.binary_search(id).is_ok()
    }

    /// The id under which a play is to be stored.
    pub fn stored_id(&self, id: Uuid) -> Uuid {
        let found = self.old.binary_search_by_key(&id, |old| old.imported_id);
        found.map_or(id, |index| self.old[index].play_id)
    }
}

/// `progress` is told how many plays are done, and of how many.
pub async fn compare(
    store: &Store,
    account: AccountId,
    parsed: &mut ParsedFormat,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Matches> {
    let old = store.old_matches(account, Some(parsed.format.source())).await?;
    let mut matches = Matches { heard: Vec::new(), old };

    let index = parsed.take_plays_by_time();
    for (number, entries) in index.chunks(PLAYS_AT_ONCE).enumerate() {
        progress((number * PLAYS_AT_ONCE) as u64, index.len() as u64);
        let span = Span { start: entries[0].seen_at, end: entries[entries.len() - 1].seen_at };
        if matches.old.is_empty() && !store.has_plays_near(account, span).await? {
            continue;
        }
        let mut reports = Vec::new();
        for entry in entries {
            let stored = parsed.play_at(entry)?;
            match stored.play.id {
                id if matches.stored_id(id) != id => matches.heard.push(id),
                _ => reports.push(Report::of(&stored.play, &stored.provenance)),
            }
        }
        reports.sort_by_key(Report::position);
        matches.heard.extend(store.already_heard(account, &reports).await?);
    }
    matches.heard.sort_unstable();
    Ok(matches)
}
