//! A mutex for each account. Work waits here without a connection, so one account's flood cannot
//! fill a pool.

use std::sync::Arc;
use std::time::Duration;

use moka::sync::Cache;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::{AccountId, Result, StoreError};

/// An account whose mutex is evicted while held gets a second connection for a moment, and no worse.
const MAX_ACCOUNTS: u64 = 10_000;

#[derive(Clone)]
pub(super) struct AccountMutex {
    mutexes: Cache<AccountId, Arc<Mutex<()>>>,
    max_waiting: usize,
}

impl AccountMutex {
    pub(super) fn new(max_waiting: usize) -> Self {
        Self { mutexes: Cache::new(MAX_ACCOUNTS), max_waiting }
    }

    /// The wait and the work share the time limit.
    pub(super) async fn hold<T>(
        &self,
        account: AccountId,
        time_limit: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let mutex = self.mutexes.get_with(account, Arc::default);
        // The cache has one reference, and so has each piece of work.
        if Arc::strong_count(&mutex) - 1 > self.max_waiting {
            return Err(StoreError::AccountBusy);
        }
        let in_turn = async {
            let _guard = mutex.lock().await;
            work.await
        };
        timeout(time_limit, in_turn).await.map_err(|_| StoreError::TimedOut)?
    }
}
