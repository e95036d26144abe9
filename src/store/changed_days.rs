//! The marks that writes leave on the days that they change, for counting to take.

use std::collections::HashMap;

use chrono::NaiveDate;
use sqlx::PgConnection;

use super::counting::begin_counting;
use super::{AccountId, Result, Store};

/// Marks the days of the rows in `changed`, for the account `$1`. Counting looks beyond a day by
/// itself, for the plays that a change in it bears on.
macro_rules! mark_changed_days {
    () => {
        "INSERT INTO spinslip.changed_days (account_id, day)
         SELECT $1, (day AT TIME ZONE 'UTC')::date
         FROM (SELECT DISTINCT date_bin('1 day', seen_at, 'epoch') FROM changed) days (day)"
    };
}

pub(super) use mark_changed_days;

impl Store {
    /// How many marks each account that has any has.
    pub async fn marks(&self) -> Result<HashMap<AccountId, i64>> {
        let query =
            sqlx::query_as("SELECT account_id, count(*) FROM spinslip.changed_days GROUP BY 1");
        Ok(self.background(async |db| query.fetch_all(db).await).await?.into_iter().collect())
    }

    /// Leaves each day with one mark. It holds the counting lock, since a count that is under way
    /// may have taken the mark that is kept without seeing the write whose mark goes.
    pub async fn compact_marks(&self, account: AccountId) -> Result<()> {
        let compact = sqlx::query(
            "DELETE FROM spinslip.changed_days WHERE ctid = ANY (ARRAY(
                 SELECT ctid FROM (
                     SELECT ctid, row_number() OVER (PARTITION BY day) AS place
                     FROM spinslip.changed_days WHERE account_id = $1
                 ) marks WHERE place > 1
             ))",
        );
        self.counting(account, async |db| {
            let mut transaction = begin_counting(db, account).await?;
            compact.bind(account).execute(&mut *transaction).await?;
            transaction.commit().await
        })
        .await
    }

    pub(super) async fn marked_days(&self, account: AccountId) -> Result<Vec<NaiveDate>> {
        let query = sqlx::query_scalar(
            "SELECT DISTINCT day FROM spinslip.changed_days WHERE account_id = $1 ORDER BY day",
        );
        self.read(async |db| query.bind(account).fetch_all(db).await).await
    }
}

/// Removes the marks of these days, and returns the days that still had any, in order.
pub(super) async fn take_marks(
    db: &mut PgConnection,
    account: AccountId,
    days: &[NaiveDate],
) -> sqlx::Result<Vec<NaiveDate>> {
    let query = sqlx::query_scalar(
        "WITH marks AS (
             DELETE FROM spinslip.changed_days WHERE account_id = $1 AND day = ANY ($2) RETURNING day
         )
         SELECT DISTINCT day FROM marks ORDER BY day",
    );
    query.bind(account).bind(days).fetch_all(db).await
}

pub(super) async fn mark_every_day(db: &mut PgConnection, account: AccountId) -> sqlx::Result<()> {
    let query = sqlx::query(concat!(
        "WITH changed AS (
             SELECT seen_at FROM spinslip.plays WHERE account_id = $1 AND NOT deleted
             UNION ALL SELECT seen_at FROM spinslip.tombstones WHERE account_id = $1
         ) ",
        mark_changed_days!()
    ));
    query.bind(account).execute(db).await.map(drop)
}
