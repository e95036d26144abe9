//! Top artists, albums and tracks.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{FromRow, PgConnection};
use utoipa::ToSchema;

use super::totals::{begin_snapshot, count_of, counts_by_number, few_later_listens};
use super::{AccountId, Result, Store};
use crate::catalog::{EntityId, Kind};
use crate::model::Span;

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct Ranked {
    /// For the filters of `/v1/listens`.
    #[sqlx(try_from = "i64")]
    pub id: EntityId,
    /// In its most played spelling.
    pub name: String,
    /// For an album or a track.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artist: Option<String>,
    /// The number of its listens.
    pub plays: i64,
    #[serde(skip)]
    pub first_at: DateTime<Utc>,
}

/// Which are ranked, and by what.
#[derive(Clone, Copy)]
pub enum Ranking {
    MostPlayed,
    /// Only those that were first heard in the span.
    New,
    /// Those heard before it, by how many more listens they have than in this earlier span.
    Rising(Span),
}

/// Each entity that has later listens can drop out of the page, and let one more in.
const OF_ALL_TIME: &str = "
    SELECT id, name, artist, (listens - coalesce(later, 0))::bigint AS plays, first_at FROM (
        SELECT id, name, artist, listens, first_at, number, sort_key FROM spinslip.entities
        WHERE account_id = $1 AND kind = $2 AND listens > 0
        ORDER BY listens DESC, sort_key, id LIMIT $3 + $4 + cardinality($5)
    ) entity LEFT JOIN unnest($5, $6) counted (number, later) USING (number)
    WHERE listens > coalesce(later, 0) ORDER BY plays DESC, sort_key, id LIMIT $3 OFFSET $4";

const AHEAD_OF_ALL_TIME: &str = "
    SELECT (SELECT coalesce(sum(entities), 0) FROM spinslip.histogram WHERE account_id = $1 AND kind = $2 AND listens > $3)
         - count(*)
    FROM unnest($4, $5) counted (number, later), LATERAL (
        SELECT listens FROM spinslip.entities WHERE account_id = $1 AND kind = $2 AND number = counted.number LIMIT 1
    ) entity
    WHERE listens > $3 AND listens - later <= $3";

const OF_CANDIDATES: &str = "
    SELECT id, name, artist, counted.listens::bigint AS plays, first_at
    FROM unnest($5, $6) counted (number, listens), LATERAL (
        SELECT id, name, artist, first_at, sort_key FROM spinslip.entities
        WHERE account_id = $1 AND kind = $2 AND number = counted.number LIMIT 1
    ) entity
    ORDER BY plays DESC, sort_key, id LIMIT $3 OFFSET $4";

const FIRST_HEARD: &str = "
    SELECT ARRAY(
        SELECT number FROM (
            SELECT kind, number FROM spinslip.entities
            WHERE account_id = $1 AND listens > 0 AND first_at >= $3 AND first_at < $4 OFFSET 0
        ) new WHERE kind = $2
    )";

/// Entities' numbers, and their listens.
type Counts = (Vec<i32>, Vec<i32>);

/// One kind of entity, in one span of an account's history.
#[derive(Clone, Copy)]
pub struct Chart {
    pub account: AccountId,
    pub kind: Kind,
    pub span: Span,
}

impl Store {
    /// The highest first, and then by name.
    pub async fn top(
        &self,
        chart: Chart,
        ranking: Ranking,
        limit: u32,
        offset: u32,
    ) -> Result<Vec<Ranked>> {
        self.catch_up(chart.account).await?;
        self.read_history(chart.account, async |db| {
            let mut snapshot = begin_snapshot(db).await?;
            let rows = chart.page(&mut snapshot, ranking, limit as usize, offset as usize).await?;
            snapshot.commit().await.map(|()| rows)
        })
        .await
    }
}

impl Chart {
    /// The place of an entity with this many listens. Those that tie share one.
    pub(super) async fn place_of(self, db: &mut PgConnection, listens: i64) -> sqlx::Result<i64> {
        let ahead = match self.later_counts(db).await? {
            Some((numbers, later)) => {
                let query = sqlx::query_scalar(AHEAD_OF_ALL_TIME).bind(self.account);
                let query = query.bind(self.kind as i16).bind(listens).bind(numbers).bind(later);
                query.fetch_one(db).await?
            }
            None => {
                let counts = self.counts(db, self.span).await?;
                counts.into_iter().filter(|count| i64::from(*count) > listens).count() as i64
            }
        };
        Ok(ahead + 1)
    }

    async fn page(
        self,
        db: &mut PgConnection,
        ranking: Ranking,
        limit: usize,
        offset: usize,
    ) -> sqlx::Result<Vec<Ranked>> {
        let page = |sql, offset: usize, (numbers, listens): Counts| {
            let query = sqlx::query_as(sql).bind(self.account).bind(self.kind as i16);
            query.bind(limit as i64).bind(offset as i64).bind(numbers).bind(listens)
        };
        if !matches!(ranking, Ranking::Rising(_))
            && let Some(later) = self.later_counts(db).await?
        {
            return page(OF_ALL_TIME, offset, later).fetch_all(db).await;
        }
        let scores = self.scores(db, ranking).await?;
        let mut ranked: Vec<_> = scores.iter().copied().filter(|score| *score > 0).collect();
        let last = offset.saturating_add(limit).min(ranked.len());
        if offset >= last {
            return Ok(Vec::new());
        }
        // Only the names of the page are read, and of those that tie with either end of it.
        let mut at_rank = |rank| *ranked.select_nth_unstable_by(rank, |a, b| b.cmp(a)).1;
        let (most, fewest) = (at_rank(offset), at_rank(last - 1));
        let ahead = ranked.iter().filter(|score| **score > most).count();
        let candidates = (0..).zip(scores).filter(|(_, score)| (fewest..=most).contains(score));
        page(OF_CANDIDATES, offset - ahead, candidates.unzip()).fetch_all(db).await
    }

    /// What each entity is ranked by, at the index of its number.
    async fn scores(self, db: &mut PgConnection, ranking: Ranking) -> sqlx::Result<Vec<i32>> {
        let mut counts = self.counts(db, self.span).await?;
        if let Ranking::MostPlayed = ranking {
            return Ok(counts);
        }
        let new = sqlx::query_scalar::<_, Vec<i32>>(FIRST_HEARD)
            .bind(self.account)
            .bind(self.kind as i16);
        let mut new_counts = Vec::new();
        for number in new.bind(self.span.start).bind(self.span.end).fetch_one(&mut *db).await? {
            let listens = std::mem::take(count_of(&mut counts, number as usize));
            *count_of(&mut new_counts, number as usize) = listens;
        }
        let Ranking::Rising(earlier) = ranking else { return Ok(new_counts) };
        counts.iter_mut().zip(self.counts(db, earlier).await?).for_each(|(now, then)| *now -= then);
        Ok(counts)
    }

    /// The listens after the span, if it has all the others and those are few.
    async fn later_counts(self, db: &mut PgConnection) -> sqlx::Result<Option<Counts>> {
        match few_later_listens(db, self.account, self.span).await? {
            Some(0) => Ok(Some(Counts::default())),
            Some(_) => {
                let counts = self.counts(db, Span::ALL.since(self.span.end)).await?;
                Ok(Some((0..).zip(counts).filter(|(_, listens)| *listens > 0).unzip()))
            }
            None => Ok(None),
        }
    }

    async fn counts(self, db: &mut PgConnection, span: Span) -> sqlx::Result<Vec<i32>> {
        counts_by_number(db, self.account, self.kind, span).await
    }
}
