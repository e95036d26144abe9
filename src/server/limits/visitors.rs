//! How many of an account's public pages are made at once. Visitors then never fill the queue of
//! its long reads, and a slow account holds up no other.

use std::sync::Arc;

use moka::sync::Cache;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::server::http::error::Retryable;
use crate::store::AccountId;

const AT_ONCE: usize = 4;
const MAX_WAITING: usize = 48;
const MAX_ACCOUNTS: u64 = 10_000;

pub struct VisitorLimit(Cache<AccountId, Arc<Semaphore>>);

impl Default for VisitorLimit {
    fn default() -> Self {
        Self(Cache::new(MAX_ACCOUNTS))
    }
}

impl VisitorLimit {
    pub async fn acquire(&self, account: AccountId) -> Result<OwnedSemaphorePermit, Retryable> {
        let semaphore = self.0.get_with(account, || Arc::new(Semaphore::new(AT_ONCE)));
        // Each visitor holds a reference, whether served or waiting.
        if Arc::strong_count(&semaphore) > AT_ONCE + MAX_WAITING {
            return Err(Retryable::OVERLOADED);
        }
        semaphore.acquire_owned().await.map_err(|_| Retryable::OVERLOADED)
    }
}
