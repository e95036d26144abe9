//! Adding up a period: its whole days from their counts, and the hours at each end from the listens.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::postgres::PgArguments;
use sqlx::{Connection, PgConnection, PgTransaction, Row};
use utoipa::ToSchema;

use super::counting::{add_packed_counts, covering};
use super::insert::Binds;
use super::{AccountId, Result, Store};
use crate::catalog::Kind;
use crate::model::Span;

#[derive(Serialize, ToSchema)]
pub struct Summary {
    pub listens: i64,
    pub artists: i64,
    pub albums: i64,
    pub tracks: i64,
    /// New means first heard in the period.
    pub new_artists: i64,
    pub new_albums: i64,
    pub new_tracks: i64,
}

/// These two take the parameters of `span_binds`.
macro_rules! whole_days {
    () => {
        "unnest($6, $7, $8) wanted (days, first, before), LATERAL (
             SELECT * FROM spinslip.day_counts WHERE account_id = $1 AND days = wanted.days
               AND first_day >= wanted.first AND first_day < wanted.before OFFSET 0
         ) counted"
    };
}

macro_rules! listens_at_the_ends {
    () => {
        "(SELECT spelling FROM spinslip.listens WHERE account_id = $1 AND seen_at >= $2 AND seen_at < $3
          UNION ALL
          SELECT spelling FROM spinslip.listens WHERE account_id = $1 AND seen_at >= $4 AND seen_at < $5
         ) listen"
    };
}

const LISTENS: &str = concat!(
    "SELECT (SELECT coalesce(sum(listens), 0) FROM ",
    whole_days!(),
    ") + (SELECT count(*) FROM ",
    listens_at_the_ends!(),
    ")"
);

/// The days' packed counts, the number of each mention at the ends, and the merged albums.
const COUNTS: &str = concat!(
    "SELECT (
         SELECT string_agg(CASE $9 WHEN 0 THEN artists WHEN 1 THEN albums ELSE tracks END, '') FROM ",
    whole_days!(),
    "), ARRAY(
         SELECT (SELECT number FROM spinslip.entities WHERE account_id = $1 AND id = mention.id) FROM ",
    listens_at_the_ends!(),
    ", LATERAL (
             SELECT unnest(CASE $9 WHEN 0 THEN artist_ids WHEN 1 THEN ARRAY[album_id] ELSE ARRAY[track_id] END)
             FROM spinslip.spellings WHERE account_id = $1 AND key = listen.spelling
         ) mention (id) WHERE mention.id IS NOT NULL
     ), array_agg(number), array_agg(merged_into)
     FROM spinslip.entities WHERE account_id = $1 AND merged_into IS NOT NULL AND $9 = 1"
);

/// A span that has every listen but for this many at its end is worked out from the totals of all time.
const MAX_LATER_LISTENS: i64 = 2000;

const LATER_LISTENS: &str = "
    SELECT (SELECT count(*) FROM (
        SELECT FROM spinslip.listens WHERE account_id = $1 AND seen_at >= $3 ORDER BY seen_at LIMIT $4
    ) later)
    WHERE (SELECT min(seen_at) < $2 FROM spinslip.listens WHERE account_id = $1) IS NOT TRUE";

const FIRST_HEARD: &str = "
    SELECT kind, count(*) FROM spinslip.entities
    WHERE account_id = $1 AND listens > 0 AND first_at >= $2 AND first_at < $3 GROUP BY kind";

const EVER_HEARD: &str =
    "SELECT kind, sum(entities) FROM spinslip.histogram WHERE account_id = $1 GROUP BY kind";

impl Store {
    pub async fn count_listens(&self, account: AccountId, span: Span) -> Result<i64> {
        self.catch_up(account).await?;
        self.read_history(account, async |db| count_listens(db, account, span).await).await
    }

    pub async fn listens_in_each(&self, account: AccountId, spans: &[Span]) -> Result<Vec<i64>> {
        self.catch_up(account).await?;
        self.read_history(account, async |db| {
            let mut counts = Vec::new();
            for span in spans {
                counts.push(count_listens(db, account, *span).await?);
            }
            Ok(counts)
        })
        .await
    }

    /// The listens in each quarter of an hour that has any. Every time zone's hours and days begin
    /// on one, so the caller can total them without the database's own idea of zones.
    pub async fn listens_by_quarter_hour(
        &self,
        account: AccountId,
        span: Span,
    ) -> Result<Vec<(DateTime<Utc>, i64)>> {
        self.catch_up(account).await?;
        let query = sqlx::query_as(
            "SELECT date_bin('15 minutes', seen_at, 'epoch'), count(*) FROM spinslip.listens
             WHERE account_id = $1 AND seen_at >= $2 AND seen_at < $3 GROUP BY 1",
        );
        let query = query.bind(account).bind(span.start).bind(span.end);
        self.read_history(account, async |db| query.fetch_all(db).await).await
    }

    pub async fn summary(&self, account: AccountId, span: Span) -> Result<Summary> {
        self.catch_up(account).await?;
        self.read_history(account, async |db| {
            let mut snapshot = begin_snapshot(db).await?;
            let listens = count_listens(&mut snapshot, account, span).await?;
            let (heard, [new_artists, new_albums, new_tracks]) =
                heard_and_new(&mut snapshot, account, span).await?;
            snapshot.commit().await?;
            let [artists, albums, tracks] = heard;
            Ok(Summary { listens, artists, albums, tracks, new_artists, new_albums, new_tracks })
        })
        .await
    }
}

/// Entity numbers mean the same only within one state of the counts.
pub(super) async fn begin_snapshot(db: &mut PgConnection) -> sqlx::Result<PgTransaction<'_>> {
    db.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await
}

/// How many listens come after the span, if it has all the others and those are few.
pub(super) async fn few_later_listens(
    db: &mut PgConnection,
    account: AccountId,
    span: Span,
) -> sqlx::Result<Option<i64>> {
    let query = sqlx::query_scalar(LATER_LISTENS).bind(account).bind(span.start).bind(span.end);
    let later = query.bind(MAX_LATER_LISTENS).fetch_optional(db).await?;
    Ok(later.filter(|listens| *listens < MAX_LATER_LISTENS))
}

/// For each kind, how many were heard in the span, and how many of those for the first time.
async fn heard_and_new(
    db: &mut PgConnection,
    account: AccountId,
    span: Span,
) -> sqlx::Result<([i64; 3], [i64; 3])> {
    let first_heard =
        |span: Span| sqlx::query_as(FIRST_HEARD).bind(account).bind(span.start).bind(span.end);
    let (mut heard, mut new) = ([0; 3], [0; 3]);
    let mut add_new = |rows: Vec<(i16, i64)>, sign| {
        rows.into_iter().for_each(|(kind, count)| new[kind as usize] += sign * count);
    };
    if few_later_listens(db, account, span).await?.is_some() {
        add_new(sqlx::query_as(EVER_HEARD).bind(account).fetch_all(&mut *db).await?, 1);
        add_new(first_heard(Span::ALL.since(span.end)).fetch_all(db).await?, -1);
        return Ok((new, new));
    }
    add_new(first_heard(span).fetch_all(&mut *db).await?, 1);
    for kind in Kind::ALL {
        let counts = counts_by_number(db, account, kind, span).await?;
        heard[kind as usize] = counts.into_iter().filter(|listens| *listens > 0).count() as i64;
    }
    Ok((heard, new))
}

pub(super) async fn count_listens(
    db: &mut PgConnection,
    account: AccountId,
    span: Span,
) -> sqlx::Result<i64> {
    sqlx::query_scalar_with(LISTENS, span_binds(account, span, None)).fetch_one(db).await
}

/// The listens in the span, at the index of each entity's number.
pub(super) async fn counts_by_number(
    db: &mut PgConnection,
    account: AccountId,
    kind: Kind,
    span: Span,
) -> sqlx::Result<Vec<i32>> {
    let row = sqlx::query_with(COUNTS, span_binds(account, span, Some(kind))).fetch_one(db).await?;
    let numbers = |column| -> sqlx::Result<_> {
        let numbers = row.try_get::<Option<Vec<i32>>, _>(column)?.unwrap_or_default();
        Ok(numbers.into_iter().map(|number| number as usize))
    };
    let mut counts = Vec::new();
    let packed = row.try_get::<Option<&[u8]>, _>(0)?.unwrap_or_default();
    add_packed_counts(packed, |number, listens| *count_of(&mut counts, number) += listens)?;
    numbers(1)?.for_each(|number| *count_of(&mut counts, number) += 1);
    for (merged, head) in numbers(2)?.zip(numbers(3)?) {
        let listens = std::mem::take(count_of(&mut counts, merged));
        *count_of(&mut counts, head) += listens;
    }
    Ok(counts)
}

pub(super) fn count_of(counts: &mut Vec<i32>, number: usize) -> &mut i32 {
    if number >= counts.len() {
        counts.resize(number + 1, 0);
    }
    &mut counts[number]
}

fn span_binds(account: AccountId, span: Span, kind: Option<Kind>) -> PgArguments {
    let (mut binds, days) = (Binds::default(), span.whole_days());
    binds.bind(account);
    for time in [span.start, days.start, days.end, span.end] {
        binds.bind(time);
    }
    let rows = covering(days.start.date_naive(), days.end.date_naive());
    binds.bind(rows.each_ref().map(|rows| rows.days));
    binds.bind(rows.each_ref().map(|rows| rows.first));
    binds.bind(rows.each_ref().map(|rows| rows.end));
    kind.inspect(|kind| _ = binds.bind(*kind as i32));
    binds.0
}
