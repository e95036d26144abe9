//! Reading and deleting plays.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::postgres::PgRow;
use sqlx::{Connection, FromRow, Row};
use uuid::Uuid;

use super::accounts::lock_exclusively;
use super::collapse::{earlier_hides_play, mark_changed_days};
use super::{AccountId, Cursor, Page, Result, Store, StoreError};
use crate::model::{Play, Track};

/// The last play of a page. Unsigned, so that no cursor names a time too early for PostgreSQL.
#[derive(Serialize, Deserialize)]
pub struct PlayPosition(u64, Uuid);

impl Cursor for PlayPosition {}

impl PlayPosition {
    pub(super) const BEFORE_NEWEST: Self = Self(u64::MAX, Uuid::max());

    pub(super) fn of(play: &Play) -> Self {
        Self(play.seen_at.timestamp_micros().unsigned_abs(), play.id)
    }

    pub(super) fn id(&self) -> Uuid {
        self.1
    }

    pub(super) fn seen_at(&self) -> DateTime<Utc> {
        let time = i64::try_from(self.0).ok().and_then(DateTime::from_timestamp_micros);
        time.unwrap_or(DateTime::<Utc>::MAX_UTC)
    }
}

impl FromRow<'_, PgRow> for Play {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            seen_at: row.try_get("seen_at")?,
            track: Track::from_row(row)?,
        })
    }
}

impl FromRow<'_, PgRow> for Track {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            title: row.try_get("title")?,
            artist: row.try_get("artist")?,
            album: row.try_get("album")?,
            track_id: row.try_get("track_id")?,
            duration_ms: row.try_get("duration_ms")?,
            artwork_url: row.try_get("artwork_url")?,
            url: row.try_get("url")?,
            isrc: row.try_get("isrc")?,
        })
    }
}

impl Store {
    pub async fn play(&self, account: AccountId, id: Uuid) -> Result<Play> {
        let query = sqlx::query_as(
            "SELECT * FROM spinslip.plays WHERE account_id = $1 AND id = $2 AND NOT deleted",
        )
        .bind(account)
        .bind(id);
        self.run(async |db| query.fetch_optional(db).await).await?.ok_or_else(|| no_play(id))
    }

    /// The stored rows, uncollapsed and newest first.
    pub async fn plays(
        &self,
        account: AccountId,
        after: Option<PlayPosition>,
        limit: u32,
    ) -> Result<Page<Play>> {
        let after = after.unwrap_or(PlayPosition::BEFORE_NEWEST);
        let query = sqlx::query_as(
            "SELECT * FROM spinslip.plays
             WHERE account_id = $1 AND NOT deleted AND (seen_at, id) < ($2, $3)
             ORDER BY seen_at DESC, id DESC LIMIT $4 + 1",
        )
        .bind(account)
        .bind(after.seen_at())
        .bind(after.id())
        .bind(i64::from(limit));
        let rows = self.run(async |db| query.fetch_all(db).await).await?;
        Ok(Page::cut(rows, limit, PlayPosition::of))
    }

    /// Deletes a play, the rows that it hides, and those that they hide in turn, any of which
    /// would otherwise take its place on the card. They leave their import, so that undoing it
    /// and running it again does not bring them back.
    pub async fn delete_play(&self, account: AccountId, id: Uuid) -> Result<()> {
        let query = sqlx::query_scalar(concat!(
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
             ),
             changed AS (
                 UPDATE spinslip.plays
                 SET deleted = true, track_key = 0, title = '', artist = '', album = NULL,
                     track_id = NULL, duration_ms = NULL, artwork_url = NULL, url = NULL, isrc = NULL,
                     played_ms = NULL, import_id = NULL
                 WHERE account_id = $1 AND id = ANY (ARRAY(SELECT id FROM doomed))
                 RETURNING seen_at
             ),
             marks AS (",
            mark_changed_days!(),
            ") SELECT EXISTS (SELECT FROM changed)"
        ))
        .bind(account)
        .bind(id);
        let deleted = self.change(account, async |db| {
            let mut transaction = db.begin().await?;
            lock_exclusively(&mut transaction, account).await?;
            let deleted: bool = query.fetch_one(&mut *transaction).await?;
            transaction.commit().await?;
            Ok(deleted)
        });
        if deleted.await? { Ok(()) } else { Err(no_play(id)) }
    }
}

fn no_play(id: Uuid) -> StoreError {
    StoreError::NotFound(format!("play {id} in this account"))
}
