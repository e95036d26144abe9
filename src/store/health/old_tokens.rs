//! Old tokens that are still being tried.

use sqlx::{FromRow, PgConnection};
use uuid::Uuid;

use crate::store::{AccountId, Result, Store, TokenHash};

#[derive(FromRow)]
pub struct TriedToken {
    pub id: Uuid,
    pub label: String,
    pub has_successor: bool,
}

impl Store {
    /// Those that were tried after their successor was last used.
    pub async fn old_tokens_in_use(&self, account: AccountId) -> Result<Vec<TriedToken>> {
        let query = sqlx::query_as(
            "SELECT id, label, successors > 0 AS has_successor FROM spinslip.old_tokens old,
             LATERAL (
                 SELECT count(*) AS successors, max(last_used_at) AS used_at FROM spinslip.live_tokens
                 WHERE account_id = $1 AND sender = old.sender
             ) live
             WHERE account_id = $1 AND tried_at > greatest('-infinity', used_at, (
                 SELECT last_at FROM spinslip.sync_log WHERE account_id = $1 AND sender = old.sender
                 ORDER BY minute DESC LIMIT 1
             ))
             ORDER BY label, id",
        );
        self.read(async |db| query.bind(account).fetch_all(db).await).await
    }
}

/// A flood of tries writes once a second.
pub async fn note_old_token(db: &mut PgConnection, token: TokenHash) -> sqlx::Result<()> {
    let query = sqlx::query(
        "UPDATE spinslip.old_tokens SET tried_at = now()
         WHERE $1 IN (sha256, session_sha256) AND (tried_at > now() - interval '1 second') IS NOT TRUE",
    );
    query.bind(token.0).execute(db).await.map(drop)
}
