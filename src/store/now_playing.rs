//! What a player says that it is playing.

use chrono::{DateTime, TimeDelta, Utc};
use sqlx::postgres::PgRow;
use sqlx::{FromRow, PgConnection, Row};
use uuid::Uuid;

use super::json_column::to_json;
use super::plays::plays_with_ids;
use super::pools::SHORT_LIMIT;
use super::{AccountId, Result, Store, StoreError, Writer};
use crate::catalog::{Names, Report};
use crate::model::{Play, Provenance, Track};

const DEFAULT_LENGTH_MS: i32 = 10 * 60 * 1000;

/// The duration is capped, so that one in the wrong unit cannot show "now playing" for days.
const MAX_LENGTH_MS: i32 = 6 * 60 * 60 * 1000;

const PLAYING: &str = "
    SELECT title, artist, album, track_id, duration_ms, artwork_url, url, isrc, details::text, sender, expires_at
    FROM spinslip.now_playing WHERE account_id = $1 AND expires_at > now()";

const CLEAR: &str =
    "DELETE FROM spinslip.now_playing WHERE account_id = $1 AND ($2::text IS NULL OR sender = $2)";

pub struct NowPlaying {
    pub track: Track,
    announced_at: DateTime<Utc>,
}

impl NowPlaying {
    pub fn ends_at(&self) -> DateTime<Utc> {
        self.announced_at + length(&self.track)
    }

    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let (track, expires_at) =
            (Track::from_row(row)?, row.try_get::<DateTime<Utc>, _>("expires_at")?);
        Ok(Self { announced_at: expires_at - length(&track), track })
    }

    /// Whether the play is of this very listening, and not of an earlier one.
    pub fn is_stored_as(&self, play: &Play) -> bool {
        // A player that resumes announces the track again, up to its whole length after it began.
        // A repeat is announced a length after the last play began, less a cross-fade.
        let earliest = self.announced_at - length(&self.track) * 9 / 10;
        play.seen_at >= earliest && Names::of(&play.track).is_same_track(&Names::of(&self.track))
    }
}

impl Store {
    /// Replaces what is playing, until the track's length has passed. So that no ring of relays
    /// passes a notice round for ever, it goes no further if it is from a spinslip, or a quick repeat.
    pub async fn set_now_playing(&self, writer: Writer, track: &Track) -> Result<()> {
        let query = sqlx::query(
            "WITH relays AS (
                 UPDATE spinslip.connections SET now_playing_changed = true
                 WHERE (SELECT spinslip.admit($1, $2)) AND account_id = $1 AND direction = 'out'
                   AND NOT now_playing_changed AND $13 AND NOT EXISTS (
                       SELECT FROM spinslip.now_playing WHERE account_id = $1 AND (title, artist) = ($4, $5)
                         AND expires_at > now() + $3 * interval '1 millisecond' - interval '20 seconds'
                   )
             )
             INSERT INTO spinslip.now_playing (account_id, expires_at,
                 title, artist, album, track_id, duration_ms, artwork_url, url, isrc, details, sender)
             SELECT $1, now() + $3 * interval '1 millisecond', $4, $5, $6, $7, $8, $9, $10, $11, $12::jsonb,
                 (SELECT sender FROM spinslip.tokens WHERE account_id = $1 AND id = $2)
             WHERE spinslip.admit($1, $2)
             ON CONFLICT (account_id) DO UPDATE
             SET (expires_at, title, artist, album, track_id, duration_ms, artwork_url, url, isrc, details, sender) =
                 (excluded.expires_at, $4, $5, $6, $7, $8, $9, $10, $11, excluded.details, excluded.sender)",
        )
        .bind(writer.account)
        .bind(writer.token)
        .bind(length_ms(track))
        .bind(&track.title)
        .bind(&track.artist)
        .bind(&track.album)
        .bind(&track.track_id)
        .bind(track.duration_ms)
        .bind(&track.artwork_url)
        .bind(&track.url)
        .bind(&track.isrc)
        .bind(to_json(&track.details))
        .bind(writer.origin.is_none());
        let set =
            self.invalidating_cards(writer.account, self.write(async |db| query.execute(db).await));
        match self.write_mutex.hold(writer.account, SHORT_LIMIT, set).await?.rows_affected() {
            0 => Err(StoreError::WriterGone),
            _ => Ok(()),
        }
    }

    /// Given a sender, it leaves another's notice.
    pub async fn clear_now_playing(&self, account: AccountId, sender: Option<&str>) -> Result<()> {
        let query = sqlx::query(CLEAR).bind(account).bind(sender);
        let clear = self
            .invalidating_cards(account, self.write(async |db| query.execute(db).await.map(drop)));
        self.write_mutex.hold(account, SHORT_LIMIT, clear).await
    }

    /// The track as the corrections leave it, unless they hide it.
    pub async fn now_playing(&self, account: AccountId) -> Result<Option<NowPlaying>> {
        let query = sqlx::query(PLAYING);
        self.read(async |db| {
            let Some(row) = query.bind(account).fetch_optional(&mut *db).await? else {
                return Ok(None);
            };
            let NowPlaying { track, announced_at } = NowPlaying::from_row(&row)?;
            let play = Play { id: Uuid::nil(), track, seen_at: Utc::now() };
            let provenance = Provenance { sender: row.try_get("sender")?, ..Provenance::default() };
            let corrected =
                self.rules(db, account).await?.apply(Report::of(&play, &provenance), &[]);
            let track = play.track.spelt(corrected.report.names.spelling.clone());
            Ok(corrected.is_shown().then_some(NowPlaying { track, announced_at }))
        })
        .await
    }
}

/// Clears what is playing if one of these plays is of that very listening.
pub(super) async fn clear_if_among(
    db: &mut PgConnection,
    account: AccountId,
    plays: &[Uuid],
) -> sqlx::Result<()> {
    let Some(row) = sqlx::query(PLAYING).bind(account).fetch_optional(&mut *db).await? else {
        return Ok(());
    };
    let playing = NowPlaying::from_row(&row)?;
    if plays_with_ids(db, account, plays).await?.iter().any(|play| playing.is_stored_as(play)) {
        sqlx::query(CLEAR).bind(account).bind(None::<&str>).execute(db).await?;
    }
    Ok(())
}

fn length(track: &Track) -> TimeDelta {
    TimeDelta::milliseconds(length_ms(track).into())
}

fn length_ms(track: &Track) -> i32 {
    track.duration_ms.filter(|ms| (1..=MAX_LENGTH_MS).contains(ms)).unwrap_or(DEFAULT_LENGTH_MS)
}
