//! Knowing whether something read from the database a moment ago may be shown again.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::{AccountId, Store};
use crate::mutex::lock;

/// How long a write by another process may go unseen. A write by this one never does.
pub const STALE_AFTER: Duration = Duration::from_millis(100);

/// Accounts share these, which costs at worst a needless read.
const SLOTS: usize = 256;

/// When this process last changed what each account's card shows.
pub(super) struct Changes {
    hasher: RandomState,
    latest: [Mutex<Option<Instant>>; SLOTS],
}

impl Changes {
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

    fn of(&self, account: AccountId) -> MutexGuard<'_, Option<Instant>> {
        lock(&self.latest[self.hasher.hash_one(account) as usize % SLOTS])
    }
}

impl Store {
    /// Whether a read of the account that began at `read_at` will do for a request of `asked_at`.
    pub fn is_current(&self, account: AccountId, read_at: Instant, asked_at: Instant) -> bool {
        asked_at < read_at + STALE_AFTER
            && self.changes.of(account).is_none_or(|changed_at| changed_at < read_at)
    }
}
