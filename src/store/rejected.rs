//! Rejected batches: the phone discards a 400, so the server keeps it.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sha2::{Digest, Sha256};
use sqlx::{Connection, FromRow};
use utoipa::ToSchema;
use uuid::Uuid;

use super::account_id::lock_exclusively;
use super::pools::SHORT_LIMIT;
use super::{AccountId, Result, Store, StoreError, Writer};

const MAX_BATCHES: i64 = 1000;
const MAX_BYTES: i64 = 64 * 1024 * 1024;

/// A body to keep.
pub struct Rejection<'a> {
    pub body: &'a [u8],
    pub error: &'a str,
    pub sender: &'a str,
    pub has_good_plays: bool,
}

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct RejectedSummary {
    pub id: Uuid,
    /// What the sender was told.
    pub error: String,
    /// The last time that this body was sent.
    pub received_at: DateTime<Utc>,
    pub replayed_at: Option<DateTime<Utc>>,
    pub size_bytes: i32,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RejectedList {
    pub rejected: Vec<RejectedSummary>,
}

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct RejectedBatch {
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub summary: RejectedSummary,
    /// The request body, with U+FFFD for bytes that are not UTF-8.
    #[serde(serialize_with = "as_text")]
    #[schema(value_type = String)]
    pub body: Vec<u8>,
    #[serde(skip)]
    pub sender: Option<String>,
}

/// One sender's batches that a replay would rescue plays from.
#[derive(FromRow)]
pub struct RejectedPlays {
    pub oldest_batch: Uuid,
    pub sender_label: String,
    pub batches: i64,
}

fn as_text<S: serde::Serializer>(body: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(body))
}

impl Store {
    /// Keeps a body, once. Past a limit the account's oldest go, but those with good plays that
    /// have not been replayed go last.
    pub async fn keep_rejected(&self, writer: Writer, rejection: Rejection<'_>) -> Result<()> {
        let keep = sqlx::query_scalar::<_, Uuid>(
            "INSERT INTO spinslip.rejected_batches
                 (account_id, body_sha256, error, sender, has_good_plays, body, received_at)
             SELECT $1, $3, $4, $5, $6, $7, clock_timestamp() WHERE spinslip.admit($1, $2)
             ON CONFLICT (account_id, body_sha256) DO UPDATE SET received_at = excluded.received_at
             RETURNING id",
        )
        .bind(writer.account)
        .bind(writer.token)
        .bind(Sha256::digest(rejection.body).to_vec())
        .bind(rejection.error)
        .bind(rejection.sender)
        .bind(rejection.has_good_plays)
        // Anything bound after the body would double the buffer that holds it.
        .bind(rejection.body);
        // The one just kept counts as the newest, whatever the clock says.
        let trim = sqlx::query(
            "DELETE FROM spinslip.rejected_batches WHERE account_id = $1 AND id IN (
                 SELECT id FROM (
                     SELECT id, count(*) OVER ranked AS batches,
                            sum(octet_length(body)) OVER ranked AS bytes
                     FROM spinslip.rejected_batches WHERE account_id = $1
                     WINDOW ranked AS (
                         ORDER BY has_good_plays AND replayed_at IS NULL DESC, id = $4 DESC, received_at DESC, id
                     )
                 ) running WHERE batches > $2 OR bytes > $3
             )",
        )
        .bind(writer.account)
        .bind(MAX_BATCHES)
        .bind(MAX_BYTES);
        let kept = self.write(async |db| {
            let mut transaction = db.begin().await?;
            lock_exclusively(&mut transaction, writer.account).await?;
            let Some(id) = keep.fetch_optional(&mut *transaction).await? else { return Ok(false) };
            let evicted = trim.bind(id).execute(&mut *transaction).await?.rows_affected();
            transaction.commit().await?;
            // The connection would otherwise keep a buffer as large as the body.
            db.shrink_buffers();
            if evicted > 0 {
                tracing::warn!(
                    evicted,
                    "deleted an account's oldest rejected batches to make room"
                );
            }
            Ok(true)
        });
        if self.write_mutex.hold(writer.account, SHORT_LIMIT, kept).await? {
            Ok(())
        } else {
            Err(StoreError::WriterGone)
        }
    }

    /// Newest first.
    pub async fn rejected_batches(&self, account: AccountId) -> Result<RejectedList> {
        let query = sqlx::query_as(
            "SELECT id, error, received_at, replayed_at, octet_length(body) AS size_bytes
             FROM spinslip.rejected_batches WHERE account_id = $1 ORDER BY received_at DESC, id",
        )
        .bind(account);
        Ok(RejectedList { rejected: self.write(async |db| query.fetch_all(db).await).await? })
    }

    pub async fn rejected_plays(&self, account: AccountId) -> Result<Vec<RejectedPlays>> {
        let query = sqlx::query_as(
            "SELECT (array_agg(batch.id ORDER BY received_at))[1] AS oldest_batch,
                    coalesce(min(label), 'a player') AS sender_label, count(*) AS batches
             FROM spinslip.rejected_batches batch
             LEFT JOIN spinslip.senders ON (senders.account_id, senders.id) = ($1, sender)
             WHERE batch.account_id = $1 AND has_good_plays AND replayed_at IS NULL
             GROUP BY sender ORDER BY 2",
        );
        self.read(async |db| query.bind(account).fetch_all(db).await).await
    }

    pub async fn rejected_batch(&self, account: AccountId, id: Uuid) -> Result<RejectedBatch> {
        let query = sqlx::query_as(
            "SELECT id, error, received_at, replayed_at, body, sender, octet_length(body) AS size_bytes
             FROM spinslip.rejected_batches WHERE account_id = $1 AND id = $2",
        )
        .bind(account)
        .bind(id);
        self.write(async |db| query.fetch_optional(db).await).await?.ok_or_else(|| no_batch(id))
    }

    pub async fn note_replay(&self, account: AccountId, id: Uuid) -> Result<()> {
        let note = sqlx::query(
            "UPDATE spinslip.rejected_batches SET replayed_at = now()
             WHERE account_id = $1 AND id = $2",
        )
        .bind(account)
        .bind(id);
        self.write(async |db| note.execute(db).await.map(drop)).await
    }

    pub async fn delete_rejected(&self, account: AccountId, id: Uuid) -> Result<()> {
        let query =
            sqlx::query("DELETE FROM spinslip.rejected_batches WHERE account_id = $1 AND id = $2")
                .bind(account)
                .bind(id);
        match self.write(async |db| query.execute(db).await).await?.rows_affected() {
            0 => Err(no_batch(id)),
            _ => Ok(()),
        }
    }
}

fn no_batch(id: Uuid) -> StoreError {
    StoreError::NotFound(format!("rejected batch {id} in this account"))
}
