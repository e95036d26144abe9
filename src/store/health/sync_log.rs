//! The log of what each sender has delivered lately.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::FromRow;
use utoipa::ToSchema;

use crate::store::{AccountId, Result, Store};

const MAX_ENTRIES_PER_SENDER: i64 = 200;

/// A sender's requests within one minute.
#[derive(Debug, Clone, Default, Serialize, ToSchema, FromRow)]
pub struct SyncEntry {
    /// The time of the last of them.
    pub at: DateTime<Utc>,
    pub requests: i64,
    pub inserted: i64,
    pub duplicates: i64,
    /// Requests of which something is among the rejected batches.
    pub rejected: i64,
}

#[derive(Serialize, ToSchema)]
pub struct SyncList {
    /// Newest first, up to 200.
    pub log: Vec<SyncEntry>,
}

impl Store {
    /// Each sender comes once. Its entry is added to that of its minute, and its oldest go.
    pub async fn add_to_sync_log(
        &self,
        entries: &[((AccountId, String), SyncEntry)],
    ) -> Result<()> {
        let counts = |count: fn(&SyncEntry) -> i64| {
            entries.iter().map(|(_, entry)| count(entry)).collect::<Vec<_>>()
        };
        let query = sqlx::query(
            "WITH entries AS (
                 SELECT entry.* FROM unnest($1::bigint[], $2::text[], $3::timestamptz[], $4::bigint[], $5::bigint[],
                     $6::bigint[], $7::bigint[]) entry (account, sender, at, requests, inserted, duplicates, rejected)
                 JOIN spinslip.accounts ON id = account ORDER BY account, sender
             ),
             activity AS (
                 INSERT INTO spinslip.sender_activity (account_id, sender, delivered_at)
                 SELECT account, sender, at FROM entries WHERE inserted > 0
                 ON CONFLICT (account_id, sender) DO UPDATE SET delivered_at = excluded.delivered_at
             ),
             trimmed AS (
                 DELETE FROM spinslip.sync_log log USING entries, LATERAL (
                     SELECT minute FROM spinslip.sync_log WHERE (account_id, sender) = (account, entries.sender)
                     ORDER BY minute DESC OFFSET $8 LIMIT 1
                 ) too_old
                 WHERE (account_id, log.sender) = (account, entries.sender) AND log.minute <= too_old.minute
             )
             INSERT INTO spinslip.sync_log AS log
                 (account_id, sender, minute, last_at, requests, inserted, duplicates, rejected)
             SELECT account, sender, date_trunc('minute', at), at, requests, inserted, duplicates, rejected FROM entries
             ON CONFLICT (account_id, sender, minute) DO UPDATE
             SET last_at = greatest(log.last_at, excluded.last_at), requests = log.requests + excluded.requests,
                 inserted = log.inserted + excluded.inserted, duplicates = log.duplicates + excluded.duplicates,
                 rejected = log.rejected + excluded.rejected",
        )
        .bind(entries.iter().map(|((account, _), _)| *account).collect::<Vec<_>>())
        .bind(entries.iter().map(|((_, sender), _)| sender.as_str()).collect::<Vec<_>>())
        .bind(entries.iter().map(|(_, entry)| entry.at).collect::<Vec<_>>())
        .bind(counts(|entry| entry.requests))
        .bind(counts(|entry| entry.inserted))
        .bind(counts(|entry| entry.duplicates))
        .bind(counts(|entry| entry.rejected))
        .bind(MAX_ENTRIES_PER_SENDER);
        self.read(async |db| query.execute(db).await.map(drop)).await
    }

    pub async fn sync_log(&self, account: AccountId, sender: &str) -> Result<SyncList> {
        let query = sqlx::query_as(
            "SELECT last_at AS at, requests, inserted, duplicates, rejected FROM spinslip.sync_log
             WHERE account_id = $1 AND sender = $2 ORDER BY minute DESC LIMIT $3",
        );
        let query = query.bind(account).bind(sender).bind(MAX_ENTRIES_PER_SENDER);
        Ok(SyncList { log: self.read(async |db| query.fetch_all(db).await).await? })
    }
}
