//! One artist's, album's or track's listens: over time, by what is in it, and among the others.

use std::collections::HashMap;

use chrono::{DateTime, Datelike, TimeDelta, TimeZone, Utc};
use sqlx::PgConnection;

use super::totals::begin_snapshot;
use super::{AccountId, Chart, Entity, Ranked, Result, Store};
use crate::catalog::Kind;
use crate::model::Span;

/// A span this long is added up from whole years, corrected at its ends.
const NEARLY_A_YEAR: TimeDelta = TimeDelta::days(300);

pub struct EntityListens {
    /// For each of the spans that were asked for.
    pub in_each: Vec<i64>,
    pub rank: i64,
    pub last_at: Option<DateTime<Utc>>,
    /// The albums and the tracks that these listens are of, most played first.
    pub albums: Vec<Ranked>,
    pub tracks: Vec<Ranked>,
}

const COUNTS: &str = "
    SELECT place, wanted, listens::bigint FROM unnest($2) wanted, LATERAL (
        SELECT year, listens FROM spinslip.spelling_years WHERE account_id = $1 AND spelling = wanted OFFSET 0
    ) counted JOIN unnest($3, $4) whole (place, year) USING (year)
    UNION ALL
    SELECT place, wanted, sign * listens FROM unnest($5, $6, $7, $8) part (place, sign, since, before), unnest($2) wanted,
    LATERAL (
        SELECT count(*) AS listens FROM spinslip.listens
        WHERE account_id = $1 AND spelling = wanted AND seen_at >= since AND seen_at < before
    ) counted WHERE listens > 0";

const LAST: &str = "
    SELECT max(seen_at) FROM unnest($2) wanted, LATERAL (
        SELECT seen_at FROM spinslip.listens
        WHERE account_id = $1 AND spelling = wanted AND seen_at < $3 ORDER BY seen_at DESC LIMIT 1
    ) last";

const CONTENTS: &str = "
    SELECT head.id, head.name, head.artist, sum(counted.listens)::bigint AS plays, head.first_at
    FROM unnest($3, $4) counted (spelling, listens), LATERAL (
        SELECT CASE $2 WHEN 1 THEN album_id ELSE track_id END AS id FROM spinslip.spellings
        WHERE account_id = $1 AND key = counted.spelling LIMIT 1
    ) named, LATERAL (
        SELECT coalesce(merged_into, number) AS number FROM spinslip.entities
        WHERE account_id = $1 AND id = named.id LIMIT 1
    ) own, LATERAL (
        SELECT id, name, artist, first_at, sort_key FROM spinslip.entities
        WHERE account_id = $1 AND kind = $2 AND number = own.number LIMIT 1
    ) head
    GROUP BY 1, 2, 3, 5, sort_key ORDER BY plays DESC, sort_key, head.id LIMIT $5";

impl Store {
    /// The `parts` of the span must hold all the entity's listens in it, each once.
    pub async fn entity_listens(
        &self,
        account: AccountId,
        entity: &Entity,
        span: Span,
        parts: &[Span],
        max_contents: u32,
    ) -> Result<EntityListens> {
        self.read_history(account, async |db| {
            let mut snapshot = begin_snapshot(db).await?;
            let db = &mut *snapshot;
            let (mut in_each, mut by_spelling) = (vec![0; parts.len()], HashMap::<i64, i64>::new());
            for (place, spelling, listens) in counts(db, account, &entity.spellings, parts).await? {
                in_each[place as usize] += listens;
                *by_spelling.entry(spelling).or_default() += listens;
            }
            by_spelling.retain(|_, listens| *listens > 0);
            let (spellings, listens): (Vec<_>, Vec<_>) = by_spelling.into_iter().unzip();
            let contents = |kind: Kind| {
                let query = sqlx::query_as(CONTENTS).bind(account).bind(kind as i16);
                query.bind(&spellings).bind(&listens).bind(i64::from(max_contents))
            };
            let last = sqlx::query_scalar(LAST).bind(account).bind(&spellings).bind(span.end);
            let chart = Chart { account, kind: entity.kind, span };
            let found = EntityListens {
                rank: chart.place_of(db, in_each.iter().sum()).await?,
                last_at: last.fetch_one(&mut *db).await?,
                albums: contents(Kind::Albums).fetch_all(&mut *db).await?,
                tracks: contents(Kind::Tracks).fetch_all(&mut *db).await?,
                in_each,
            };
            snapshot.commit().await.map(|()| found)
        })
        .await
    }
}

/// Rows of a span's place, a spelling, and listens to add to that pair. Some are negative.
async fn counts(
    db: &mut PgConnection,
    account: AccountId,
    spellings: &[i64],
    spans: &[Span],
) -> sqlx::Result<Vec<(i32, i64, i64)>> {
    let (mut years, mut parts) = (Vec::new(), Vec::new());
    for (place, &Span { start, end }) in (0..).zip(spans) {
        if end - start < NEARLY_A_YEAR {
            parts.push((place, start, end));
        } else {
            let (first, last) = (nearest_new_year(start), nearest_new_year(end));
            years.extend((first.year()..last.year()).map(|year| (place, year)));
            parts.extend([(place, start, first), (place, last, end)]);
        }
    }
    // A part that runs backwards is taken away.
    let parts = parts.into_iter().filter(|(_, from, to)| from != to);
    let (places, signs, starts, ends): (Vec<i32>, Vec<i32>, Vec<_>, Vec<_>) = parts
        .map(|(place, from, to)| (place, to.cmp(&from) as i32, from.min(to), from.max(to)))
        .collect();
    let (year_places, years): (Vec<i32>, Vec<i32>) = years.into_iter().unzip();
    let query = sqlx::query_as(COUNTS).bind(account).bind(spellings).bind(year_places).bind(years);
    query.bind(places).bind(signs).bind(starts).bind(ends).fetch_all(db).await
}

fn nearest_new_year(time: DateTime<Utc>) -> DateTime<Utc> {
    let year = time.year() + i32::from(time.month() > 6);
    Utc.with_ymd_and_hms(year, 1, 1, 0, 0, 0).single().expect("every year has a first day")
}
