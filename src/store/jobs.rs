//! The job queue. A worker holds a job by a lease, not by a transaction or a connection.

use std::time::Duration;

use sqlx::{PgTransaction, Row};
use uuid::Uuid;

use super::{AccountId, Result, Store, StoreError};

/// A dead worker's job waits this long at most.
pub const LEASE: Duration = Duration::from_secs(15);

/// More are not queued, so that one account cannot bury the jobs of the others.
const MAX_JOBS_PER_ACCOUNT: i64 = 500;

pub struct NewJob {
    pub key: String,
    pub input: String,
    pub concurrency_key: String,
}

/// A worker's proof that a job is still its own. Every write that a job makes is fenced by it.
#[derive(Debug, Clone, Copy)]
pub struct Lease {
    job: i64,
    id: Uuid,
}

pub struct ClaimedJob {
    pub lease: Lease,
    pub kind: String,
    pub account: Option<AccountId>,
    pub input: String,
    pub concurrency_key: String,
    /// This counts the attempt under way, and those that a crash cut short.
    pub attempts: i32,
}

impl Store {
    /// Queues the jobs that are not queued already. A visitor's card can cause this, so it uses the
    /// pool for reads.
    pub async fn add_jobs(&self, account: AccountId, kind: &str, jobs: &[NewJob]) -> Result<()> {
        let column = |field: fn(&NewJob) -> &str| jobs.iter().map(field).collect::<Vec<_>>();
        let query = sqlx::query(
            "INSERT INTO spinslip.jobs (account_id, kind, key, input, concurrency_key)
             SELECT $1, $2, * FROM unnest($3, $4, $5) AS job (key)
             WHERE (SELECT count(*) FROM spinslip.jobs WHERE account_id = $1) < $6
             ORDER BY key ON CONFLICT DO NOTHING",
        )
        .bind(account)
        .bind(kind)
        .bind(column(|job| &job.key))
        .bind(column(|job| &job.input))
        .bind(column(|job| &job.concurrency_key))
        .bind(MAX_JOBS_PER_ACCOUNT);
        if self.read(async |db| query.execute(db).await).await?.rows_affected() > 0 {
            self.job_added.notify_one();
        }
        Ok(())
    }

    /// Resolves once this process has queued a job. Those of other processes are found by polling.
    pub async fn until_job_is_added(&self) {
        self.job_added.notified().await;
    }

    /// Leases the job of these kinds that has been due the longest, skipping the `busy` keys.
    pub async fn claim_job(&self, kinds: &[&str], busy: &[&str]) -> Result<Option<ClaimedJob>> {
        let query = sqlx::query(
            "UPDATE spinslip.jobs SET lease = gen_random_uuid(), run_at = now() + $3, attempts = attempts + 1
             WHERE id = (
                 SELECT id FROM spinslip.jobs
                 WHERE run_at <= now() AND kind = ANY ($1) AND concurrency_key <> ALL ($2)
                 ORDER BY run_at, id LIMIT 1 FOR UPDATE SKIP LOCKED
             )
             RETURNING id, lease, kind, account_id, input, concurrency_key, attempts",
        )
        .bind(kinds)
        .bind(busy)
        .bind(LEASE);
        self.background(async |db| {
            let Some(row) = query.fetch_optional(db).await? else { return Ok(None) };
            Ok(Some(ClaimedJob {
                lease: Lease { job: row.try_get("id")?, id: row.try_get("lease")? },
                kind: row.try_get("kind")?,
                account: row.try_get("account_id")?,
                input: row.try_get("input")?,
                concurrency_key: row.try_get("concurrency_key")?,
                attempts: row.try_get("attempts")?,
            }))
        })
        .await
    }

    pub async fn renew_lease(&self, lease: Lease) -> Result<()> {
        let sql = "UPDATE spinslip.jobs SET run_at = now() + $3 WHERE id = $1 AND lease = $2";
        self.postpone(sql, lease, LEASE).await
    }

    /// Gives the job up, for any worker to take after the delay.
    pub async fn retry_job(&self, lease: Lease, delay: Duration) -> Result<()> {
        let sql = "UPDATE spinslip.jobs SET run_at = now() + $3, lease = NULL WHERE id = $1 AND lease = $2";
        self.postpone(sql, lease, delay).await
    }

    /// Removes the job or, if it repeats, schedules its next run.
    pub async fn finish_job(&self, lease: Lease) -> Result<()> {
        let query = sqlx::query(
            "WITH removed AS (DELETE FROM spinslip.jobs WHERE id = $1 AND lease = $2 AND every IS NULL)
             UPDATE spinslip.jobs SET run_at = now() + every, lease = NULL, attempts = 0
             WHERE id = $1 AND lease = $2 AND every IS NOT NULL",
        )
        .bind(lease.job)
        .bind(lease.id);
        self.background(async |db| query.execute(db).await.map(drop)).await
    }

    async fn postpone(&self, sql: &'static str, lease: Lease, delay: Duration) -> Result<()> {
        let query = sqlx::query(sql).bind(lease.job).bind(lease.id).bind(delay);
        match self.background(async |db| query.execute(db).await).await?.rows_affected() {
            0 => Err(StoreError::LeaseLost),
            _ => Ok(()),
        }
    }
}

/// Commits a job's writes only if its lease still holds, locking the job's row until the commit.
/// That lock is taken last, as it is when an account is deleted, to avoid a deadlock.
pub(super) async fn commit_if_leased(
    mut transaction: PgTransaction<'_>,
    lease: Lease,
) -> sqlx::Result<Result<()>> {
    let fence = sqlx::query("SELECT FROM spinslip.jobs WHERE id = $1 AND lease = $2 FOR UPDATE");
    match fence.bind(lease.job).bind(lease.id).fetch_optional(&mut *transaction).await? {
        Some(_) => transaction.commit().await.map(Ok),
        None => transaction.rollback().await.map(|()| Err(StoreError::LeaseLost)),
    }
}
