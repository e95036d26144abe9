//! Reading the plays as they are stored.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::postgres::PgRow;
use sqlx::{FromRow, PgConnection, Row};
use uuid::Uuid;

use super::json_column::from_json;
use super::{AccountId, Cursor, Page, Result, Store, StoreError};
use crate::model::{Play, Track};

/// The columns that a `Play` is read from. With `*`, a later migration would break the prepared
/// statements of an instance that is still running.
macro_rules! play_columns {
    () => {
        "id, seen_at, title, artist, album, track_id, duration_ms, artwork_url, url, isrc, details::text"
    };
}

pub(super) use play_columns;

macro_rules! received_plays {
    () => {
        concat!(
            "SELECT ",
            play_columns!(),
            ", received_at, coalesce(
                 (SELECT label FROM spinslip.senders WHERE account_id = $1 AND id = play.sender), sender
             ) AS sender_label
             FROM spinslip.plays play WHERE account_id = $1 AND NOT deleted"
        )
    };
}

#[derive(FromRow)]
pub struct ReceivedPlay {
    #[sqlx(flatten)]
    pub play: Play,
    pub received_at: Option<DateTime<Utc>>,
    pub sender_label: Option<String>,
}

/// The last play of a page. The time is unsigned, so that no cursor names a time too early for PostgreSQL.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct PlayPosition(u64, Uuid);

impl Cursor for PlayPosition {}

impl PlayPosition {
    pub(super) const BEFORE_NEWEST: Self = Self(u64::MAX, Uuid::max());

    /// The place between the plays before this time and the rest.
    pub fn at(time: DateTime<Utc>) -> Self {
        Self(time.timestamp_micros().max(0).unsigned_abs(), Uuid::nil())
    }

    pub fn of(play: &Play) -> Self {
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
            details: from_json(row.try_get("details")?)?.unwrap_or_default(),
        })
    }
}

impl Store {
    pub async fn plays_with_ids(&self, account: AccountId, ids: &[Uuid]) -> Result<Vec<Play>> {
        self.read(async |db| plays_with_ids(db, account, ids).await).await
    }

    /// When each arrived, where that was recorded.
    pub async fn times_received(
        &self,
        account: AccountId,
        ids: &[Uuid],
    ) -> Result<HashMap<Uuid, DateTime<Utc>>> {
        let query = sqlx::query_as(
            "SELECT wanted, received_at FROM unnest($2) wanted, LATERAL (
                 SELECT received_at FROM spinslip.plays WHERE account_id = $1 AND id = wanted LIMIT 1
             ) play WHERE received_at IS NOT NULL",
        );
        let rows = self.read(async |db| query.bind(account).bind(ids).fetch_all(db).await).await?;
        Ok(rows.into_iter().collect())
    }

    pub async fn play(&self, account: AccountId, id: Uuid) -> Result<ReceivedPlay> {
        let query =
            sqlx::query_as(concat!(received_plays!(), " AND id = $2")).bind(account).bind(id);
        self.read(async |db| query.fetch_optional(db).await).await?.ok_or_else(|| no_play(id))
    }

    /// The stored rows, uncollapsed and newest first.
    pub async fn plays(
        &self,
        account: AccountId,
        after: Option<PlayPosition>,
        limit: u32,
    ) -> Result<Page<ReceivedPlay>> {
        let after = after.unwrap_or(PlayPosition::BEFORE_NEWEST);
        let query = sqlx::query_as(concat!(
            received_plays!(),
            " AND (seen_at, id) < ($2, $3) ORDER BY seen_at DESC, id DESC LIMIT $4 + 1"
        ))
        .bind(account)
        .bind(after.seen_at())
        .bind(after.id())
        .bind(i64::from(limit));
        let rows = self.read(async |db| query.fetch_all(db).await).await?;
        Ok(Page::cut(rows, limit, |row: &ReceivedPlay| PlayPosition::of(&row.play)))
    }
}

/// Those that are stored and not deleted.
pub(super) async fn plays_with_ids(
    db: &mut PgConnection,
    account: AccountId,
    ids: &[Uuid],
) -> sqlx::Result<Vec<Play>> {
    let query = sqlx::query_as(concat!(
        "SELECT play.* FROM unnest($2) wanted, LATERAL (SELECT ",
        play_columns!(),
        ", deleted FROM spinslip.plays WHERE account_id = $1 AND id = wanted LIMIT 1) play WHERE NOT deleted"
    ));
    query.bind(account).bind(ids).fetch_all(db).await
}

pub(super) fn no_play(id: Uuid) -> StoreError {
    StoreError::NotFound(format!("play {id} in this account"))
}
