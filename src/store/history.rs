//! The plays that people see within a span of time: listed, counted and timed.

use chrono::{DateTime, NaiveTime, TimeDelta, Utc};

use super::collapse::{play_is_visible, visible_plays_in_span};
use super::plays::play_columns;
use super::{AccountId, Result, Store};
use crate::model::Play;

/// How far ahead a device's clock may run before its plays are held back.
const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(5);

const MAX_ROWS_OF_A_SHORT_READ: i64 = 200;

/// From `start` up to, and not including, `end`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub(super) start: DateTime<Utc>,
    pub(super) end: DateTime<Utc>,
}

impl Span {
    pub const ALL: Self = Self { start: DateTime::UNIX_EPOCH, end: DateTime::<Utc>::MAX_UTC };

    /// Everything but the plays from a clock that runs far ahead.
    pub fn so_far(now: DateTime<Utc>) -> Self {
        Self::ALL.before(now + CLOCK_SKEW)
    }

    pub fn since(self, start: DateTime<Utc>) -> Self {
        Self { start: self.start.max(start), ..self }
    }

    pub fn before(self, end: DateTime<Utc>) -> Self {
        Self { end: self.end.min(end).max(DateTime::UNIX_EPOCH), ..self }
    }

    /// The UTC days that lie wholly within it, if any do.
    fn whole_days(self) -> Option<Self> {
        let midnight = |time: DateTime<Utc>| time.date_naive().and_time(NaiveTime::MIN).and_utc();
        let start = midnight(self.start.checked_add_signed(TimeDelta::days(1))?);
        Some(Self { start, end: midnight(self.end) }).filter(|days| days.start < days.end)
    }
}

/// Which of a span's plays to list.
#[derive(Clone, Copy)]
pub enum Slice {
    Newest { limit: u32, skip: i64 },
    Oldest { limit: u32 },
}

macro_rules! listing {
    ($order:literal) => {
        concat!(
            "SELECT ",
            play_columns!(),
            " FROM spinslip.plays play
             WHERE account_id = $1 AND seen_at >= $2 AND seen_at < $3 AND ",
            play_is_visible!(),
            " ORDER BY ",
            $order,
            " LIMIT $4 OFFSET $5"
        )
    };
}

impl Store {
    /// Newest first, from whichever end they are taken.
    pub async fn visible_plays(
        &self,
        account: AccountId,
        span: Span,
        slice: Slice,
    ) -> Result<Vec<Play>> {
        let (sql, limit, skip) = match slice {
            Slice::Newest { limit, skip } => (listing!("seen_at DESC, id DESC"), limit, skip),
            Slice::Oldest { limit } => (listing!("seen_at, id"), limit, 0),
        };
        let query = sqlx::query_as(sql)
            .bind(account)
            .bind(span.start)
            .bind(span.end)
            .bind(i64::from(limit))
            .bind(skip);
        // PostgreSQL goes through every row that it skips.
        let mut plays: Vec<Play> = if skip + i64::from(limit) <= MAX_ROWS_OF_A_SHORT_READ {
            self.read(async |db| query.fetch_all(db).await).await?
        } else {
            self.read_history(account, async |db| query.fetch_all(db).await).await?
        };
        if let Slice::Oldest { .. } = slice {
            plays.reverse();
        }
        Ok(plays)
    }

    pub async fn count_plays(&self, account: AccountId, span: Span) -> Result<i64> {
        let totalled = match span.whole_days() {
            Some(days) if self.update_totals(account).await => days,
            _ => Span { start: span.end, ..span },
        };
        let query = sqlx::query_scalar(concat!(
            "SELECT (SELECT coalesce(sum(plays), 0) FROM spinslip.counted_days WHERE account_id = $1
                     AND day >= ($3 AT TIME ZONE 'UTC')::date AND day < ($4 AT TIME ZONE 'UTC')::date)
                  + (SELECT count(*) FROM ",
            visible_plays_in_span!("$2", "$3"),
            ") + (SELECT count(*) FROM ",
            visible_plays_in_span!("$4", "$5"),
            ")"
        ))
        .bind(account)
        .bind(span.start)
        .bind(totalled.start)
        .bind(totalled.end)
        .bind(span.end);
        self.read_history(account, async |db| query.fetch_one(db).await).await
    }

    /// The plays in each quarter of an hour that has any. Every time zone's hours and days begin
    /// on one, so the caller can total them without the database's own idea of zones.
    pub async fn plays_by_quarter_hour(
        &self,
        account: AccountId,
        span: Span,
    ) -> Result<Vec<(DateTime<Utc>, i64)>> {
        let query = sqlx::query_as(concat!(
            "SELECT date_bin('15 minutes', seen_at, 'epoch'), count(*) FROM ",
            visible_plays_in_span!(),
            " GROUP BY 1"
        ))
        .bind(account)
        .bind(span.start)
        .bind(span.end);
        self.read_history(account, async |db| query.fetch_all(db).await).await
    }
}
