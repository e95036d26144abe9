//! Deleting plays, and keeping them deleted.
//!
//! A deleted play keeps its row, so that its id stays a duplicate. It also gets a tombstone, so
//! that it stays away when it comes again under a new id.

use chrono::{DateTime, Utc};
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row};
use uuid::Uuid;

use super::account_id::lock_exclusively;
use super::changed_days::mark_changed_days;
use super::collapse::{earlier_hides_play, play_is_visible};
use super::insert::{Binds, Insert};
use super::plays::no_play;
use super::senders::claims_after_conflict;
use super::{AccountId, Result, Store};
use crate::model::Deletion;

impl Store {
    /// Deletes a play, the rows that it hides, and those that they hide in turn, any of which
    /// would otherwise take its place on the card.
    pub async fn delete_play(&self, account: AccountId, id: Uuid) -> Result<()> {
        let find = sqlx::query_as::<_, (Vec<Uuid>, bool)>(concat!(
            "WITH RECURSIVE doomed AS (
                 SELECT account_id, id, seen_at, track_key, deleted FROM spinslip.plays
                 WHERE account_id = $1 AND id = $2 AND NOT deleted
                 UNION ALL
                 SELECT hidden.* FROM doomed earlier, LATERAL (
                     SELECT account_id, id, seen_at, track_key, deleted FROM spinslip.plays play
                     WHERE play.seen_at < earlier.seen_at + interval '1 second' AND ",
            earlier_hides_play!(),
            "        ORDER BY seen_at, id LIMIT 1
                 ) hidden
             )
             SELECT ARRAY(SELECT id FROM doomed), EXISTS (SELECT FROM doomed play WHERE id = $2 AND ",
            play_is_visible!(),
            ")"
        ))
        .bind(account)
        .bind(id);
        let deleted = self.write(async |db| {
            let mut transaction = db.begin().await?;
            lock_exclusively(&mut transaction, account).await?;
            // Deleting a collapsed duplicate leaves the visible play, so it writes no tombstone.
            let (ids, is_whole_listen) = find.fetch_one(&mut *transaction).await?;
            erase(&mut transaction, account, &ids, is_whole_listen).await?;
            transaction.commit().await?;
            Ok(!ids.is_empty())
        });
        if self.invalidating_cards(account, deleted).await? { Ok(()) } else { Err(no_play(id)) }
    }

    pub async fn deletions(&self, account: AccountId) -> Result<Vec<Deletion>> {
        let query = sqlx::query(
            "SELECT id, play.seen_at, source, sender, tombstone.track_key FROM spinslip.plays play
             LEFT JOIN spinslip.tombstones tombstone
                 ON (tombstone.account_id, tombstone.seen_at, play_id) = ($1, play.seen_at, id)
             WHERE play.account_id = $1 AND deleted ORDER BY id",
        )
        .bind(account)
        .try_map(|row: sqlx::postgres::PgRow| {
            Ok(Deletion {
                id: row.try_get("id")?,
                seen_at: row.try_get("seen_at")?,
                source: row.try_get("source")?,
                sender: row.try_get("sender")?,
                track_key: row.try_get("track_key")?,
            })
        });
        self.background(async |db| query.fetch_all(db).await).await
    }

    /// Restores an export's deletions. A play that the account has under one of their ids stays.
    pub async fn add_deletions(
        &self,
        account: AccountId,
        import: i64,
        deletions: &[Deletion],
    ) -> Result<()> {
        let mut rows: Vec<_> = deletions.iter().collect();
        rows.sort_by_key(|deletion| deletion.id);
        rows.dedup_by_key(|deletion| deletion.id);
        let mut binds = Binds::default();
        let (account, import) = (binds.bind(account), binds.bind(import));
        let ids = binds.bind(rows.iter().map(|row| row.id).collect::<Vec<_>>());
        let keys = binds.bind(rows.iter().map(|row| row.track_key).collect::<Vec<_>>());
        let insert = Insert::new(&rows, &mut binds)
            .expression("account_id", &account)
            .expression("import_id", import)
            .expression("deleted", "true")
            .expression("track_key", "0")
            .expression("title", "''")
            .expression("artist", "''")
            .expression("id", format!("unnest({ids})"))
            .column("seen_at", |row| row.seen_at)
            .column("source", |row| row.source.as_str())
            .column("sender", |row| row.sender.as_deref())
            .sql("plays");
        let sql = format!(
            "WITH restored AS (
                 {insert} WHERE (SELECT spinslip.admit({account}, NULL))
                 ON CONFLICT (account_id, id) DO UPDATE SET other_claims = {claims}
                 WHERE stored.deleted AND stored.import_id IS NOT NULL
                 RETURNING id, seen_at
             )
             INSERT INTO spinslip.tombstones (account_id, seen_at, track_key, play_id)
             SELECT {account}, seen_at, track_key, id
             FROM restored JOIN unnest({ids}, {keys}) AS sent (id, track_key) USING (id)
             WHERE track_key IS NOT NULL ON CONFLICT DO NOTHING",
            claims = claims_after_conflict!()
        );
        let query = sqlx::query_with(AssertSqlSafe(sql), binds.0);
        self.background(async |db| query.execute(db).await.map(drop)).await
    }
}

/// Blanks these plays and marks them deleted. Their import ids are cleared, so that undoing and
/// repeating an import cannot restore them. The caller holds the account's exclusive lock.
pub(super) async fn erase(
    db: &mut PgConnection,
    account: AccountId,
    ids: &[Uuid],
    with_tombstones: bool,
) -> sqlx::Result<()> {
    let query = sqlx::query(concat!(
        "WITH tombstones AS (
             INSERT INTO spinslip.tombstones (account_id, seen_at, track_key, play_id)
             SELECT account_id, seen_at, track_key, id FROM spinslip.plays
             WHERE $3 AND account_id = $1 AND id = ANY ($2) ON CONFLICT DO NOTHING
         ),
         changed AS (
             UPDATE spinslip.plays
             SET deleted = true, track_key = 0, title = '', artist = '', album = NULL, track_id = NULL,
                 duration_ms = NULL, artwork_url = NULL, url = NULL, isrc = NULL, details = NULL,
                 played_ms = NULL, received_at = NULL, import_id = NULL, other_claims = NULL
             WHERE account_id = $1 AND id = ANY ($2)
             RETURNING seen_at
         ) ",
        mark_changed_days!()
    ));
    query.bind(account).bind(ids).bind(with_tombstones).execute(db).await.map(drop)
}

/// The track's key and the time of each tombstone strictly between two times.
pub(super) async fn tombstones_between(
    db: &mut PgConnection,
    account: AccountId,
    (after, before): (DateTime<Utc>, DateTime<Utc>),
) -> sqlx::Result<Vec<(i64, DateTime<Utc>)>> {
    let query = sqlx::query_as(
        "SELECT track_key, seen_at FROM spinslip.tombstones
         WHERE account_id = $1 AND seen_at > $2 AND seen_at < $3",
    );
    query.bind(account).bind(after).bind(before).fetch_all(db).await
}
