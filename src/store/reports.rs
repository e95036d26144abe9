//! Reading plays and tombstones as counting sees them, in bounded memory.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::query::Query;
use sqlx::{PgConnection, Postgres, Row};
use uuid::Uuid;

use super::AccountId;
use super::json_column::from_json;
use crate::catalog::{Names, Report};
use crate::model::{Remains, Spelling, Track};

/// A read stops after this much text.
const MAX_BYTES: usize = 12 << 20;

/// The cache of names is emptied at this size. A larger one saves hardly any time.
const MAX_CACHED_BYTES: usize = 3 << 20;

/// A place in the order of plays.
pub(super) type Position = (DateTime<Utc>, Uuid);

pub(super) fn start_of(time: DateTime<Utc>) -> Position {
    (time, Uuid::nil())
}

/// The plays and the tombstones of account `$1` whose `seen_at` and `id` pass the test.
macro_rules! reports {
    ($test:literal) => {
        concat!(
            "(SELECT seen_at, id, track_key, source, sender, duration_ms, played_ms, artist, title, album,
                     details::text, NULL AS remains,
                     CASE WHEN other_claims IS NOT NULL
                          THEN ARRAY(SELECT claim.sender FROM unnest(other_claims) claim) END
              FROM spinslip.plays WHERE account_id = $1 AND NOT deleted AND ", $test, ")
             UNION ALL
             (SELECT seen_at, id, track_key, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, remains::text, NULL
              FROM spinslip.tombstones, LATERAL (SELECT play_id AS id) renamed
              WHERE account_id = $1 AND remains IS NOT NULL AND ", $test, ")"
        )
    };
}

const FORWARD: &str = concat!(
    reports!(
        "(seen_at, id) >= ($2, $3) AND (seen_at, id) < ($4, $5) ORDER BY seen_at, id LIMIT $6"
    ),
    " ORDER BY seen_at, id LIMIT $6"
);

const BACKWARD: &str = concat!(
    reports!(
        "(seen_at, id) >= ($2, $3) AND (seen_at, id) < ($4, $5) ORDER BY seen_at DESC, id DESC LIMIT $6"
    ),
    " ORDER BY seen_at DESC, id DESC LIMIT $6"
);

const AT_POSITIONS: &str = concat!(
    "SELECT report.* FROM unnest($2::timestamptz[], $3::uuid[]) wanted (at, play), LATERAL (",
    reports!("(seen_at, id) = (wanted.at, wanted.play) LIMIT 1"),
    ") report"
);

/// The reports of a read, in the order of their positions.
pub(super) struct Reports {
    pub(super) rows: Vec<Report>,
    /// The position of the first report that was left out, if the read was cut short.
    pub(super) cut_at: Option<Position>,
}

pub(super) struct ReportReader {
    pub(super) account: AccountId,
    /// The rules for names run once for each spelling, not for each play.
    names: HashMap<Spelling, Arc<Names>>,
    cached_bytes: usize,
}

impl ReportReader {
    pub(super) fn new(account: AccountId) -> Self {
        Self { account, names: HashMap::new(), cached_bytes: 0 }
    }

    /// The first reports from `from` up to, and not including, `to`.
    pub(super) async fn first(
        &mut self,
        db: &mut PgConnection,
        (from, to): (Position, Position),
        limit: usize,
    ) -> sqlx::Result<Reports> {
        self.read(db, self.between(FORWARD, from, to, limit), limit).await
    }

    /// The last reports from `from` up to, and not including, `to`.
    pub(super) async fn last(
        &mut self,
        db: &mut PgConnection,
        (from, to): (Position, Position),
        limit: usize,
    ) -> sqlx::Result<Reports> {
        self.read(db, self.between(BACKWARD, from, to, limit), limit).await
    }

    pub(super) async fn at(
        &mut self,
        db: &mut PgConnection,
        positions: impl Iterator<Item = Position>,
    ) -> sqlx::Result<Reports> {
        let (times, ids): (Vec<_>, Vec<_>) = positions.unzip();
        let query = sqlx::query(AT_POSITIONS).bind(self.account).bind(times).bind(ids);
        self.read(db, query, usize::MAX).await
    }

    fn between(
        &self,
        sql: &'static str,
        from: Position,
        to: Position,
        limit: usize,
    ) -> Query<'static, Postgres, PgArguments> {
        let query = sqlx::query(sql).bind(self.account).bind(from.0).bind(from.1);
        query.bind(to.0).bind(to.1).bind(limit as i64 + 1)
    }

    async fn read(
        &mut self,
        db: &mut PgConnection,
        query: Query<'static, Postgres, PgArguments>,
        limit: usize,
    ) -> sqlx::Result<Reports> {
        let (mut reports, mut bytes) = (Reports { rows: Vec::new(), cut_at: None }, 0);
        let mut rows = query.fetch(db);
        while let Some(row) = rows.try_next().await? {
            if reports.rows.len() < limit && bytes < MAX_BYTES {
                let report = self.report(&row)?;
                bytes += report.names.text_bytes();
                reports.rows.push(report);
            } else if reports.cut_at.is_none() {
                reports.cut_at = Some((row.try_get(0)?, row.try_get(1)?));
            }
        }
        reports.rows.sort_by_key(Report::position);
        Ok(reports)
    }

    fn report(&mut self, row: &PgRow) -> sqlx::Result<Report> {
        let remains: Option<Remains> = from_json(row.try_get(11)?)?;
        let is_deleted = remains.is_some();
        let (senders, length_ms, spelling) = match remains {
            Some(Remains { senders, length_ms, names }) => (senders, length_ms, names),
            None => {
                let length_ms = Report::length_of([row.try_get(5)?, row.try_get(6)?]);
                (senders_of_play(row)?, length_ms, spelling_of_play(row)?)
            }
        };
        Ok(Report {
            seen_at: row.try_get(0)?,
            id: row.try_get(1)?,
            track_key: row.try_get(2)?,
            senders,
            length_ms,
            is_deleted,
            names: self.names_of(spelling),
        })
    }

    fn names_of(&mut self, spelling: Spelling) -> Arc<Names> {
        if self.cached_bytes > MAX_CACHED_BYTES {
            (self.names, self.cached_bytes) = Default::default();
        }
        let names = self.names.entry(spelling).or_insert_with_key(|spelling| {
            let names = Names::new(spelling.clone());
            self.cached_bytes += 2 * (size_of::<Names>() + names.text_bytes());
            Arc::new(names)
        });
        names.clone()
    }
}

fn senders_of_play(row: &PgRow) -> sqlx::Result<Vec<String>> {
    let source: &str = row.try_get(3)?;
    let mut senders = row.try_get::<Option<Vec<String>>, _>(12)?.unwrap_or_default();
    senders.push(row.try_get::<Option<&str>, _>(4)?.unwrap_or(source).to_owned());
    Ok(senders)
}

fn spelling_of_play(row: &PgRow) -> sqlx::Result<Spelling> {
    let track = Track {
        artist: row.try_get(7)?,
        title: row.try_get(8)?,
        album: row.try_get(9)?,
        details: from_json(row.try_get(10)?)?.unwrap_or_default(),
        ..Default::default()
    };
    Ok(track.into())
}
