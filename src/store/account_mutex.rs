//! A sender's writes other than batches, one at a time for each account. They would wait for each
//! other's locks anyway, and here they do so without holding a connection.

use std::sync::Arc;

use moka::sync::Cache;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::pool::DEADLINE;
use super::{AccountId, Result, StoreError};

/// An account that is forgotten in mid-turn gets a second connection for a moment, and no worse.
const MAX_REMEMBERED: u64 = 10_000;

pub(super) struct AccountMutex(Cache<AccountId, Arc<Mutex<()>>>);

impl AccountMutex {
    pub(super) fn new() -> Self {
        Self(Cache::new(MAX_REMEMBERED))
    }

    /// The wait and the write share one deadline.
    pub(super) async fn hold<T>(
        &self,
        account: AccountId,
        write: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let queue = self.0.get_with(account, Arc::default);
        let in_turn = async {
            let _turn = queue.lock().await;
            write.await
        };
        timeout(DEADLINE, in_turn).await.map_err(|_| StoreError::TimedOut)?
    }
}
