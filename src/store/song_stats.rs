//! A library's play counts: reading them, and what imports and their undoing do to them.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use sqlx::postgres::PgRow;
use sqlx::{Connection, FromRow, PgConnection, Row};

use super::account_id::lock_exclusively;
use super::{AccountId, Cursor, Page, Result, Store};
use crate::model::{Checked, SongStat};

/// The key of the last stat of a page, in hex.
#[derive(Default, Serialize, Deserialize)]
pub struct StatPosition(#[serde(with = "hex")] Vec<u8>);

impl Cursor for StatPosition {}

/// A stat's primary key within its account.
fn track_id_sha256(stat: &SongStat) -> [u8; 32] {
    Sha256::digest(&stat.track_id).into()
}

/// With their keys, and in the order of those.
pub(super) fn last_of_each_track<'a>(
    stats: &[&'a Checked<SongStat>],
) -> Vec<([u8; 32], &'a SongStat)> {
    let mut stats: Vec<_> =
        stats.iter().rev().map(|stat| (track_id_sha256(stat), &***stat)).collect();
    stats.sort_by_key(|(key, _)| *key);
    stats.dedup_by_key(|(key, _)| *key);
    stats
}

const REMEMBER_SHOWN_COUNTS: &str = "
    INSERT INTO spinslip.reported_counts (account_id, track_id_sha256, import_id, play_count, last_played_at)
    SELECT account_id, track_id_sha256, import_id, play_count, last_played_at FROM spinslip.song_stats
    WHERE account_id = $1 AND track_id_sha256 = ANY ($2)
    ON CONFLICT (account_id, track_id_sha256, coalesce(import_id, 0)) DO UPDATE
    SET play_count = excluded.play_count, last_played_at = excluded.last_played_at";

/// A count that the import has reported before changes nothing, whatever a player has said since.
const RAISE_COUNTS: &str = "
    WITH reported AS (
        INSERT INTO spinslip.reported_counts AS known
            (account_id, import_id, track_id_sha256, play_count, last_played_at)
        SELECT $1, $2, * FROM unnest($3, $4, $5)
        ON CONFLICT (account_id, track_id_sha256, coalesce(import_id, 0)) DO UPDATE
        SET play_count = excluded.play_count, last_played_at = excluded.last_played_at
        WHERE known.play_count < excluded.play_count
        RETURNING *
    )
    UPDATE spinslip.song_stats stat
    SET import_id = $2, play_count = reported.play_count, last_played_at = reported.last_played_at
    FROM reported
    WHERE stat.account_id = $1 AND stat.track_id_sha256 = ANY ($3)
      AND stat.track_id_sha256 = reported.track_id_sha256 AND stat.play_count < reported.play_count";

/// Records an import's counts for stats that are stored, and shows those that are higher.
pub(super) async fn raise_counts(
    db: &mut PgConnection,
    account: AccountId,
    import: i64,
    stats: &[&Checked<SongStat>],
) -> sqlx::Result<()> {
    if stats.is_empty() {
        return Ok(());
    }
    let (keys, stats): (Vec<_>, Vec<_>) = last_of_each_track(stats).into_iter().unzip();
    let mut transaction = db.begin().await?;
    // A count that a player sent between the two statements would be covered without a record.
    lock_exclusively(&mut transaction, account).await?;
    sqlx::query(REMEMBER_SHOWN_COUNTS).bind(account).bind(&keys).execute(&mut *transaction).await?;
    sqlx::query(RAISE_COUNTS)
        .bind(account)
        .bind(import)
        .bind(&keys)
        .bind(stats.iter().map(|stat| stat.play_count).collect::<Vec<_>>())
        .bind(stats.iter().map(|stat| stat.last_played_at).collect::<Vec<_>>())
        .execute(&mut *transaction)
        .await?;
    transaction.commit().await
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
