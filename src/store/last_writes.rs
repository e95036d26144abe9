//! Cache invalidation: whether something read from the database a moment ago may be shown again.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::AccountId;
use crate::mutex::lock;

/// How long a write by another process may go unseen. A write by this one never does.
pub const STALE_AFTER: Duration = Duration::from_millis(100);

/// Accounts share the slots by hash, so a collision costs at worst a needless read.
const SLOTS: usize = 256;

/// When this process last changed what each account's card shows.
pub(super) struct LastWrites {
    hasher: RandomState,
    latest: [Mutex<Option<Instant>>; SLOTS],
}

impl LastWrites {
    pub(super) fn new() -> Self {
        Self { hasher: RandomState::new(), latest: std::array::from_fn(|_| Mutex::default()) }
    }

    /// Call this after the commit and before the write is acknowledged.
    pub(super) fn note(&self, account: AccountId) {
        let mut latest = self.of(account);
        *latest = Some(Instant::now());
    }

    /// Waits until no other process can still be showing what this one has changed.
    pub(super) async fn until_seen_everywhere(&self) {
        if let Some(latest) = self.latest.iter().filter_map(|slot| *lock(slot)).max() {
            tokio::time::sleep_until((latest + STALE_AFTER).into()).await;
        }
    }

    pub(super) fn has_changed_since(&self, account: AccountId, instant: Instant) -> bool {
        self.of(account).is_some_and(|changed_at| changed_at >= instant)
    }

    fn of(&self, account: AccountId) -> MutexGuard<'_, Option<Instant>> {
        lock(&self.latest[self.hasher.hash_one(account) as usize % SLOTS])
    }
}
