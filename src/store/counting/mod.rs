//! Keeping the derived tables in step with the plays.
//!
//! A write only marks its days. A job counts those again, and so does a reader that finds any left.
//! Counting compares what the plays now give with the stored placements, and writes the difference.

mod counter;
mod days;
mod entities;
mod placements;
mod sender_days;
mod spellings;
mod sums;
mod totals;

use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::NaiveDate;
use sqlx::{Connection, PgConnection, PgTransaction};

pub(super) use self::counter::Counter;
pub(super) use self::days::{add_packed_counts, covering};
use super::changed_days::{mark_every_day, take_marks};
use super::pools::Work;
use super::{AccountId, Result, Store};

const DAYS_AT_ONCE: usize = 64;

/// A transaction ends after this many plays or this long, which bounds what an interruption wastes
/// and keeps a slow machine within the time limit.
const PLAYS_PER_TRANSACTION: usize = 500_000;
const TIME_PER_TRANSACTION: Duration = Duration::from_secs(30);

/// After this many changes the planner's statistics are brought up to date.
const CHANGES_WORTH_ANALYZING: usize = 10_000;

/// A small sample will do until PostgreSQL takes its own.
const ANALYZE: &str = "SET LOCAL default_statistics_target = 10;
    ANALYZE (SKIP_LOCKED) spinslip.plays (account_id, seen_at),
    spinslip.listens, spinslip.other_placements, spinslip.spellings (account_id, key, keys),
    spinslip.entities (account_id, id, kind, number, listens, first_at, merged_into), spinslip.day_counts, spinslip.histogram,
    spinslip.spelling_years, spinslip.sender_days";

impl Store {
    /// Counts every write that has been committed.
    pub async fn catch_up(&self, account: AccountId) -> Result<()> {
        self.count(account, &|_, _| {}).await
    }

    /// The same, and tells `progress` how many days are done, and of how many.
    pub async fn count(
        &self,
        account: AccountId,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<()> {
        let days = self.marked_days(account).await?;
        if days.is_empty() {
            return Ok(());
        }
        let (mut done, mut changes) = (0, 0);
        while done < days.len() {
            let (rest, done_before, is_first) = (&days[done..], done, done == 0);
            let progress = |more| progress((done_before + more) as u64, days.len() as u64);
            let step = self.counting(account, async |db| {
                let (days, changed) = self.count_marked(db, account, rest, &progress).await?;
                changes += changed;
                if changes >= CHANGES_WORTH_ANALYZING && (is_first || days == rest.len()) {
                    sqlx::raw_sql(ANALYZE).execute(db).await?;
                }
                Ok(days)
            });
            done += step.await?;
        }
        Ok(())
    }

    /// For a change that is complete without its counting, which the job then makes up for.
    pub async fn try_to_count(&self, account: AccountId, progress: &(dyn Fn(u64, u64) + Sync)) {
        if let Err(error) = self.count(account, progress).await {
            tracing::warn!(%error, "the listens will be counted later");
        }
    }

    /// Drops what is derived, and has it counted again from the plays and the corrections.
    pub async fn forget_counts(&self, account: AccountId) -> Result<()> {
        self.counting(account, async |db| {
            let mut transaction = begin_counting(db, account).await?;
            start_afresh(&mut transaction, account).await?;
            transaction.commit().await
        })
        .await
    }

    /// An account's counting takes turns here, so that it holds one connection.
    pub(super) async fn counting<T>(
        &self,
        account: AccountId,
        statements: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        let time_limit = Work::Background.time_limit();
        self.counting_mutex.hold(account, time_limit, self.background(statements)).await
    }

    /// Counts the first of these days in one transaction, and says how many days and changes that
    /// was. A batch that commits meanwhile marks its days again.
    async fn count_marked(
        &self,
        db: &mut PgConnection,
        account: AccountId,
        days: &[NaiveDate],
        progress: &(dyn Fn(usize) + Sync),
    ) -> sqlx::Result<(usize, usize)> {
        let mut transaction = begin_counting(db, account).await?;
        // A crash that loses this commit brings the marks back too.
        sqlx::raw_sql("SET LOCAL synchronous_commit = off").execute(&mut *transaction).await?;
        let mut counter = Counter::new(account, Arc::default());
        let (mut done, started) = (0, Instant::now());
        for days in days.chunks(DAYS_AT_ONCE) {
            let marked = take_marks(&mut transaction, account, days).await?;
            // Whatever changed the rules and left these marks has committed by now.
            counter.rules = self.rules(&mut transaction, account).await?;
            counter.count_days(&mut transaction, &marked).await?;
            sender_days::renew(&mut transaction, account, &marked).await?;
            done += days.len();
            progress(done);
            if counter.plays >= PLAYS_PER_TRANSACTION || started.elapsed() > TIME_PER_TRANSACTION {
                break;
            }
        }
        counter.flush(&mut transaction).await?;
        transaction.commit().await?;
        Ok((done, counter.changes))
    }
}

/// Waits for any other process that is counting this account. The tables grow faster than their
/// statistics, so the planner is kept to the indexes.
pub(super) async fn begin_counting(
    db: &mut PgConnection,
    account: AccountId,
) -> sqlx::Result<PgTransaction<'_>> {
    let begin = "BEGIN; SET LOCAL lock_timeout = 0; SET LOCAL enable_seqscan = off";
    let mut transaction = db.begin_with(begin).await?;
    let lock = sqlx::query(
        "WITH locked AS (
             SELECT pg_advisory_xact_lock(spinslip.counting_lock($1)), set_config('lock_timeout', '4s', true)
         )
         INSERT INTO spinslip.count_revisions (account_id) SELECT $1 FROM locked
         ON CONFLICT (account_id) DO UPDATE SET revision = DEFAULT",
    );
    lock.bind(account).execute(&mut *transaction).await?;
    Ok(transaction)
}

/// The caller holds the counting lock.
pub(super) async fn start_afresh(db: &mut PgConnection, account: AccountId) -> sqlx::Result<()> {
    delete_derived(db, account).await?;
    mark_every_day(db, account).await
}

pub(super) async fn delete_derived(db: &mut PgConnection, account: AccountId) -> sqlx::Result<()> {
    let query = sqlx::query(
        "WITH placements AS (DELETE FROM spinslip.placements WHERE account_id = $1),
              spellings AS (DELETE FROM spinslip.spellings WHERE account_id = $1),
              years AS (DELETE FROM spinslip.spelling_years WHERE account_id = $1),
              histogram AS (DELETE FROM spinslip.histogram WHERE account_id = $1),
              senders AS (DELETE FROM spinslip.sender_days WHERE account_id = $1),
              entities AS (DELETE FROM spinslip.entities WHERE account_id = $1)
         DELETE FROM spinslip.day_counts WHERE account_id = $1",
    );
    query.bind(account).execute(db).await.map(drop)
}
