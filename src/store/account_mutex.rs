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
pub(super) struct AccountMutex(Cache<AccountId, Arc<Mutex<()>>>);

impl AccountMutex {
    pub(super) fn new() -> Self {
        Self(Cache::new(MAX_ACCOUNTS))
    }

    /// The wait and the work share the time limit.
    pub(super) async fn hold<T>(
        &self,
        account: AccountId,
        time_limit: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let mutex = self.0.get_with(account, Arc::default);
        let in_turn = async {
            let _guard = mutex.lock().await;
            work.await
        };
        timeout(time_limit, in_turn).await.map_err(|_| StoreError::TimedOut)?
    }
}
