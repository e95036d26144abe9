//! Undoing an import. It withdraws its own claims, and a play goes only with its last claim.

use serde::Serialize;
use sqlx::PgConnection;

use super::changed_days::{mark_changed_days, mark_every_day};
use super::counting::begin_counting;
use super::error::lost_a_lock;
use super::restored::withdraw_restored;
use super::{AccountId, Result, Store, StoreError};

#[derive(Serialize)]
pub struct Undone {
    pub removed: i64,
    /// The plays that it added and that stay, since a player or another import also brought them.
    #[serde(skip_serializing_if = "is_zero")]
    pub kept: i64,
    /// The song stats that nothing else had reported.
    #[serde(skip_serializing_if = "is_zero")]
    pub removed_song_stats: i64,
    /// Later files that may have held some of the removed plays. They were imported before claims
    /// were recorded, and importing them again adds those plays.
    pub import_again: Vec<String>,
}

fn is_zero(count: &i64) -> bool {
    *count == 0
}

/// An undo can deadlock with a batch of the same plays.
const ATTEMPTS: usize = 3;

/// Claims are recorded since migration 7.
const LATER_FILES_WITHOUT_CLAIMS: &str = "
    SELECT file_name FROM spinslip.imports WHERE account_id = $1 AND id > $2
      AND started_at < (SELECT installed_on FROM spinslip.migrations WHERE version = 7)
    ORDER BY id";

const FORGET_IMPORT: &str = "DELETE FROM spinslip.imports WHERE account_id = $1 AND id = $2";

/// A batch that claims one of these plays meanwhile either comes first, and then the condition is
/// tested again on the row that it left, or waits for the commit and stores the play anew.
const REMOVE_UNCLAIMED: &str = concat!(
    "WITH changed AS (
         DELETE FROM spinslip.plays WHERE account_id = $1 AND import_id = $2 AND (
             other_claims IS NULL
             OR NOT EXISTS (SELECT FROM unnest(other_claims) claim WHERE claim.import_id IS DISTINCT FROM $2)
         )
         RETURNING id, seen_at, deleted
     ),
     tombstones AS (
         DELETE FROM spinslip.tombstones
         WHERE account_id = $1 AND play_id IN (SELECT id FROM changed WHERE deleted)
     ),
     marks AS (",
    mark_changed_days!(),
    ") SELECT count(*) FROM changed WHERE NOT deleted"
);

/// The oldest claim that is left becomes the row's own. `FOR UPDATE` reads a claim that a batch has
/// just added.
const WITHDRAW_SHARED_CLAIMS: &str = concat!(
    "WITH shared AS (
        SELECT id, import_id = $2 AND NOT deleted AS was_added, ARRAY(
            SELECT (claim.sender, claim.import_id)::spinslip.claim
            FROM unnest((sender, import_id)::spinslip.claim || other_claims) claim
            WHERE claim.import_id IS DISTINCT FROM $2
        ) AS rest
        FROM spinslip.plays
        WHERE account_id = $1 AND other_claims IS NOT NULL
          AND (import_id = $2 OR $2 IN (SELECT claim.import_id FROM unnest(other_claims) claim))
        FOR UPDATE
    ),
    changed AS (
        UPDATE spinslip.plays play
        SET sender = (rest[1]).sender, import_id = (rest[1]).import_id, other_claims = nullif(rest[2:], '{}')
        FROM shared WHERE account_id = $1 AND play.id = shared.id
        RETURNING was_added, seen_at
    ),
    marks AS (",
    mark_changed_days!(),
    ") SELECT count(*) FROM changed WHERE was_added"
);

/// The import's own counts have gone with its record.
const SHOW_HIGHEST_COUNTS_LEFT: &str = "
    UPDATE spinslip.song_stats stat
    SET import_id = highest.import_id, play_count = highest.play_count, last_played_at = highest.last_played_at
    FROM (
        SELECT DISTINCT ON (track_id_sha256) * FROM spinslip.reported_counts WHERE account_id = $1
        ORDER BY track_id_sha256, play_count DESC, import_id NULLS FIRST
    ) highest
    WHERE stat.account_id = $1 AND stat.import_id = $2 AND stat.track_id_sha256 = highest.track_id_sha256";

const REMOVE_SONG_STATS: &str = "
    WITH removed AS (DELETE FROM spinslip.song_stats WHERE account_id = $1 AND import_id = $2 RETURNING 1)
    SELECT count(*) FROM removed";

/// Earlier releases stored a matched play only as a match and a claim on the other sender's play.
/// A match outlives its import while a later file of the same source relies on it. That of a
/// deleted play stays for good, or importing the file again would bring the play back.
const FORGET_MATCHES: &str = "
    DELETE FROM spinslip.import_matches match
    WHERE account_id = $1
      AND (import_id = $2 OR import_id NOT IN (SELECT id FROM spinslip.imports WHERE account_id = $1))
      AND NOT EXISTS (
          SELECT FROM spinslip.plays play WHERE play.account_id = $1 AND play.id = play_id
            AND (play.deleted OR match.source IN (
                SELECT claim.sender FROM unnest((play.sender, play.import_id)::spinslip.claim || other_claims) claim
            ))
      )";

impl Store {
    /// Leaves no trace that would stop the import from being run again.
    pub async fn undo_import(&self, account: AccountId, import: i64) -> Result<Undone> {
        let _alone = self.lock_imports(account).await?;
        let undone = self.counting(account, async |db| {
            for _ in 1..ATTEMPTS {
                match undo_and_commit(db, account, import).await {
                    Err(error) if lost_a_lock(&error) => {}
                    outcome => return outcome,
                }
            }
            undo_and_commit(db, account, import).await
        });
        let undone = self.invalidating_cards(account, undone).await?;
        let undone = undone
            .ok_or_else(|| StoreError::NotFound(format!("import {import} in this account")))?;
        self.try_to_count(account, &|_, _| {}).await;
        Ok(undone)
    }
}

/// Batches go on meanwhile. Deletions wait, and so does counting, which would otherwise count a new
/// play by corrections that are about to go.
async fn undo_and_commit(
    db: &mut PgConnection,
    account: AccountId,
    import: i64,
) -> sqlx::Result<Option<Undone>> {
    let mut transaction = begin_counting(db, account).await?;
    for lock in
        ["SELECT pg_advisory_xact_lock(spinslip.undo_lock($1))", "SELECT spinslip.admit($1, NULL)"]
    {
        sqlx::query(lock).bind(account).execute(&mut *transaction).await?;
    }
    let undone = undo(&mut transaction, account, import).await?;
    transaction.commit().await.map(|()| undone)
}

async fn undo(
    db: &mut PgConnection,
    account: AccountId,
    import: i64,
) -> sqlx::Result<Option<Undone>> {
    let statement = |sql: &'static str| sqlx::query(sql).bind(account).bind(import);
    let count = |sql: &'static str| sqlx::query_scalar(sql).bind(account).bind(import);
    if statement(FORGET_IMPORT).execute(&mut *db).await?.rows_affected() == 0 {
        return Ok(None);
    }
    // After a large import the statistics are stale, so the planner would pick nested loops.
    sqlx::raw_sql("SET LOCAL enable_nestloop = off; SET LOCAL enable_seqscan = on")
        .execute(&mut *db)
        .await?;
    let removed = count(REMOVE_UNCLAIMED).fetch_one(&mut *db).await?;
    let kept = count(WITHDRAW_SHARED_CLAIMS).fetch_one(&mut *db).await?;
    statement(SHOW_HIGHEST_COUNTS_LEFT).execute(&mut *db).await?;
    let removed_song_stats = count(REMOVE_SONG_STATS).fetch_one(&mut *db).await?;
    statement(FORGET_MATCHES).execute(&mut *db).await?;
    statement(withdraw_restored!("dismissed_suggestions")).execute(&mut *db).await?;
    statement(withdraw_restored!("album_covers")).execute(&mut *db).await?;
    statement(withdraw_restored!("loves")).execute(&mut *db).await?;
    if statement(withdraw_restored!("corrections")).execute(&mut *db).await?.rows_affected() > 0 {
        mark_every_day(db, account).await?;
    }
    let later_files = sqlx::query_scalar(LATER_FILES_WITHOUT_CLAIMS).bind(account).bind(import);
    let import_again = if removed > 0 { later_files.fetch_all(db).await? } else { Vec::new() };
    Ok(Some(Undone { removed, kept, removed_song_stats, import_again }))
}
