//! The rows that say what became of each play.

use std::collections::BTreeSet;

use chrono::{DateTime, NaiveDate, Utc};
use sqlx::{AssertSqlSafe, FromRow, PgConnection};
use uuid::Uuid;

use crate::catalog::{Placement, Report};
use crate::store::AccountId;
use crate::store::insert::{Binds, Insert};
use crate::store::json_column::to_array;
use crate::store::reports::Position;

#[derive(PartialEq, FromRow)]
pub struct StoredPlacement {
    pub seen_at: DateTime<Utc>,
    id: Uuid,
    pub spelling: i64,
    pub is_listen: bool,
    part_of: Option<Uuid>,
    others: Option<Vec<Uuid>>,
    corrections: Option<Vec<i64>>,
}

macro_rules! placements {
    () => {
        "SELECT seen_at, id, spelling, is_listen, part_of, others, corrections
         FROM spinslip.placements WHERE account_id = $1"
    };
}

impl StoredPlacement {
    pub fn new(report: &Report, placement: &Placement) -> Self {
        let is_lead = placement.lead == report.id;
        Self {
            seen_at: report.seen_at,
            id: report.id,
            spelling: placement.names.key,
            is_listen: placement.is_shown && is_lead,
            part_of: (placement.is_shown && !is_lead).then_some(placement.lead),
            others: Some(placement.others.clone()).filter(|ids| !ids.is_empty()),
            corrections: Some(placement.corrections.clone()).filter(|numbers| !numbers.is_empty()),
        }
    }

    pub fn position(&self) -> Position {
        (self.seen_at, self.id)
    }

    pub fn is_matched_by(&self, correction: i64) -> bool {
        self.corrections.as_ref().is_some_and(|numbers| numbers.contains(&correction))
    }

    /// The id of its listen, if that is shown.
    pub fn listen(&self) -> Option<Uuid> {
        self.part_of.or(self.is_listen.then_some(self.id))
    }
}

pub async fn first(
    db: &mut PgConnection,
    account: AccountId,
    (from, to): (Position, Position),
    limit: usize,
) -> sqlx::Result<Vec<StoredPlacement>> {
    let query = sqlx::query_as(concat!(
        placements!(),
        " AND (seen_at, id) >= ($2, $3) AND (seen_at, id) < ($4, $5) ORDER BY seen_at, id LIMIT $6"
    ));
    let query = query.bind(account).bind(from.0).bind(from.1).bind(to.0).bind(to.1);
    query.bind(limit as i64).fetch_all(db).await
}

pub async fn at(
    db: &mut PgConnection,
    account: AccountId,
    positions: impl Iterator<Item = Position>,
) -> sqlx::Result<Vec<StoredPlacement>> {
    let (times, ids): (Vec<_>, Vec<_>) = positions.unzip();
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let query = sqlx::query_as(concat!(
        "SELECT placement.* FROM unnest($2, $3) wanted (at, play), LATERAL (",
        placements!(),
        " AND (seen_at, id) = (wanted.at, wanted.play) LIMIT 1) placement"
    ));
    query.bind(account).bind(times).bind(ids).fetch_all(db).await
}

/// `OFFSET 0` keeps each step a look-up, however stale the planner's statistics are.
pub async fn with_titles(
    db: &mut PgConnection,
    account: AccountId,
    titles: &BTreeSet<i64>,
    limit: usize,
) -> sqlx::Result<Vec<StoredPlacement>> {
    let query = sqlx::query_as(concat!(
        "SELECT placement.* FROM unnest($2) title, LATERAL (
             SELECT account_id, key FROM spinslip.spellings WHERE keys @> ARRAY[title] OFFSET 0
         ) titled, LATERAL (",
        placements!(),
        " AND spelling = titled.key OFFSET 0) placement WHERE titled.account_id = $1 LIMIT $3"
    ));
    query.bind(account).bind(Vec::from_iter(titles)).bind(limit as i64).fetch_all(db).await
}

pub async fn days_of(
    db: &mut PgConnection,
    account: AccountId,
    spellings: &[i64],
) -> sqlx::Result<Vec<NaiveDate>> {
    let query = sqlx::query_scalar(
        "SELECT DISTINCT (seen_at AT TIME ZONE 'UTC')::date FROM spinslip.placements
         WHERE account_id = $1 AND spelling = ANY ($2) ORDER BY 1",
    );
    query.bind(account).bind(spellings).fetch_all(db).await
}

pub async fn add(
    db: &mut PgConnection,
    account: AccountId,
    rows: &[StoredPlacement],
) -> sqlx::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let mut binds = Binds::default();
    let account = binds.bind(account);
    let sql = Insert::new(rows, &mut binds)
        .expression("account_id", account)
        .column("seen_at", |row| row.seen_at)
        .column("id", |row| row.id)
        .column("spelling", |row| row.spelling)
        .column("is_listen", |row| row.is_listen)
        .optional("part_of", |row| row.part_of)
        .cast("others", "uuid[]", |row| to_array(row.others.as_ref()?))
        .cast("corrections", "bigint[]", |row| to_array(row.corrections.as_ref()?))
        .sql("placements");
    sqlx::query_with(AssertSqlSafe(sql), binds.0).execute(db).await.map(drop)
}

/// `IS TRUE` makes the pairs a hash table, where the planner might otherwise loop over them.
pub async fn remove(
    db: &mut PgConnection,
    account: AccountId,
    rows: &[StoredPlacement],
) -> sqlx::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let (times, ids): (Vec<_>, Vec<_>) = rows.iter().map(StoredPlacement::position).unzip();
    let query = sqlx::query(
        "DELETE FROM spinslip.placements WHERE account_id = $1 AND seen_at = ANY ($2)
           AND ((seen_at, id) IN (SELECT * FROM unnest($2, $3))) IS TRUE",
    );
    query.bind(account).bind(times).bind(ids).execute(db).await.map(drop)
}
