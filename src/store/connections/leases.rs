//! Leasing a connection. As with a job, one worker at a time holds it, and a crash only delays it.

use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::{Connection as _, FromRow, PgConnection};
use uuid::Uuid;

use super::{Query, SealedSecrets};
use crate::model::{ConnectionState, Direction, RemoteId, Service};
use crate::store::{AccountId, LEASE, Result, Store, StoreError};

/// Every write of a worker's is fenced by it.
#[derive(Debug, Clone, Copy, FromRow)]
pub struct ConnectionLease {
    #[sqlx(rename = "account_id")]
    pub account: AccountId,
    pub id: Uuid,
    pub remote: RemoteId,
    lease: Uuid,
}

/// A connection that has work to do, and that this worker has claimed.
#[derive(FromRow)]
pub struct LeasedConnection {
    #[sqlx(flatten)]
    pub lease: ConnectionLease,
    pub kind: Service,
    pub direction: Direction,
    pub url: String,
    pub user_name: Option<String>,
    #[sqlx(flatten)]
    pub secrets: SealedSecrets,
    pub sender: Option<String>,
    pub every_seconds: Option<i32>,
    pub bookmark: Option<String>,
    pub is_failing: bool,
}

/// How long a connection has been failing.
#[derive(FromRow)]
pub struct FailureStreak {
    pub failures: i32,
    pub failing_since: DateTime<Utc>,
}

/// Updates the connection of a `ConnectionLease` that still holds.
macro_rules! update_leased {
    ($($changes:expr),+) => {
        concat!(
            "UPDATE spinslip.connections SET ",
            $($changes),+,
            " WHERE account_id = $1 AND id = $2 AND lease = $3"
        )
    };
}

pub(super) use update_leased;

macro_rules! worked {
    () => {
        "state = 'ok', last_error = NULL, failures = 0, failing_since = NULL, worked_at = now()"
    };
}

pub(super) use worked;

impl ConnectionLease {
    pub(super) fn query(self, sql: &'static str) -> Query<'static> {
        sqlx::query(sql).bind(self.account).bind(self.id).bind(self.lease)
    }
}

impl Store {
    /// Leases the connections that are due and have work, and whose secrets this key opens.
    pub async fn lease_due_connections(
        &self,
        key_id: i64,
        most: usize,
    ) -> Result<Vec<LeasedConnection>> {
        let query = sqlx::query_as(
            "UPDATE spinslip.connections SET lease = gen_random_uuid(), run_at = now() + $3
             WHERE ctid = ANY (ARRAY(
                 SELECT ctid FROM spinslip.connections due
                 WHERE key_id = $1 AND run_at <= now() AND (
                     direction = 'in' OR now_playing_changed OR state = 'failing'
                     OR (SELECT true FROM spinslip.outbox_batches
                         WHERE (account_id, connection_id) = (due.account_id, due.id) LIMIT 1)
                     OR (SELECT true FROM spinslip.outbox
                         WHERE (account_id, connection_id) = (due.account_id, due.id) AND refusal IS NULL LIMIT 1)
                 )
                 ORDER BY run_at LIMIT $2 FOR UPDATE SKIP LOCKED
             ))
             RETURNING account_id, id, remote, lease, kind, direction, url, user_name, secrets, key_id, sender,
                 every_seconds, bookmark, failures > 0 AS is_failing",
        );
        let query = query.bind(key_id).bind(most as i64).bind(LEASE);
        self.read(async |db| query.fetch_all(db).await).await
    }

    pub async fn renew_connection_lease(&self, lease: ConnectionLease) -> Result<()> {
        self.update_leased(lease.query(update_leased!("run_at = now() + $4")).bind(LEASE)).await
    }

    /// Hands the connection back, for any worker to take after the wait.
    pub async fn release_connection(&self, lease: ConnectionLease, wait: Duration) -> Result<()> {
        let query = lease.query(update_leased!("run_at = now() + $4, lease = NULL"));
        // PostgreSQL takes no nanoseconds.
        self.update_leased(query.bind(Duration::from_millis(wait.as_millis() as u64))).await
    }

    pub async fn note_failure(
        &self,
        lease: ConnectionLease,
        state: ConnectionState,
        error: &str,
    ) -> Result<FailureStreak> {
        let query = lease.query(concat!(
            update_leased!(
                "state = $4, last_error = $5, failures = failures + 1, failing_since = coalesce(failing_since, now())"
            ),
            " RETURNING failures, failing_since"
        ));
        let query = query.bind(state).bind(error).try_map(|row| FailureStreak::from_row(&row));
        self.relaying(async |db| query.fetch_optional(db).await).await?.ok_or(StoreError::LeaseLost)
    }

    pub async fn note_recovery(&self, lease: ConnectionLease) -> Result<()> {
        self.update_leased(lease.query(update_leased!(worked!()))).await
    }

    /// For a session that the service has renewed.
    pub async fn save_secrets(&self, lease: ConnectionLease, sealed: &SealedSecrets) -> Result<()> {
        self.update_leased(lease.query(update_leased!("secrets = $4")).bind(&sealed.bytes)).await
    }

    /// Says whether what is playing has changed since this was last asked.
    pub async fn take_now_playing_change(&self, lease: ConnectionLease) -> Result<bool> {
        let query = lease.query(concat!(
            update_leased!("now_playing_changed = false"),
            " AND now_playing_changed"
        ));
        Ok(self.relaying(async |db| query.execute(db).await).await?.rows_affected() > 0)
    }

    async fn update_leased(&self, query: Query<'_>) -> Result<()> {
        match self.relaying(async |db| query.execute(db).await).await?.rows_affected() {
            0 => Err(StoreError::LeaseLost),
            _ => Ok(()),
        }
    }

    /// Runs the statements in a transaction, during which the connection stays this worker's. The
    /// account's lock comes first, as it does when the account or the connection is deleted.
    pub(super) async fn leased<T>(
        &self,
        lease: ConnectionLease,
        statements: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        let fence = lease.query(
            "SELECT FROM spinslip.connections
             WHERE (SELECT spinslip.admit($1, NULL)) AND account_id = $1 AND id = $2 AND lease = $3 FOR UPDATE",
        );
        let done = self.relaying(async |db| {
            // A queue grows and shrinks faster than its statistics.
            let mut transaction = db.begin_with("BEGIN; SET LOCAL enable_seqscan = off").await?;
            let value = match fence.fetch_optional(&mut *transaction).await? {
                Some(_) => Some(statements(&mut transaction).await?),
                None => None,
            };
            transaction.commit().await.map(|()| value)
        });
        done.await?.ok_or(StoreError::LeaseLost)
    }

    /// However many connections are busy, they take only a few of the pool's for writes.
    pub(in crate::store) async fn relaying<T>(
        &self,
        statements: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        let _permit = self.relay_permits.acquire().await;
        self.write(statements).await
    }
}
