//! The tables that keep a sum under two keys, and no row for a sum of zero.

use sqlx::{AssertSqlSafe, PgConnection};

use crate::store::AccountId;

const ROWS_AT_ONCE: usize = 5000;

pub struct Sums {
    table: &'static str,
    /// The two keys, and the sum.
    columns: [&'static str; 3],
}

/// The listens of each spelling in each UTC year.
pub const SPELLING_YEARS: Sums =
    Sums { table: "spelling_years", columns: ["spelling", "year", "listens"] };

/// How many entities of each kind have each number of listens.
pub const HISTOGRAM: Sums = Sums { table: "histogram", columns: ["kind", "listens", "entities"] };

impl Sums {
    /// Each change is the two keys, and what to add to their sum.
    pub async fn add(
        &self,
        db: &mut PgConnection,
        account: AccountId,
        mut changes: Vec<(i64, i32, i32)>,
    ) -> sqlx::Result<()> {
        changes.sort_unstable();
        changes.dedup_by(|later, kept| {
            let is_same_row = (later.0, later.1) == (kept.0, kept.1);
            kept.2 += if is_same_row { later.2 } else { 0 };
            is_same_row
        });
        changes.retain(|(.., amount)| *amount != 0);
        let Self { table, columns: [first, second, sum] } = self;
        for changes in changes.chunks(ROWS_AT_ONCE) {
            let add = sqlx::query_scalar(AssertSqlSafe(format!(
                "WITH written AS (
                     INSERT INTO spinslip.{table} AS stored (account_id, {first}, {second}, {sum})
                     SELECT $1, * FROM unnest($2, $3, $4)
                     ON CONFLICT (account_id, {first}, {second}) DO UPDATE SET {sum} = stored.{sum} + excluded.{sum}
                     RETURNING {first}, {sum}
                 )
                 SELECT DISTINCT {first}::bigint FROM written WHERE {sum} = 0"
            )));
            let (firsts, seconds, amounts): (Vec<_>, Vec<_>, Vec<_>) =
                changes.iter().copied().collect();
            let add = add.bind(account).bind(firsts).bind(seconds).bind(amounts);
            let emptied: Vec<i64> = add.fetch_all(&mut *db).await?;
            if !emptied.is_empty() {
                let remove = sqlx::query(AssertSqlSafe(format!(
                    "DELETE FROM spinslip.{table} WHERE account_id = $1 AND {first} = ANY ($2) AND {sum} = 0"
                )));
                remove.bind(account).bind(emptied).execute(&mut *db).await?;
            }
        }
        Ok(())
    }
}
