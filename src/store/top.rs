//! Top artists, albums and tracks.

use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::totals::{begin_snapshot, counts_by_number};
use super::{AccountId, Result, Store};
use crate::catalog::{EntityId, Kind};
use crate::model::Span;

#[derive(Debug, Serialize, ToSchema)]
pub struct Ranked {
    /// For the filters of `/v1/listens`.
    pub id: EntityId,
    /// In its most played spelling.
    pub name: String,
    /// For an album or a track.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artist: Option<String>,
    /// The number of its listens.
    pub plays: i64,
}

type Row = (i64, String, Option<String>, i32);

const IS_EVERY_LISTEN: &str = "
    SELECT coalesce(min(seen_at) >= $2 AND max(seen_at) < $3, true) FROM spinslip.listens WHERE account_id = $1";

const OF_ALL_TIME: &str = "
    SELECT id, name, artist, listens FROM spinslip.entities
    WHERE account_id = $1 AND kind = $2 AND listens > 0
    ORDER BY listens DESC, sort_key, id LIMIT $3 OFFSET $4";

const OF_CANDIDATES: &str = "
    SELECT id, name, artist, counted.listens FROM unnest($5, $6) counted (number, listens), LATERAL (
        SELECT id, name, artist, sort_key FROM spinslip.entities
        WHERE account_id = $1 AND kind = $2 AND number = counted.number LIMIT 1
    ) entity
    ORDER BY counted.listens DESC, sort_key, id LIMIT $3 OFFSET $4";

impl Store {
    /// Most played first, and then by name.
    pub async fn top(
        &self,
        account: AccountId,
        kind: Kind,
        span: Span,
        limit: u32,
        offset: u32,
    ) -> Result<Vec<Ranked>> {
        self.catch_up(account).await?;
        let rows = self.read_history(account, async |db| {
            let mut snapshot = begin_snapshot(db).await?;
            let rows =
                rank(&mut snapshot, account, kind, span, limit as usize, offset as usize).await?;
            snapshot.commit().await.map(|()| rows)
        });
        let ranked = |(id, name, artist, listens): Row| Ranked {
            id: EntityId(id),
            name,
            artist,
            plays: listens.into(),
        };
        Ok(rows.await?.into_iter().map(ranked).collect())
    }
}

async fn rank(
    db: &mut PgConnection,
    account: AccountId,
    kind: Kind,
    span: Span,
    limit: usize,
    offset: usize,
) -> sqlx::Result<Vec<Row>> {
    let page = |sql, offset: usize| {
        sqlx::query_as(sql).bind(account).bind(kind as i16).bind(limit as i64).bind(offset as i64)
    };
    let is_every_listen = sqlx::query_scalar(IS_EVERY_LISTEN).bind(account);
    if is_every_listen.bind(span.start).bind(span.end).fetch_one(&mut *db).await? {
        return page(OF_ALL_TIME, offset).fetch_all(db).await;
    }
    let counts = counts_by_number(db, account, kind, span).await?;
    let mut heard: Vec<_> = counts.iter().copied().filter(|listens| *listens > 0).collect();
    let last = offset.saturating_add(limit).min(heard.len());
    if offset >= last {
        return Ok(Vec::new());
    }
    // Only the names of the page are read, and of those that tie with either end of it.
    let mut at_rank = |rank| *heard.select_nth_unstable_by(rank, |a, b| b.cmp(a)).1;
    let (most, fewest) = (at_rank(offset), at_rank(last - 1));
    let ahead = heard.iter().filter(|listens| **listens > most).count();
    let (numbers, listens): (Vec<i32>, Vec<i32>) =
        (0..).zip(counts).filter(|(_, listens)| (fewest..=most).contains(listens)).unzip();
    page(OF_CANDIDATES, offset - ahead).bind(numbers).bind(listens).fetch_all(db).await
}
