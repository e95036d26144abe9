//! The record of imports.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::FromRow;
use uuid::Uuid;

use super::error::lost_a_lock;
use super::pools::LongSession;
use super::{AccountId, Result, Store, StoreError};
use crate::model::OldMatch;

#[derive(Serialize, FromRow)]
pub struct ImportSummary {
    pub id: i64,
    #[serde(rename = "file")]
    pub file_name: String,
    pub format: String,
    pub started_at: DateTime<Utc>,
    /// Null while it runs, and if it was interrupted.
    pub finished_at: Option<DateTime<Utc>>,
    pub plays: i64,
}

#[derive(FromRow)]
pub struct BegunImport {
    pub id: i64,
    /// The same file was imported to its end before.
    pub is_repeat: bool,
}

/// The lock lasts as long as its connection, so a crash releases it too.
pub struct ImportLock(#[expect(dead_code)] LongSession);

impl Store {
    /// Once it has a connection, it waits a few seconds for another import into the account to end.
    pub async fn lock_imports(&self, account: AccountId) -> Result<ImportLock> {
        let mut session = self.pools.long_session().await?;
        // The key is the negative of the account's own lock, which ingest must still be able to take.
        let lock = sqlx::query("SELECT pg_advisory_lock(-spinslip.account_lock($1))").bind(account);
        match lock.execute(session.connection()).await {
            Ok(_) => Ok(ImportLock(session)),
            Err(error) if lost_a_lock(&error) => Err(StoreError::ImportRunning),
            Err(error) => Err(error.into()),
        }
    }

    /// A file with the same fingerprint reuses its earlier import, so that one undo covers both.
    pub async fn begin_import(
        &self,
        account: AccountId,
        file_name: &str,
        format: &str,
        fingerprint: &[u8],
    ) -> Result<BegunImport> {
        let query = sqlx::query_as(
            "WITH earlier AS (
                 SELECT id, finished_at IS NOT NULL AS is_repeat FROM spinslip.imports
                 WHERE account_id = $1 AND format = $3 AND fingerprint = $4 ORDER BY id DESC LIMIT 1
             ),
             begun AS (
                 INSERT INTO spinslip.imports (account_id, file_name, format, fingerprint)
                 SELECT $1, $2, $3, $4 WHERE NOT EXISTS (TABLE earlier) RETURNING id, false
             )
             TABLE earlier UNION ALL TABLE begun",
        )
        .bind(account)
        .bind(file_name.replace('\0', " "))
        .bind(format)
        .bind(fingerprint);
        self.background(async |db| query.fetch_one(db).await).await
    }

    /// Says whether the import holds anything. One that does not is forgotten.
    pub async fn finish_import(&self, account: AccountId, import: i64) -> Result<bool> {
        let finish = sqlx::query(
            "UPDATE spinslip.imports SET finished_at = now(), added = own.plays FROM (
                 SELECT count(*) FILTER (WHERE NOT deleted) AS plays, count(*) > 0 AS has_rows
                 FROM spinslip.plays WHERE account_id = $1 AND import_id = $2
             ) own
             WHERE account_id = $1 AND id = $2 AND (
                 own.has_rows
                 OR EXISTS (SELECT FROM spinslip.reported_counts WHERE account_id = $1 AND import_id = $2)
                 OR EXISTS (SELECT FROM spinslip.import_matches WHERE account_id = $1 AND import_id = $2)
                 OR EXISTS (SELECT FROM spinslip.corrections WHERE account_id = $1 AND $2 = ANY (import_ids))
                 OR EXISTS (SELECT FROM spinslip.dismissed_suggestions WHERE account_id = $1 AND $2 = ANY (import_ids))
                 OR EXISTS (SELECT FROM spinslip.album_covers WHERE account_id = $1 AND $2 = ANY (import_ids))
                 OR EXISTS (SELECT FROM spinslip.loves WHERE account_id = $1 AND $2 = ANY (import_ids))
                 OR EXISTS (
                     SELECT FROM spinslip.plays, unnest(other_claims) claim
                     WHERE account_id = $1 AND other_claims IS NOT NULL AND claim.import_id = $2
                 )
             )",
        );
        let forget = sqlx::query(
            "DELETE FROM spinslip.imports WHERE account_id = $1 AND id = $2 AND finished_at IS NULL",
        );
        self.background(async |db| {
            finish.bind(account).bind(import).execute(&mut *db).await?;
            Ok(forget.bind(account).bind(import).execute(db).await?.rows_affected() == 0)
        })
        .await
    }

    /// Newest first, each with the plays that it had added when it finished.
    pub async fn imports_as_finished(&self, account: AccountId) -> Result<Vec<ImportSummary>> {
        let query = sqlx::query_as(
            "SELECT id, file_name, format, started_at, finished_at, added AS plays FROM spinslip.imports
             WHERE account_id = $1 ORDER BY id DESC",
        );
        self.read(async |db| query.bind(account).fetch_all(db).await).await
    }

    /// Newest first, each with the plays that it has now. This goes through the whole history.
    pub async fn imports(&self, account: AccountId) -> Result<Vec<ImportSummary>> {
        let query = sqlx::query_as(
            "SELECT imports.*, coalesce(plays, 0) AS plays FROM spinslip.imports
             LEFT JOIN (
                 SELECT import_id AS id, count(*) AS plays FROM spinslip.plays
                 WHERE account_id = $1 AND NOT deleted GROUP BY 1
             ) counted USING (id)
             WHERE account_id = $1 ORDER BY id DESC",
        )
        .bind(account);
        self.read_history(account, async |db| query.fetch_all(db).await).await
    }

    /// Those of one source, or else of all.
    pub async fn old_matches(
        &self,
        account: AccountId,
        source: Option<&str>,
    ) -> Result<Vec<OldMatch>> {
        let query = sqlx::query_as(
            "SELECT source, imported_id, play_id FROM spinslip.import_matches
             WHERE account_id = $1 AND source = coalesce($2, source) ORDER BY imported_id",
        );
        let rows = self.background(async |db| query.bind(account).bind(source).fetch_all(db).await);
        let to_match = |(source, imported_id, play_id)| OldMatch { source, imported_id, play_id };
        Ok(rows.await?.into_iter().map(to_match).collect())
    }

    pub async fn restore_old_matches(
        &self,
        account: AccountId,
        import: i64,
        matches: &[OldMatch],
    ) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO spinslip.import_matches (account_id, import_id, source, imported_id, play_id)
             SELECT $1, $2, * FROM unnest($3, $4, $5) WHERE (SELECT spinslip.admit($1, NULL))
             ON CONFLICT DO NOTHING",
        )
        .bind(account)
        .bind(import)
        .bind(matches.iter().map(|it| it.source.as_str()).collect::<Vec<_>>())
        .bind(matches.iter().map(|it| it.imported_id).collect::<Vec<_>>())
        .bind(matches.iter().map(|it| it.play_id).collect::<Vec<_>>());
        self.background(async |db| query.execute(db).await.map(drop)).await
    }

    /// Those of the ids whose play this source has delivered, or that were deleted.
    pub async fn ids_delivered_by(
        &self,
        account: AccountId,
        source: &str,
        ids: &[Uuid],
    ) -> Result<Vec<Uuid>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM spinslip.plays WHERE account_id = $1 AND id = ANY ($3) AND (
                 deleted OR coalesce(sender, source) = $2
                 OR $2 IN (SELECT claim.sender FROM unnest(other_claims) claim)
             )",
        );
        let query = query.bind(account).bind(source).bind(ids);
        self.background(async |db| query.fetch_all(db).await).await
    }

    /// Those of the ids that an import of this format gave a play by adjusting its time or title.
    pub async fn adjusted_ids(
        &self,
        account: AccountId,
        format: &str,
        ids: &[Uuid],
    ) -> Result<Vec<Uuid>> {
        let query = sqlx::query_scalar(
            "SELECT play_id FROM spinslip.adjusted_plays WHERE account_id = $1 AND play_id = ANY ($3)
               AND import_id IN (SELECT id FROM spinslip.imports WHERE account_id = $1 AND format = $2)",
        );
        let query = query.bind(account).bind(format).bind(ids);
        self.background(async |db| query.fetch_all(db).await).await
    }

    pub async fn add_adjusted_ids(
        &self,
        account: AccountId,
        import: i64,
        ids: &[Uuid],
    ) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO spinslip.adjusted_plays (account_id, import_id, play_id)
             SELECT $1, $2, unnest($3) ON CONFLICT DO NOTHING",
        );
        let query = query.bind(account).bind(import).bind(ids);
        self.background(async |db| query.execute(db).await.map(drop)).await
    }

    pub async fn count_unknown_ids(&self, account: AccountId, ids: &[Uuid]) -> Result<u64> {
        let query = sqlx::query_scalar(
            "SELECT count(*) FROM spinslip.plays WHERE account_id = $1 AND id = ANY ($2)",
        )
        .bind(account)
        .bind(ids);
        let known: i64 = self.background(async |db| query.fetch_one(db).await).await?;
        Ok(ids.len() as u64 - known.unsigned_abs())
    }
}
