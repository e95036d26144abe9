//! An account's key, and the lock on its data.

use sqlx::PgConnection;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, sqlx::Type)]
#[sqlx(transparent)]
pub struct AccountId(i64);

/// Waits for the account's batches in flight, and holds off new ones until the transaction ends.
/// It waits for an undo first, and not at the account's lock, where batches would queue behind it.
pub(super) async fn lock_exclusively(
    db: &mut PgConnection,
    account: AccountId,
) -> sqlx::Result<()> {
    let after_undo = sqlx::query("SELECT pg_advisory_xact_lock_shared(spinslip.undo_lock($1))");
    after_undo.bind(account).execute(&mut *db).await?;
    let query = sqlx::query("SELECT pg_advisory_xact_lock(spinslip.account_lock($1))");
    query.bind(account).execute(db).await.map(drop)
}
