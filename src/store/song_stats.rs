//! Reading a library's play counts.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use sqlx::postgres::PgRow;
use sqlx::{FromRow, Row};

use super::{AccountId, Cursor, Page, Result, Store};
use crate::model::SongStat;

/// The key of the last stat of a page, in hex.
#[derive(Default, Serialize, Deserialize)]
pub struct StatPosition(#[serde(with = "hex")] Vec<u8>);

impl Cursor for StatPosition {}

/// A stat's primary key within its account.
pub(super) fn track_id_sha256(stat: &SongStat) -> [u8; 32] {
    Sha256::digest(&stat.track_id).into()
}

impl FromRow<'_, PgRow> for SongStat {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            track_id: row.try_get("track_id")?,
            title: row.try_get("title")?,
            artist: row.try_get("artist")?,
            album: row.try_get("album")?,
            play_count: row.try_get::<i32, _>("play_count")?.into(),
            last_played_at: row.try_get("last_played_at")?,
        })
    }
}

impl Store {
    /// Most played first.
    pub async fn most_played_stats(
        &self,
        account: AccountId,
        skip: i64,
        limit: u32,
    ) -> Result<Vec<SongStat>> {
        let query = sqlx::query_as(
            "SELECT * FROM spinslip.song_stats WHERE account_id = $1
             ORDER BY play_count DESC, artist, title, track_id_sha256 OFFSET $2 LIMIT $3",
        )
        .bind(account)
        .bind(skip)
        .bind(i64::from(limit));
        self.read_history(account, async |db| query.fetch_all(db).await).await
    }

    /// In an arbitrary order that a changed count does not disturb.
    pub async fn song_stats(
        &self,
        account: AccountId,
        after: Option<StatPosition>,
        limit: u32,
    ) -> Result<Page<SongStat>> {
        let query = sqlx::query_as(
            "SELECT * FROM spinslip.song_stats WHERE account_id = $1 AND track_id_sha256 > $2
             ORDER BY track_id_sha256 LIMIT $3 + 1",
        )
        .bind(account)
        .bind(after.unwrap_or_default().0)
        .bind(i64::from(limit));
        let rows = self.read(async |db| query.fetch_all(db).await).await?;
        Ok(Page::cut(rows, limit, |stat| StatPosition(track_id_sha256(stat).to_vec())))
    }
}
