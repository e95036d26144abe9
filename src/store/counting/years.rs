//! The listens of each spelling in each UTC year.

use chrono::Datelike;
use sqlx::PgConnection;

use super::days::DayChange;
use crate::store::AccountId;

const ROWS_AT_ONCE: usize = 20_000;

const ADD: &str = "
    WITH written AS (
        INSERT INTO spinslip.spelling_years AS stored (account_id, spelling, year, listens)
        SELECT $1, * FROM unnest($2, $3, $4)
        ON CONFLICT (account_id, spelling, year) DO UPDATE SET listens = stored.listens + excluded.listens
        RETURNING spelling, listens
    )
    SELECT spelling FROM written WHERE listens = 0";

const REMOVE_EMPTY: &str = "DELETE FROM spinslip.spelling_years WHERE account_id = $1 AND spelling = ANY ($2) AND listens = 0";

pub async fn apply(
    db: &mut PgConnection,
    account: AccountId,
    changes: &mut [DayChange],
) -> sqlx::Result<()> {
    let row_of = |change: &DayChange| (change.spelling, change.day.year());
    changes.sort_unstable_by_key(row_of);
    let rows: Vec<_> = (changes.chunk_by(|a, b| row_of(a) == row_of(b)))
        .map(|same| {
            (same[0].spelling, same[0].day.year(), same.iter().map(|it| it.listens).sum::<i32>())
        })
        .filter(|(.., listens)| *listens != 0)
        .collect();
    for rows in rows.chunks(ROWS_AT_ONCE) {
        let (spellings, years, listens): (Vec<i64>, Vec<i32>, Vec<i32>) =
            rows.iter().copied().collect();
        let add = sqlx::query_scalar(ADD).bind(account).bind(spellings).bind(years).bind(listens);
        let emptied: Vec<i64> = add.fetch_all(&mut *db).await?;
        if !emptied.is_empty() {
            sqlx::query(REMOVE_EMPTY).bind(account).bind(emptied).execute(&mut *db).await?;
        }
    }
    Ok(())
}
