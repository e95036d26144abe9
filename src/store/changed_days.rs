//! The marks that writes leave on the days that they change, for whoever next updates the totals.

use sqlx::Connection;

use super::jobs::commit_if_leased;
use super::{AccountId, Lease, Result, Store};

/// Marks the days of the rows in `changed`, for the account `$1`. A row in the last second of a
/// day can hide one in the next, so that is marked too.
macro_rules! mark_changed_days {
    () => {
        "INSERT INTO spinslip.changed_days (account_id, day)
         SELECT $1, (day AT TIME ZONE 'UTC')::date FROM (
             SELECT date_bin('1 day', seen_at, 'epoch') FROM changed
             UNION
             SELECT date_bin('1 day', seen_at + interval '1 second', 'epoch') FROM changed
         ) days (day)"
    };
}

pub(super) use mark_changed_days;

impl Store {
    /// Leaves each day with one mark.
    ///
    /// An account whose totals are being recounted is skipped: the recount may already have
    /// consumed the mark that we keep, without seeing the write whose mark we delete.
    pub async fn compact_changed_days(&self, lease: Lease) -> Result<()> {
        let lock = sqlx::query_scalar(
            "SELECT id FROM spinslip.accounts WHERE id IN (
                 SELECT account_id FROM spinslip.changed_days GROUP BY account_id, day HAVING count(*) > 1
             ) FOR NO KEY UPDATE SKIP LOCKED",
        );
        let compact = sqlx::query(
            "DELETE FROM spinslip.changed_days WHERE ctid = ANY (ARRAY(
                 SELECT ctid FROM (
                     SELECT ctid, row_number() OVER (PARTITION BY account_id, day) AS place
                     FROM spinslip.changed_days WHERE account_id = ANY ($1)
                 ) marks WHERE place > 1
             ))",
        );
        self.background(async |db| {
            let mut transaction = db.begin().await?;
            let accounts: Vec<AccountId> = lock.fetch_all(&mut *transaction).await?;
            if accounts.is_empty() {
                return transaction.commit().await.map(Ok);
            }
            compact.bind(accounts).execute(&mut *transaction).await?;
            commit_if_leased(transaction, lease).await
        })
        .await?
    }
}
