//! What a player says that it is playing.

use super::pools::SHORT_LIMIT;
use super::{AccountId, Result, Store, StoreError, Writer};
use crate::model::Track;

const DEFAULT_LENGTH_MS: i32 = 10 * 60 * 1000;

/// The duration is capped, so that one in the wrong unit cannot show "now playing" for days.
const MAX_LENGTH_MS: i32 = 6 * 60 * 60 * 1000;

impl Store {
    /// Replaces what is playing, until the track's length has passed.
    pub async fn set_now_playing(&self, writer: Writer, track: &Track) -> Result<()> {
        let length_ms = track.duration_ms.filter(|ms| (1..=MAX_LENGTH_MS).contains(ms));
        let query = sqlx::query(
            "INSERT INTO spinslip.now_playing (account_id, expires_at,
                 title, artist, album, track_id, duration_ms, artwork_url, url, isrc)
             SELECT $1, now() + $3 * interval '1 millisecond', $4, $5, $6, $7, $8, $9, $10, $11
             WHERE spinslip.admit($1, $2)
             ON CONFLICT (account_id) DO UPDATE
             SET (expires_at, title, artist, album, track_id, duration_ms, artwork_url, url, isrc) =
                 (excluded.expires_at, $4, $5, $6, $7, $8, $9, $10, $11)",
        )
        .bind(writer.account)
        .bind(writer.token)
        .bind(length_ms.unwrap_or(DEFAULT_LENGTH_MS))
        .bind(&track.title)
        .bind(&track.artist)
        .bind(&track.album)
        .bind(&track.track_id)
        .bind(track.duration_ms)
        .bind(&track.artwork_url)
        .bind(&track.url)
        .bind(&track.isrc);
        let set =
            self.invalidating_cards(writer.account, self.write(async |db| query.execute(db).await));
        match self.write_mutex.hold(writer.account, SHORT_LIMIT, set).await?.rows_affected() {
            0 => Err(StoreError::WriterGone),
            _ => Ok(()),
        }
    }

    pub async fn clear_now_playing(&self, account: AccountId) -> Result<()> {
        let query =
            sqlx::query("DELETE FROM spinslip.now_playing WHERE account_id = $1").bind(account);
        let clear = self
            .invalidating_cards(account, self.write(async |db| query.execute(db).await.map(drop)));
        self.write_mutex.hold(account, SHORT_LIMIT, clear).await
    }

    pub async fn now_playing(&self, account: AccountId) -> Result<Option<Track>> {
        let query = sqlx::query_as(
            "SELECT title, artist, album, track_id, duration_ms, artwork_url, url, isrc, NULL::text AS details
             FROM spinslip.now_playing WHERE account_id = $1 AND expires_at > now()",
        )
        .bind(account);
        self.read(async |db| query.fetch_optional(db).await).await
    }
}
