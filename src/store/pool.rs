//! Connections, and the deadline on everything done with one.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgConnection, PgPool, Postgres};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::account_mutex::AccountMutex;
use super::changes::Changes;
use super::{AccountId, Result, StoreError};

/// Leaves time to answer 503 within five seconds.
pub(super) const DEADLINE: Duration = Duration::from_secs(4);

/// For work over a whole history, such as counting or deleting a million plays.
const LONG_DEADLINE: Duration = Duration::from_secs(600);

/// A connection that was in use more recently than this is trusted without a round trip.
const PING_AFTER_IDLE: Duration = Duration::from_millis(250);

/// Overrides whatever defaults the database has. Commits are synchronous, each statement sees the
/// latest commits, and a session that we have given up on does not wait or hold locks for long.
/// The planner overrates the collapse rule's cost, and would spend far longer compiling a card's
/// query than running it.
const SESSION_SETTINGS: &str = "
    SELECT set_config('synchronous_commit',
        replace(current_setting('synchronous_commit'), 'off', 'on'), false);
    SET default_transaction_isolation = 'read committed';
    SET jit = off;
    SET lock_timeout = '4s';
    SET idle_in_transaction_session_timeout = '30s'";

/// A handle on the database, cheap to clone.
#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    ration: Option<Arc<Semaphore>>,
    pub(super) changes: Arc<Changes>,
    pub(super) write_mutex: Arc<AccountMutex>,
}

impl Store {
    pub(super) fn connect_lazily(options: PgConnectOptions, connections: u32) -> Self {
        let pool = PgPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(DEADLINE)
            .after_connect(|connection, _| {
                Box::pin(async move {
                    sqlx::raw_sql(SESSION_SETTINGS).execute(connection).await.map(drop)
                })
            })
            .test_before_acquire(false)
            .before_acquire(|connection, state| {
                Box::pin(async move {
                    if state.idle_for > PING_AFTER_IDLE {
                        connection.ping().await?;
                    }
                    Ok(true)
                })
            })
            .connect_lazy_with(options.disable_statement_logging());
        Self {
            pool,
            ration: None,
            changes: Arc::new(Changes::new()),
            write_mutex: Arc::new(AccountMutex::new()),
        }
    }

    /// A handle that, with its clones, uses no more than half of the connections.
    pub fn rationed(&self) -> Self {
        let half = self.pool.options().get_max_connections().div_ceil(2);
        Self { ration: Some(Arc::new(Semaphore::new(half as usize))), ..self.clone() }
    }

    pub fn busy_connections(&self) -> usize {
        (self.pool.size() as usize).saturating_sub(self.pool.num_idle())
    }

    /// Says goodbye to the database, unless that would mean waiting for it. Once this returns,
    /// every server's cards show what was written.
    pub async fn close(&self) {
        let _ = timeout(Duration::from_secs(1), self.pool.close()).await;
        self.changes.until_seen_everywhere().await;
    }

    /// One that is not the pool's, for a lock that lasts as long as it does.
    pub(super) async fn connection_of_its_own(&self) -> Result<PgConnection> {
        Ok(self.pool.acquire().await?.detach())
    }

    /// Does `work` on one connection. After an error it may or may not have been committed.
    pub(super) async fn run<T>(
        &self,
        work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        self.run_within(DEADLINE, &mut HeldConnection::default(), work).await
    }

    /// Like `run`, for a write that can change the account's card.
    pub(super) async fn change<T>(
        &self,
        account: AccountId,
        work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        self.change_on(&mut HeldConnection::default(), account, work).await
    }

    pub(super) async fn change_on<T>(
        &self,
        held: &mut HeldConnection,
        account: AccountId,
        work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        let outcome = self.run_within(DEADLINE, held, work).await;
        self.changes.note(account);
        outcome
    }

    pub(super) async fn run_long<T>(
        &self,
        work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        self.run_within(LONG_DEADLINE, &mut HeldConnection::default(), work).await
    }

    async fn run_within<T>(
        &self,
        deadline: Duration,
        held: &mut HeldConnection,
        work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        let attempt = async {
            let _share = OptionFuture::from(self.ration.as_deref().map(Semaphore::acquire)).await;
            let connection = match held.0.take() {
                Some(connection) => connection,
                None => self.pool.acquire().await?,
            };
            let mut guard = CloseOnDrop(None);
            let value = work(guard.0.insert(connection)).await?;
            let cleared = HeldConnection(guard.0.take());
            if self.busy_connections() < self.pool.options().get_max_connections() as usize {
                *held = cleared;
            }
            Ok(value)
        };
        timeout(deadline, attempt).await.map_err(|_| StoreError::TimedOut)?
    }
}

/// Keeps a connection from one piece of work to the next, while the pool has others to give.
#[derive(Default)]
pub(super) struct HeldConnection(Option<PoolConnection<Postgres>>);

impl Drop for HeldConnection {
    /// sqlx pings a connection on its way back, and by itself would wait for the answer for ever.
    fn drop(&mut self) {
        if let Some(mut connection) = self.0.take() {
            tokio::spawn(timeout(DEADLINE, connection.return_to_pool()));
        }
    }
}

/// A connection that is closed, not reused, unless its work succeeds. One on a dead link would
/// hold its place in the pool for minutes, and one opened read-only would stay so.
struct CloseOnDrop(Option<PoolConnection<Postgres>>);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        drop(self.0.take().map(PoolConnection::detach));
    }
}
