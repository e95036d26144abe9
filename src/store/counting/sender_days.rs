//! The days on which each sender has plays.

use chrono::NaiveDate;
use sqlx::PgConnection;

use crate::store::AccountId;

const FORGET: &str = "DELETE FROM spinslip.sender_days WHERE account_id = $1 AND day = ANY ($2)";

const FIND: &str = "
    INSERT INTO spinslip.sender_days (account_id, day, sender)
    SELECT DISTINCT $1, day, unnest(first || ARRAY(SELECT claim.sender FROM unnest(other_claims) claim))
    FROM unnest($2) day, LATERAL (
        SELECT DISTINCT coalesce(sender, source) AS first, other_claims FROM spinslip.plays
        WHERE account_id = $1 AND NOT deleted
          AND seen_at >= day::timestamp AT TIME ZONE 'UTC' AND seen_at < (day + 1)::timestamp AT TIME ZONE 'UTC'
    ) claims";

pub async fn renew(
    db: &mut PgConnection,
    account: AccountId,
    days: &[NaiveDate],
) -> sqlx::Result<()> {
    for statement in [FORGET, FIND] {
        sqlx::query(statement).bind(account).bind(days).execute(&mut *db).await?;
    }
    Ok(())
}
