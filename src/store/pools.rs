//! A pool of connections for each kind of work, with a time limit. A flood of one kind can then
//! only make its own kind wait.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection, PgPool, Postgres};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::{Result, StoreError};

/// This leaves time to answer 503 within five seconds.
pub const SHORT_LIMIT: Duration = Duration::from_secs(4);

/// No work waits longer for a connection, or an import would hang while the database is down.
const MAX_WAIT: Duration = Duration::from_secs(30);

/// A connection that was in use more recently than this is trusted without a round trip.
const PING_AFTER_IDLE: Duration = Duration::from_millis(250);

/// These override whatever defaults the database has. Commits are synchronous, each statement sees
/// the latest commits, and a session that we have given up on does not wait or hold locks for long.
///
/// JIT is off because the planner overrates the collapse rule's cost, and would spend far longer
/// compiling a card's query than running it. The connection check ends a query soon after we close
/// its connection; PostgreSQL on Windows has no such check, and refuses the setting.
const SESSION_SETTINGS: &str = "
    SELECT set_config('synchronous_commit',
        replace(current_setting('synchronous_commit'), 'off', 'on'), false);
    SET default_transaction_isolation = 'read committed';
    SET jit = off;
    SET lock_timeout = '4s';
    SET idle_in_transaction_session_timeout = '30s';
    DO $$ BEGIN SET client_connection_check_interval = '250ms';
    EXCEPTION WHEN invalid_parameter_value THEN END $$";

/// The kinds are listed from the shortest time limit to the longest.
#[derive(Clone, Copy)]
pub(super) enum Work {
    /// Taking plays, checking tokens, and the owner's changes.
    Write,
    /// Whatever a visitor can cause and an index can answer, such as a card.
    Read,
    /// Reads that may go through a whole history, such as a search or a chart.
    History,
    /// Jobs, imports and whatever else may write a whole history.
    Background,
}

impl Work {
    const ALL: [Self; 4] = [Self::Write, Self::Read, Self::History, Self::Background];

    /// The limit covers the wait for a connection too.
    pub(super) fn time_limit(self) -> Duration {
        match self {
            Self::Write | Self::Read => SHORT_LIMIT,
            Self::History => Duration::from_secs(30),
            Self::Background => Duration::from_secs(600),
        }
    }
}

/// The most connections that a process may have.
#[derive(Clone, Copy)]
pub enum Connections {
    /// A server divides them among the kinds of work.
    Divided(u32),
    /// A CLI command runs only one kind of work at a time, so one pool is enough.
    Shared(u32),
}

impl Connections {
    /// A kind of work that gets none shares the pool of the kind before it.
    fn shares(self) -> [u32; 4] {
        match self {
            Self::Shared(total) => [total, 0, 0, 0],
            Self::Divided(total) => {
                let others = total / 2;
                [total - others, others.div_ceil(3), (others + 1) / 3, others / 3]
            }
        }
    }
}

pub(super) struct Pools {
    by_work: Vec<PgPool>,
    /// The write pool lends up to a third of itself, so that the total is never passed. One that is
    /// too small for that has a pool of one beside it.
    for_long_sessions: PgPool,
    long_session_permits: Arc<Semaphore>,
}

impl Pools {
    pub(super) fn connect_lazily(options: &PgConnectOptions, connections: Connections) -> Self {
        let sizes: Vec<_> = connections.shares().into_iter().filter(|size| *size > 0).collect();
        let pools = sizes.iter().zip(Work::ALL).map(|(size, work)| {
            let is_last = work as usize == sizes.len() - 1;
            let longest = if is_last { Work::Background } else { work };
            pool(options.clone(), *size, longest)
        });
        let (by_work, spare): (Vec<_>, _) = (pools.collect(), sizes[0] as usize / 3);
        let for_long_sessions =
            if spare > 0 { by_work[0].clone() } else { pool(options.clone(), 1, Work::Write) };
        let long_session_permits = Arc::new(Semaphore::new(spare.max(1)));
        Self { by_work, for_long_sessions, long_session_permits }
    }

    fn of(&self, work: Work) -> &PgPool {
        &self.by_work[(work as usize).min(self.by_work.len() - 1)]
    }

    pub(super) fn size(&self, work: Work) -> usize {
        self.of(work).options().get_max_connections() as usize
    }

    pub(super) fn busy_connections(&self) -> usize {
        self.by_work.iter().map(busy_connections).sum()
    }

    pub(super) async fn close(&self) {
        join_all(self.by_work.iter().map(PgPool::close)).await;
    }

    pub(super) async fn long_session(&self) -> Result<LongSession> {
        let turn = self.long_session_permits.clone().acquire_owned();
        let turn = timeout(Work::Background.time_limit(), turn).await;
        let permit = turn.ok().and_then(Result::ok).ok_or(StoreError::TimedOut)?;
        let connection = CloseOnDrop(Some(acquire(&self.for_long_sessions).await?));
        Ok(LongSession { connection, _permit: permit })
    }

    /// Runs the statements on one connection. After an error they may or may not have committed.
    /// Dropping the future closes the connection, which ends the statement in the database.
    ///
    /// Connecting and the statements are boxed. Their state takes kilobytes, which would otherwise
    /// be part of every request that could come to need it.
    pub(super) async fn run<T>(
        &self,
        work: Work,
        held: &mut HeldConnection,
        statements: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        let pool = self.of(work);
        let attempt = async {
            let connection = match held.0.take() {
                Some(connection) => connection,
                None => acquire(pool).await?,
            };
            let mut guard = CloseOnDrop(None);
            let value = Box::pin(statements(guard.0.insert(connection))).await?;
            let cleared = HeldConnection(guard.0.take());
            if busy_connections(pool) < self.size(work) {
                *held = cleared;
            }
            Ok(value)
        };
        timeout(work.time_limit(), attempt).await.map_err(|_| StoreError::TimedOut)?
    }
}

fn acquire(pool: &PgPool) -> BoxFuture<'static, sqlx::Result<PoolConnection<Postgres>>> {
    Box::pin(pool.acquire())
}

fn busy_connections(pool: &PgPool) -> usize {
    (pool.size() as usize).saturating_sub(pool.num_idle())
}

fn pool(options: PgConnectOptions, size: u32, work: Work) -> PgPool {
    let time_limit = work.time_limit();
    // Short reads are look-ups by key, which would take longer to plan each time than to run.
    let plans = if let Work::Read = work { "force_generic_plan" } else { "auto" };
    // Our timeout fires first. `statement_timeout` is a backstop for an unnoticed disconnect.
    let seconds = time_limit.as_secs() + 1;
    PgPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(time_limit.min(MAX_WAIT))
        .after_connect(move |connection, _| {
            let settings = format!("{SESSION_SETTINGS}; SET statement_timeout = '{seconds}s'; SET plan_cache_mode = {plans}");
            Box::pin(async move {
                sqlx::raw_sql(AssertSqlSafe(settings)).execute(connection).await.map(drop)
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
        .connect_lazy_with(options.disable_statement_logging())
}

/// Keeps a connection from one piece of work to the next, while the pool has others to give.
#[derive(Default)]
pub struct HeldConnection(Option<PoolConnection<Postgres>>);

impl Drop for HeldConnection {
    /// sqlx pings a connection on its way back, and by itself would wait for the answer for ever.
    fn drop(&mut self) {
        if let Some(mut connection) = self.0.take() {
            tokio::spawn(timeout(SHORT_LIMIT, connection.return_to_pool()));
        }
    }
}

/// A connection for a lock or a snapshot that lasts as long as it does. It is never reused.
pub(super) struct LongSession {
    connection: CloseOnDrop,
    _permit: OwnedSemaphorePermit,
}

impl LongSession {
    pub(super) fn connection(&mut self) -> &mut PgConnection {
        self.connection.0.as_mut().expect("only dropping it takes the connection")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pools_together_have_exactly_the_connections_allowed() {
        assert_eq!(Connections::Divided(12).shares(), [6, 2, 2, 2]);
        for total in 1..=90 {
            let shares = Connections::Divided(total).shares();
            assert_eq!(shares.iter().sum::<u32>(), total);
            assert!(shares.is_sorted_by(|earlier, later| earlier >= later), "{shares:?}");
        }
    }
}
