//! What a sender has just submitted for a second that already had a play. A duplicate leaves no
//! other trace, and this is what tells an edit from a deletion.

use std::collections::BTreeMap;

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use uuid::Uuid;

use super::json_column::{parse_json, to_json};
use super::{AccountId, Bearer, Result, Retraction, Store};
use crate::model::{Checked, Play, Spelling};

/// A client sends the two halves of an edit one straight after the other.
pub(super) const EDIT_WINDOW: TimeDelta = TimeDelta::minutes(5);

/// Within this time a deletion is taken for half of an edit, even if nothing else shows that.
const FRESH_FOR: TimeDelta = TimeDelta::seconds(30);

pub struct Resubmission {
    pub play_id: Uuid,
    /// Whether no play had that id before.
    pub is_new: bool,
    pub is_fresh: bool,
    pub spelling: Spelling,
}

/// For a new listen, as nearly all are, it writes nothing.
const NOTE: &str = "
    WITH again AS (
        SELECT * FROM unnest($3, $4, $5) sent (at, id, spelling) WHERE EXISTS (
            SELECT FROM spinslip.plays
            WHERE account_id = $1 AND NOT deleted AND seen_at >= at AND seen_at < at + interval '1 second'
            OFFSET 0
        )
    ),
    swept AS (
        DELETE FROM spinslip.resubmissions
        WHERE account_id = $1 AND sender = $2 AND expires_at <= now() AND seen_at <> ALL ($3)
    ),
    noted AS (
        INSERT INTO spinslip.resubmissions AS stored
        SELECT $1, $2, at, id, NOT EXISTS (SELECT FROM spinslip.plays WHERE account_id = $1 AND id = again.id OFFSET 0),
               spelling::json, now() + $7, now() + $6
        FROM again
        ON CONFLICT (account_id, sender, seen_at) DO UPDATE
        SET (play_id, spelling, fresh_until, expires_at) =
                (excluded.play_id, excluded.spelling, excluded.fresh_until, excluded.expires_at),
            is_new = excluded.is_new OR (stored.is_new AND stored.play_id = excluded.play_id AND stored.expires_at > now())
    )
    SELECT seen_at, play_ids, names_sha256 FROM spinslip.retractions
    WHERE account_id = $1 AND sender = $2 AND seen_at = ANY ($3) AND expires_at > now()";

impl Store {
    /// Call this before the plays are stored. Returns what the sender has just deleted at their times.
    pub async fn note_resubmissions(
        &self,
        bearer: &Bearer,
        plays: &[Checked<Play>],
    ) -> Result<Vec<Retraction>> {
        let by_time: BTreeMap<_, _> = plays.iter().map(|play| (play.seen_at, play)).collect();
        let spelling = |play: &&Checked<Play>| to_json(&Spelling::from(play.track.clone()));
        let query = sqlx::query_as(NOTE)
            .bind(bearer.account_id)
            .bind(&bearer.sender)
            .bind(by_time.keys().copied().collect::<Vec<_>>())
            .bind(by_time.values().map(|play| play.id).collect::<Vec<_>>())
            .bind(by_time.values().map(spelling).collect::<Vec<_>>())
            .bind(EDIT_WINDOW)
            .bind(FRESH_FOR);
        self.write(async |db| query.fetch_all(db).await).await
    }

    pub async fn resubmission(
        &self,
        bearer: &Bearer,
        second: DateTime<Utc>,
    ) -> Result<Option<Resubmission>> {
        let query = sqlx::query_as::<_, (Uuid, bool, bool, String)>(
            "SELECT play_id, is_new, fresh_until > now(), spelling::text FROM spinslip.resubmissions
             WHERE (account_id, sender, seen_at) = ($1, $2, $3) AND expires_at > now()",
        );
        let query = query.bind(bearer.account_id).bind(&bearer.sender).bind(second);
        self.read(async |db| {
            let Some((play_id, is_new, is_fresh, json)) = query.fetch_optional(db).await? else {
                return Ok(None);
            };
            Ok(Some(Resubmission { play_id, is_new, is_fresh, spelling: parse_json(&json)? }))
        })
        .await
    }

    /// Keeps it only for as long as the deletion may be resent after a lost reply.
    pub async fn shorten_resubmission(&self, bearer: &Bearer, second: DateTime<Utc>) -> Result<()> {
        let query = sqlx::query(
            "UPDATE spinslip.resubmissions
             SET fresh_until = least(expires_at, now() + $4), expires_at = least(expires_at, now() + $4)
             WHERE (account_id, sender, seen_at) = ($1, $2, $3)",
        );
        let query = query.bind(bearer.account_id).bind(&bearer.sender).bind(second).bind(FRESH_FOR);
        self.write(async |db| query.execute(db).await.map(drop)).await
    }

    /// Whether the sender has only just sent one of these plays.
    pub async fn has_just_sent(&self, bearer: &Bearer, plays: &[Uuid]) -> Result<bool> {
        let query = sqlx::query_scalar(
            "SELECT EXISTS (
                 SELECT FROM spinslip.plays
                 WHERE account_id = $1 AND id = ANY ($2) AND sender = $3 AND received_at > now() - $4
             )",
        );
        let query = query.bind(bearer.account_id).bind(plays).bind(&bearer.sender).bind(FRESH_FOR);
        self.read(async |db| query.fetch_one(db).await).await
    }

    pub async fn forget_resubmission(&self, bearer: &Bearer, second: DateTime<Utc>) -> Result<()> {
        let query = sqlx::query(
            "DELETE FROM spinslip.resubmissions WHERE (account_id, sender, seen_at) = ($1, $2, $3)",
        );
        let query = query.bind(bearer.account_id).bind(&bearer.sender).bind(second);
        self.write(async |db| query.execute(db).await.map(drop)).await
    }

    /// The ids of the listens that have this play's track, as corrected, and its very second.
    pub async fn listens_like(&self, account: AccountId, play: &Play) -> Result<Vec<Uuid>> {
        let query = sqlx::query_scalar(
            "WITH placed AS (
                 SELECT id, is_listen, (
                     SELECT track_id FROM spinslip.spellings WHERE account_id = $1 AND key = placement.spelling
                 ) FROM spinslip.placements placement
                 WHERE account_id = $1 AND seen_at >= $2 AND seen_at < $2 + interval '1 second'
             )
             SELECT id FROM placed WHERE is_listen AND track_id = (SELECT track_id FROM placed WHERE id = $3)",
        );
        let query = query.bind(account).bind(play.seen_at.trunc_subsecs(0)).bind(play.id);
        self.read(async |db| query.fetch_all(db).await).await
    }

    /// The id of the listen that a play is part of, if that is shown.
    pub async fn listen_of_play(&self, account: AccountId, play: Uuid) -> Result<Option<Uuid>> {
        self.catch_up(account).await?;
        let query = sqlx::query_scalar(
            "SELECT (
                 SELECT CASE WHEN is_listen THEN id ELSE part_of END FROM spinslip.placements
                 WHERE (account_id, seen_at, id) = ($1, play.seen_at, play.id) LIMIT 1
             ) FROM spinslip.plays play WHERE account_id = $1 AND id = $2 AND NOT deleted",
        );
        let found = self.read(async |db| query.bind(account).bind(play).fetch_optional(db).await);
        Ok(found.await?.flatten())
    }
}
