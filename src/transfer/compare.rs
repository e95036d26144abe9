//! Finding the plays of a file that the account already has from another source.

use std::pin::pin;

use anyhow::Result;
use chrono::{DateTime, TimeDelta};
use futures_util::TryStreamExt;
use tokio::task::spawn_blocking;
use uuid::Uuid;

use super::matching::pair;
use crate::formats::MatchKey;
use crate::store::{AccountId, Span, Store};

const MATCHES_AT_ONCE: usize = 20_000;

/// Each imported play's id with that of the stored play that it is, sorted.
#[derive(Default)]
pub struct Matches(Vec<(Uuid, Uuid)>);

impl Matches {
    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn stored_id(&self, imported: Uuid) -> Option<Uuid> {
        let index = self.0.binary_search_by_key(&imported, |(id, _)| *id).ok()?;
        Some(self.0[index].1)
    }
}

pub struct Comparison<'a> {
    pub store: &'a Store,
    pub account: AccountId,
    pub source: &'a str,
    /// It is told how many seconds of the file's span are done, and of how many.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

impl Comparison<'_> {
    /// Matches that an earlier file of this source made still hold. Given an import, the new ones
    /// are recorded.
    pub async fn matches(
        &self,
        mut imported: Vec<MatchKey>,
        import: Option<i64>,
    ) -> Result<Matches> {
        let mut earlier = Matches(self.store.import_matches(self.account, self.source).await?);
        earlier.0.sort_unstable();
        let mut taken: Vec<_> = earlier.0.iter().map(|(_, stored)| *stored).collect();
        let (mut stored, mut own) = self.stored_keys(&imported).await?;
        taken.sort_unstable();
        own.sort_unstable();
        let mut matches: Vec<_> =
            imported.iter().filter_map(|key| Some((key.id, earlier.stored_id(key.id)?))).collect();
        imported.retain(|key| {
            earlier.stored_id(key.id).is_none() && own.binary_search(&key.id).is_err()
        });
        stored.retain(|key| taken.binary_search(&key.id).is_err());
        drop((earlier, taken, own));

        let pairs = spawn_blocking(move || {
            imported.sort_unstable();
            stored.sort_unstable();
            pair(&imported, &stored)
        });
        let pairs = pairs.await?;
        if let Some(import) = import {
            for pairs in pairs.chunks(MATCHES_AT_ONCE) {
                self.store.add_import_matches(self.account, import, self.source, pairs).await?;
            }
        }
        matches.extend(pairs);
        matches.sort_unstable();
        Ok(Matches(matches))
    }

    /// Of the plays stored around those times: the keys of other sources', and this one's ids.
    async fn stored_keys(&self, imported: &[MatchKey]) -> Result<(Vec<MatchKey>, Vec<Uuid>)> {
        let times = || imported.iter().filter_map(|key| DateTime::from_timestamp(key.second, 0));
        let (first, last) = (times().min().unwrap_or_default(), times().max().unwrap_or_default());
        let margin = TimeDelta::seconds(i64::from(MatchKey::MAX_REACH_SECONDS) + 1);
        let span = Span::ALL.since(first - margin).before(last + margin);
        let (mut others, mut own) = (Vec::new(), Vec::new());
        let mut pages = pin!(self.store.scan_plays(self.account, span));
        while let Some(page) = pages.try_next().await? {
            let reached = page.last().map_or(0, |row| (row.play.seen_at - first).num_seconds());
            (self.progress)(
                reached.max(0).unsigned_abs(),
                (last - first).num_seconds().unsigned_abs(),
            );
            for row in page {
                if row.provenance.belongs_to(self.source) {
                    own.push(row.play.id);
                } else {
                    others.push(MatchKey::new(&row.play, &row.provenance));
                }
            }
        }
        Ok((others, own))
    }
}
