//! The record of imports, what each matched, and undoing one.

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use serde::Serialize;
use sqlx::{Connection, FromRow, PgConnection};
use uuid::Uuid;

use super::accounts::lock_exclusively;
use super::collapse::mark_changed_days;
use super::{AccountId, Deletion, Result, Store, StoreError};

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

#[derive(Serialize, FromRow)]
pub struct Undone {
    pub removed: i64,
    /// Other imports that left plays out because this one had them. Run again, they add those.
    pub import_again: Vec<String>,
}

/// Held for as long as its connection is open, so also released by a crash.
pub struct ImportLock(#[expect(dead_code)] PgConnection);

impl Store {
    /// Waits a few seconds for another import into the account to end.
    pub async fn lock_imports(&self, account: AccountId) -> Result<ImportLock> {
        let mut connection = self.connection_of_its_own().await?;
        // The negative of the account's own lock, which ingest must still be able to take.
        let lock = sqlx::query("SELECT pg_advisory_lock(-spinslip.account_lock($1))").bind(account);
        match lock.execute(&mut connection).await {
            Ok(_) => Ok(ImportLock(connection)),
            Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some("55P03") => {
                Err(StoreError::ImportRunning)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The id of the unfinished import of the same plays, or else of a new one.
    pub async fn begin_import(
        &self,
        account: AccountId,
        file_name: &str,
        format: &str,
        fingerprint: &[u8],
    ) -> Result<i64> {
        let query = sqlx::query_scalar(
            "WITH unfinished AS (
                 SELECT id FROM spinslip.imports
                 WHERE account_id = $1 AND format = $3 AND fingerprint = $4 AND finished_at IS NULL
             ),
             begun AS (
                 INSERT INTO spinslip.imports (account_id, file_name, format, fingerprint)
                 SELECT $1, $2, $3, $4 WHERE NOT EXISTS (TABLE unfinished) RETURNING id
             )
             TABLE unfinished UNION ALL TABLE begun",
        )
        .bind(account)
        .bind(file_name.replace('\0', " "))
        .bind(format)
        .bind(fingerprint);
        self.run(async |db| query.fetch_one(db).await).await
    }

    /// Says whether the import added anything. One that did not is forgotten.
    pub async fn finish_import(&self, account: AccountId, import: i64) -> Result<bool> {
        let finish = sqlx::query(
            "UPDATE spinslip.imports SET finished_at = now() WHERE account_id = $1 AND id = $2 AND (
                 EXISTS (SELECT FROM spinslip.plays WHERE account_id = $1 AND import_id = $2)
                 OR EXISTS (SELECT FROM spinslip.song_stats WHERE account_id = $1 AND import_id = $2)
                 OR EXISTS (SELECT FROM spinslip.import_matches WHERE account_id = $1 AND import_id = $2)
             )",
        );
        let forget = sqlx::query(
            "DELETE FROM spinslip.imports WHERE account_id = $1 AND id = $2 AND finished_at IS NULL",
        );
        self.run_long(async |db| {
            finish.bind(account).bind(import).execute(&mut *db).await?;
            Ok(forget.bind(account).bind(import).execute(db).await?.rows_affected() == 0)
        })
        .await
    }

    /// Newest first.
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
        self.run_long(async |db| query.fetch_all(db).await).await
    }

    /// The ids of a source's plays that were matched, and of the stored plays that they were.
    pub async fn import_matches(
        &self,
        account: AccountId,
        source: &str,
    ) -> Result<(Vec<Uuid>, Vec<Uuid>)> {
        let query = sqlx::query_as::<_, (Uuid, Uuid)>(
            "SELECT imported_id, play_id FROM spinslip.import_matches WHERE account_id = $1 AND source = $2",
        )
        .bind(account)
        .bind(source);
        self.run_long(async |db| query.fetch(db).try_collect().await).await
    }

    pub async fn add_import_matches(
        &self,
        account: AccountId,
        import: i64,
        source: &str,
        pairs: &[(Uuid, Uuid)],
    ) -> Result<()> {
        let (imported, stored): (Vec<Uuid>, Vec<Uuid>) = pairs.iter().copied().unzip();
        let query = sqlx::query(
            "INSERT INTO spinslip.import_matches (account_id, import_id, source, imported_id, play_id)
             SELECT $1, $2, $3, * FROM unnest($4, $5) WHERE (SELECT spinslip.admit($1, NULL))",
        )
        .bind(account)
        .bind(import)
        .bind(source)
        .bind(imported)
        .bind(stored);
        self.run_long(async |db| query.execute(db).await.map(drop)).await
    }

    /// Makes these ids count as deleted. A play that the account has under one of them stays.
    pub async fn add_deletions(
        &self,
        account: AccountId,
        import: i64,
        deletions: &[Deletion],
    ) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO spinslip.plays (account_id, import_id, deleted, track_key, title, artist, id, seen_at, source)
             SELECT $1, $2, true, 0, '', '', * FROM unnest($3, $4, $5) AS deletion (id)
             WHERE (SELECT spinslip.admit($1, NULL)) ORDER BY id
             ON CONFLICT DO NOTHING",
        )
        .bind(account)
        .bind(import)
        .bind(deletions.iter().map(|deletion| deletion.id).collect::<Vec<_>>())
        .bind(deletions.iter().map(|deletion| deletion.seen_at).collect::<Vec<_>>())
        .bind(deletions.iter().map(|deletion| deletion.source.as_str()).collect::<Vec<_>>());
        self.run(async |db| query.execute(db).await.map(drop)).await
    }

    pub async fn count_unknown_ids(&self, account: AccountId, ids: &[Uuid]) -> Result<u64> {
        let query = sqlx::query_scalar(
            "SELECT count(*) FROM spinslip.plays WHERE account_id = $1 AND id = ANY ($2)",
        )
        .bind(account)
        .bind(ids);
        let known: i64 = self.run_long(async |db| query.fetch_one(db).await).await?;
        Ok(ids.len() as u64 - known.unsigned_abs())
    }

    /// Removes what an import added, and leaves no trace that would stop it from being run again.
    pub async fn undo_import(&self, account: AccountId, import: i64) -> Result<Undone> {
        let query = sqlx::query_as(concat!(
            "WITH undone AS (DELETE FROM spinslip.imports WHERE account_id = $1 AND id = $2 RETURNING id),
             changed AS (
                 DELETE FROM spinslip.plays WHERE account_id = $1 AND import_id = $2 RETURNING id, seen_at, deleted
             ),
             stats AS (DELETE FROM spinslip.song_stats WHERE account_id = $1 AND import_id = $2),
             own_matches AS (DELETE FROM spinslip.import_matches WHERE account_id = $1 AND import_id = $2),
             orphans AS (
                 DELETE FROM spinslip.import_matches
                 WHERE account_id = $1 AND import_id <> $2 AND play_id IN (SELECT id FROM changed)
                 RETURNING import_id
             ),
             marks AS (",
            mark_changed_days!(),
            ") SELECT (SELECT count(*) FROM changed WHERE NOT deleted) AS removed,
                   ARRAY(SELECT file_name FROM spinslip.imports
                         WHERE account_id = $1 AND id IN (TABLE orphans) ORDER BY id) AS import_again
               FROM undone"
        ))
        .bind(account)
        .bind(import);
        let _alone = self.lock_imports(account).await?;
        let undone = self.run_long(async |db| {
            let mut transaction = db.begin().await?;
            lock_exclusively(&mut transaction, account).await?;
            // Just after a large import the planner takes it for a few rows, and would join by loops.
            sqlx::raw_sql("SET LOCAL enable_nestloop = off").execute(&mut *transaction).await?;
            let undone = query.fetch_optional(&mut *transaction).await?;
            transaction.commit().await?;
            Ok(undone)
        });
        let undone = undone.await?;
        self.changes.note(account);
        undone.ok_or_else(|| StoreError::NotFound(format!("import {import} in this account")))
    }
}
