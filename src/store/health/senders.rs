//! The senders that plays are expected from: those with a working token, and connections that fetch.

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;

use crate::store::{AccountId, Result, Store, StoreError};

/// A sender's habits are read from this many of the days on which it had plays.
const DAYS_OF_HABIT: i64 = 60;

/// After how many seconds without a new play a sender counts as silent: at most a year, and 0 for never.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(try_from = "i64")]
#[schema(minimum = 0, maximum = 31_536_000)]
#[sqlx(transparent)]
pub struct SilentAfter(pub i32);

impl TryFrom<i64> for SilentAfter {
    type Error = &'static str;

    fn try_from(seconds: i64) -> Result<Self, Self::Error> {
        match seconds {
            0..=31_536_000 => Ok(Self(seconds as i32)),
            _ => Err("a silence is 0 to 31536000 seconds, which is a year"),
        }
    }
}

#[derive(Serialize, ToSchema, FromRow)]
pub struct ActiveSender {
    pub id: String,
    pub label: String,
    pub created_at: DateTime<Utc>,
    /// When it last brought a new play.
    pub delivered_at: Option<DateTime<Utc>>,
    /// Null to go by what is usual for it.
    pub silent_after_seconds: Option<SilentAfter>,
    #[sqlx(skip)]
    pub last_play: Option<LastPlay>,
    /// The last UTC days on which it had plays, newest first, as they were last counted.
    #[serde(skip)]
    pub days: Vec<NaiveDate>,
}

#[derive(Serialize, ToSchema, FromRow)]
pub struct LastPlay {
    pub seen_at: DateTime<Utc>,
    pub artist: String,
    pub title: String,
}

#[derive(Serialize, ToSchema)]
pub struct SenderList {
    pub senders: Vec<ActiveSender>,
}

impl Store {
    /// Oldest first, without their last plays.
    pub async fn active_senders(&self, account: AccountId) -> Result<Vec<ActiveSender>> {
        let query = sqlx::query_as(
            "SELECT id, label, created_at, delivered_at, silent_after_seconds, ARRAY(
                 SELECT day FROM spinslip.sender_days
                 WHERE account_id = $1 AND sender = id AND day <= (now() AT TIME ZONE 'UTC')::date
                 ORDER BY day DESC LIMIT $2
             ) AS days
             FROM (
                 SELECT sender AS id, min(created_at) AS created_at FROM spinslip.live_tokens
                 WHERE account_id = $1 AND scope IS DISTINCT FROM 'read' GROUP BY sender
                 UNION ALL
                 SELECT sender, created_at FROM spinslip.connections WHERE account_id = $1 AND sender IS NOT NULL
             ) active
             JOIN spinslip.senders USING (id)
             LEFT JOIN spinslip.sender_activity activity ON (activity.account_id, sender) = ($1, id)
             WHERE senders.account_id = $1 ORDER BY created_at, id",
        );
        self.read(async |db| query.bind(account).bind(DAYS_OF_HABIT).fetch_all(db).await).await
    }

    pub async fn active_sender(&self, account: AccountId, id: &str) -> Result<ActiveSender> {
        let found = self.active_senders(account).await?.into_iter().find(|it| it.id == id);
        found.ok_or_else(|| StoreError::NotFound("such sender in this account".to_owned()))
    }

    pub async fn senders_with_last_plays(&self, account: AccountId) -> Result<SenderList> {
        self.catch_up(account).await?;
        let mut senders = self.active_senders(account).await?;
        for ActiveSender { id, days, last_play, .. } in &mut senders {
            let query = sqlx::query_as(
                "SELECT seen_at, artist, title FROM spinslip.plays
                 WHERE account_id = $1 AND NOT deleted
                   AND seen_at >= $3::timestamp AT TIME ZONE 'UTC' AND seen_at < ($3 + 1)::timestamp AT TIME ZONE 'UTC'
                   AND (sender = $2 OR $2 IN (SELECT claim.sender FROM unnest(other_claims) claim))
                 ORDER BY seen_at DESC, id DESC LIMIT 1",
            );
            let query = query.bind(account).bind(&*id).bind(days.first());
            *last_play = self.read(async |db| query.fetch_optional(db).await).await?;
        }
        Ok(SenderList { senders })
    }

    pub async fn set_silent_after(
        &self,
        account: AccountId,
        sender: &str,
        limit: Option<SilentAfter>,
    ) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO spinslip.sender_activity (account_id, sender, silent_after_seconds) VALUES ($1, $2, $3)
             ON CONFLICT (account_id, sender) DO UPDATE SET silent_after_seconds = $3",
        );
        let query = query.bind(account).bind(self.active_sender(account, sender).await?.id);
        self.write(async |db| query.bind(limit).execute(db).await.map(drop)).await
    }
}
