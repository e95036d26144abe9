//! Rejected batches: the phone discards a 400, so the server keeps it.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sha2::{Digest, Sha256};
use sqlx::{Connection, FromRow};
use utoipa::ToSchema;
use uuid::Uuid;

use super::accounts::lock_exclusively;
use super::{AccountId, Origin, Result, Store, StoreError, Writer};
use crate::wire::{Batch, ReplayReceipt};

const MAX_BATCHES: i64 = 1000;
const MAX_BYTES: i64 = 64 * 1024 * 1024;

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
}

fn as_text<S: serde::Serializer>(body: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(body))
}

impl Store {
    /// Keeps a body, once, and lets the account's oldest go if that passes a limit.
    pub async fn keep_rejected(&self, writer: Writer, body: &[u8], error: &str) -> Result<()> {
        let keep = sqlx::query_scalar::<_, Uuid>(
            "INSERT INTO spinslip.rejected_batches (account_id, body_sha256, body, error, received_at)
             SELECT $1, $3, $4, $5, clock_timestamp() WHERE spinslip.admit($1, $2)
             ON CONFLICT (account_id, body_sha256) DO UPDATE SET received_at = excluded.received_at
             RETURNING id",
        )
        .bind(writer.account)
        .bind(writer.token)
        .bind(Sha256::digest(body).to_vec())
        .bind(body)
        .bind(error);
        // The one just kept ranks first whatever the clock says.
        let trim = sqlx::query(
            "DELETE FROM spinslip.rejected_batches WHERE account_id = $1 AND id IN (
                 SELECT id FROM (
                     SELECT id, count(*) OVER newer AS batches,
                            sum(octet_length(body)) OVER newer AS bytes
                     FROM spinslip.rejected_batches WHERE account_id = $1
                     WINDOW newer AS (ORDER BY id = $4 DESC, received_at DESC, id)
                 ) running WHERE batches > $2 OR bytes > $3
             )",
        )
        .bind(writer.account)
        .bind(MAX_BATCHES)
        .bind(MAX_BYTES);
        let kept = self.run(async |db| {
            let mut transaction = db.begin().await?;
            lock_exclusively(&mut transaction, writer.account).await?;
            let Some(id) = keep.fetch_optional(&mut *transaction).await? else { return Ok(false) };
            let evicted = trim.bind(id).execute(&mut *transaction).await?.rows_affected();
            transaction.commit().await?;
            if evicted > 0 {
                tracing::warn!(
                    evicted,
                    "deleted an account's oldest rejected batches to make room"
                );
            }
            Ok(true)
        });
        if self.write_mutex.hold(writer.account, kept).await? {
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
        Ok(RejectedList { rejected: self.run(async |db| query.fetch_all(db).await).await? })
    }

    pub async fn rejected_batch(&self, account: AccountId, id: Uuid) -> Result<RejectedBatch> {
        let query = sqlx::query_as(
            "SELECT *, octet_length(body) AS size_bytes
             FROM spinslip.rejected_batches WHERE account_id = $1 AND id = $2",
        )
        .bind(account)
        .bind(id);
        self.run(async |db| query.fetch_optional(db).await).await?.ok_or_else(|| no_batch(id))
    }

    /// Stores a rejected batch's good items. The batch stays: it is the only copy of the bad ones.
    pub async fn replay_rejected(&self, account: AccountId, id: Uuid) -> Result<ReplayReceipt> {
        let rejected = self.rejected_batch(account, id).await?;
        let (batch, skipped) = Batch::salvage(&rejected.body)
            .map_err(|refusal| StoreError::Unsalvageable(refusal.into()))?;
        let origin = Origin { sent_at: Some(rejected.summary.received_at), ..Origin::INGEST };
        let receipt = self.add_batch(Writer::owner(account), origin, &batch).await?;

        let note = sqlx::query(
            "UPDATE spinslip.rejected_batches SET replayed_at = now()
             WHERE account_id = $1 AND id = $2",
        )
        .bind(account)
        .bind(id);
        self.run(async |db| note.execute(db).await).await?;
        Ok(ReplayReceipt { receipt, skipped })
    }

    pub async fn delete_rejected(&self, account: AccountId, id: Uuid) -> Result<()> {
        let query =
            sqlx::query("DELETE FROM spinslip.rejected_batches WHERE account_id = $1 AND id = $2")
                .bind(account)
                .bind(id);
        match self.run(async |db| query.execute(db).await).await?.rows_affected() {
            0 => Err(no_batch(id)),
            _ => Ok(()),
        }
    }
}

fn no_batch(id: Uuid) -> StoreError {
    StoreError::NotFound(format!("rejected batch {id} in this account"))
}
