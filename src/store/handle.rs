//! The handle on the database. Each of the store's methods picks its own pool here, so that no
//! caller has to.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sqlx::PgConnection;
use sqlx::postgres::PgConnectOptions;
use tokio::sync::{Notify, Semaphore};
use tokio::time::timeout;

use super::account_mutex::AccountMutex;
use super::last_writes::{LastWrites, STALE_AFTER};
use super::loves::LovesCache;
use super::pools::{Connections, HeldConnection, Pools, Work};
use super::rules::RulesCache;
use super::suggestions::SuggestionsCache;
use super::{AccountId, Result};

/// More are refused, since each that waits takes one of the places that all requests share.
const MAX_LONG_READS_PER_ACCOUNT: usize = 32;

const MAX_RELAY_WRITES: usize = 2;

/// It is cheap to clone.
#[derive(Clone)]
pub struct Store {
    pub(super) pools: Arc<Pools>,
    pub(super) last_writes: Arc<LastWrites>,
    pub(super) job_added: Arc<Notify>,
    /// An account's writes other than batches take turns, and so hold one connection.
    pub(super) write_mutex: AccountMutex,
    /// An account's long reads do the same.
    history_mutex: AccountMutex,
    /// Its counting does too. That can take minutes, which its other reads must not wait for.
    pub(super) counting_mutex: AccountMutex,
    pub(super) relay_permits: Arc<Semaphore>,
    pub(super) rules_cache: RulesCache,
    pub(super) loves_cache: LovesCache,
    pub(super) suggestions_cache: SuggestionsCache,
}

impl Store {
    pub(super) fn connect_lazily(options: &PgConnectOptions, connections: Connections) -> Self {
        Self {
            pools: Arc::new(Pools::connect_lazily(options, connections)),
            last_writes: Arc::new(LastWrites::new()),
            job_added: Arc::default(),
            // The body budget already bounds the writes that wait.
            write_mutex: AccountMutex::new(usize::MAX),
            history_mutex: AccountMutex::new(MAX_LONG_READS_PER_ACCOUNT),
            counting_mutex: AccountMutex::new(MAX_LONG_READS_PER_ACCOUNT),
            relay_permits: Arc::new(Semaphore::new(MAX_RELAY_WRITES)),
            rules_cache: RulesCache::default(),
            loves_cache: LovesCache::default(),
            suggestions_cache: SuggestionsCache::default(),
        }
    }

    pub fn write_connections(&self) -> usize {
        self.pools.size(Work::Write)
    }

    pub fn busy_connections(&self) -> usize {
        self.pools.busy_connections()
    }

    /// Whether data read at `read_at` is fresh enough for a request that arrived at `asked_at`.
    pub fn is_current(&self, account: AccountId, read_at: Instant, asked_at: Instant) -> bool {
        asked_at < read_at + STALE_AFTER && !self.has_written_since(account, read_at)
    }

    /// Whether this process may have changed the account's cards.
    pub fn has_written_since(&self, account: AccountId, instant: Instant) -> bool {
        self.last_writes.has_changed_since(account, instant)
    }

    /// Closes the connections, unless that would mean waiting for the database. Once this returns,
    /// every server's cards show what was written.
    pub async fn close(&self) {
        let _ = timeout(Duration::from_secs(1), self.pools.close()).await;
        self.last_writes.until_seen_everywhere().await;
    }

    pub(super) async fn write<T>(
        &self,
        statements: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        self.pools.run(Work::Write, &mut HeldConnection::default(), statements).await
    }

    pub(super) async fn read<T>(
        &self,
        statements: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        self.pools.run(Work::Read, &mut HeldConnection::default(), statements).await
    }

    pub(super) async fn read_history<T>(
        &self,
        account: AccountId,
        statements: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        let mut held = HeldConnection::default();
        let read = self.pools.run(Work::History, &mut held, statements);
        self.history_mutex.hold(account, Work::History.time_limit(), read).await
    }

    pub(super) async fn background<T>(
        &self,
        statements: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        self.pools.run(Work::Background, &mut HeldConnection::default(), statements).await
    }

    /// Awaits a write that can change the account's card, and then invalidates the cached cards.
    /// A write that failed may still have committed.
    pub(super) async fn invalidating_cards<T>(
        &self,
        account: AccountId,
        write: impl Future<Output = T>,
    ) -> T {
        let outcome = write.await;
        self.last_writes.note(account);
        outcome
    }
}
