//! How the automatic backups are going.

use chrono::{DateTime, Utc};

use crate::store::{AccountId, Result, Store};

pub struct BackupStatus {
    /// Where the server keeps them, if it makes any.
    pub folder: Option<String>,
    pub failure: Option<BackupFailure>,
}

#[derive(sqlx::FromRow)]
pub struct BackupFailure {
    pub reason: String,
    pub since: DateTime<Utc>,
}

impl Store {
    pub async fn backup_status(&self) -> Result<BackupStatus> {
        let query = sqlx::query_as::<_, (_, Option<String>, Option<DateTime<Utc>>)>(
            "SELECT folder, failure, failing_since FROM spinslip.backup_status",
        );
        let (folder, reason, since) = self.read(async |db| query.fetch_one(db).await).await?;
        let failure = reason.zip(since).map(|(reason, since)| BackupFailure { reason, since });
        Ok(BackupStatus { folder, failure })
    }

    /// Backups are the owner's business, so only the account that the owner signs in to is told.
    /// Until there is one, that is the oldest which is no member's.
    pub async fn backup_failure_for(&self, account: AccountId) -> Result<Option<BackupFailure>> {
        let query = sqlx::query_as(
            "SELECT failure AS reason, failing_since AS since FROM spinslip.backup_status
             WHERE failure IS NOT NULL AND $1 = (
                 SELECT id FROM spinslip.accounts LEFT JOIN spinslip.logins ON account_id = id
                 WHERE is_owner IS NOT FALSE ORDER BY is_owner, id LIMIT 1
             )",
        );
        self.read(async |db| query.bind(account).fetch_optional(db).await).await
    }

    /// A failure in another folder is forgotten, since no backup there will ever end it.
    pub async fn set_backup_folder(&self, folder: Option<&str>) -> Result<()> {
        let query = sqlx::query(
            "UPDATE spinslip.backup_status SET folder = $1, failure = NULL, failing_since = NULL
             WHERE folder IS DISTINCT FROM $1",
        );
        self.write(async |db| query.bind(folder).execute(db).await.map(drop)).await
    }

    /// With no failure, a backup has succeeded.
    pub async fn record_backup(&self, folder: &str, failure: Option<&str>) -> Result<()> {
        let query = sqlx::query(
            "UPDATE spinslip.backup_status SET folder = $1, failure = $2,
                 failing_since = CASE WHEN $2 IS NOT NULL THEN coalesce(failing_since, now()) END",
        );
        self.write(async |db| query.bind(folder).bind(failure).execute(db).await.map(drop)).await
    }
}
