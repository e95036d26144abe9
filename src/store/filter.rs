//! Finding listens by artist, album, track, words, sender and time.

use chrono::{DateTime, Utc};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::entities::merged_ids;
use super::insert::Binds;
use super::listens::{leads, listens_within, with_plays};
use super::plays::PlayPosition;
use super::totals::count_listens;
use super::{AccountId, Page, Result, Store};
use crate::catalog::{EntityId, Kind, Search};
use crate::model::{Play, Span};

/// With more spellings than this, it is quicker to test the newest listens until a page is full
/// than to look each spelling up.
const MAX_SPELLINGS_TO_LOOK_UP: usize = 1500;

/// Counting for a page stops here, so that its cost does not grow with the history.
const MAX_COUNTED_FOR_A_PAGE: i64 = 10_000;

/// The condition that a listen is on the day that begins at `midnight`, and has a play of one of `ids`.
const SENT_THAT_DAY: &str = "
    seen_at >= midnight AND seen_at < midnight + interval '24 hours' AND (id IN (
        SELECT coalesce((
            SELECT part_of FROM spinslip.other_placements
            WHERE (account_id, seen_at, id) = ($1, play.seen_at, play.id)
        ), id) FROM spinslip.plays play
        WHERE account_id = $1 AND NOT deleted
          AND seen_at >= midnight - interval '4 hours' AND seen_at < midnight + interval '28 hours'
          AND (coalesce(sender, source) = ANY (ids)
               OR other_claims IS NOT NULL AND ids && ARRAY(SELECT claim.sender FROM unnest(other_claims) claim))
    )) IS TRUE";

#[derive(Default)]
pub struct ListenFilter {
    pub span: Span,
    /// A listen must count towards all of these.
    pub entities: Vec<(Kind, EntityId)>,
    pub search: Search,
    /// One of these senders must have reported it. They are given by id.
    pub senders: Option<Vec<String>>,
    /// It must be within one of these spans, which are in order and apart.
    pub within: Option<Vec<Span>>,
}

/// Which side of a place in the history to read.
#[derive(Clone, Copy)]
pub enum Side {
    Before(PlayPosition),
    After(PlayPosition),
}

pub struct Browsed {
    /// Newest first.
    pub listens: Vec<Play>,
    /// Whether there are more beyond these, on the side that was read.
    pub has_more: bool,
    /// How many pass the filter, where that is quick to tell.
    pub total: Option<i64>,
}

impl Store {
    /// A page of the listens that have the filter's span and names, newest first, and how many do in all.
    pub async fn find_listens(
        &self,
        account: AccountId,
        filter: &ListenFilter,
        after: Option<PlayPosition>,
        limit: u32,
    ) -> Result<(Page<Play>, i64)> {
        self.catch_up(account).await?;
        let side = Side::Before(after.unwrap_or(PlayPosition::BEFORE_NEWEST));
        let found = self.read_history(account, async |db| {
            let spellings = filter.spellings(db, account).await?;
            let total = count(db, account, filter.span, spellings.as_deref(), i64::MAX).await?;
            Ok((filter.read(db, account, spellings.as_deref(), side, limit + 1).await?, total))
        });
        let (listens, total) = found.await?;
        Ok((Page::cut(listens, limit, PlayPosition::of), total))
    }

    /// The listens that pass the filter and are nearest to a place, on one side of it.
    pub async fn browse_listens(
        &self,
        account: AccountId,
        filter: &ListenFilter,
        side: Side,
        limit: u32,
    ) -> Result<Browsed> {
        self.catch_up(account).await?;
        self.read_history(account, async |db| {
            let spellings = filter.spellings(db, account).await?;
            let spellings = spellings.as_deref();
            let mut listens = filter.read(db, account, spellings, side, limit + 1).await?;
            let has_more = listens.len() > limit as usize;
            if has_more {
                listens.remove(if matches!(side, Side::After(_)) { 0 } else { limit as usize });
            }
            let is_countable = filter.senders.is_none()
                && filter.within.is_none()
                && spellings.is_none_or(|keys| keys.len() <= MAX_SPELLINGS_TO_LOOK_UP);
            let mut total = None;
            if is_countable {
                let count =
                    count(db, account, filter.span, spellings, MAX_COUNTED_FOR_A_PAGE).await?;
                total = (spellings.is_none() || count < MAX_COUNTED_FOR_A_PAGE).then_some(count);
            }
            Ok(Browsed { listens, has_more, total })
        })
        .await
    }
}

impl ListenFilter {
    /// The keys of the spellings that pass, or `None` if all do.
    async fn spellings(
        &self,
        db: &mut PgConnection,
        account: AccountId,
    ) -> sqlx::Result<Option<Vec<i64>>> {
        let mut binds = Binds::default();
        let account_is = format!("account_id = {}", binds.bind(account));
        let mut tests = Vec::new();
        for &(kind, id) in &self.entities {
            let ids = merged_ids(db, account, kind, id).await?;
            tests.push(format!("keys && {}", binds.bind(ids)));
        }
        for word in self.search.words() {
            tests.push(format!("strpos(words, {}) > 0", binds.bind(word)));
        }
        if tests.is_empty() {
            return Ok(None);
        }
        let tests = tests.join(" AND ");
        let sql = format!(
            "SELECT ARRAY(SELECT key FROM spinslip.spellings WHERE {account_is} AND {tests})"
        );
        let query = sqlx::query_scalar_with(AssertSqlSafe(sql), binds.0).persistent(false);
        query.fetch_one(db).await.map(Some)
    }

    async fn read(
        &self,
        db: &mut PgConnection,
        account: AccountId,
        spellings: Option<&[i64]>,
        side: Side,
        limit: u32,
    ) -> sqlx::Result<Vec<Play>> {
        let (place, comparison, direction) = match side {
            Side::Before(place) => (place, "<", "DESC"),
            Side::After(place) => (place, ">", "ASC"),
        };
        let mut binds = Binds::default();
        let mut listens = listens_within(account, self.span, &mut binds);
        let (time, id) = (binds.bind(place.seen_at()), binds.bind(place.id()));
        listens += &format!(" AND (seen_at, id) {comparison} ({time}, {id})");
        if let Some(spans) = &self.within {
            let edges: Vec<DateTime<Utc>> =
                spans.iter().flat_map(|it| [it.start, it.end]).collect();
            listens += &format!(" AND width_bucket(seen_at, {}) % 2 = 1", binds.bind(edges));
        }
        let limit = binds.bind(i64::from(limit));
        let order = format!("seen_at {direction}, id {direction} LIMIT {limit}");
        let are_few = spellings.is_some_and(|keys| keys.len() <= MAX_SPELLINGS_TO_LOOK_UP);
        let keys = spellings.map(|keys| binds.bind(keys));
        if let Some(keys) = keys.as_ref().filter(|_| !are_few || self.senders.is_some()) {
            listens += &format!(" AND (spelling IN (SELECT unnest({keys}))) IS TRUE");
        }
        let page = match (&self.senders, keys) {
            (Some(senders), _) => {
                let days = days_of_senders(&binds.bind(senders), self.span, side, &mut binds);
                format!("{days} SELECT listen.* FROM days, LATERAL ({listens} AND {SENT_THAT_DAY} ORDER BY {order}) listen LIMIT {limit}")
            }
            (None, Some(keys)) if are_few => format!(
                "SELECT listen.* FROM unnest({keys}) wanted,
                 LATERAL (
                     {listens} AND spelling = wanted ORDER BY seen_at {direction} FETCH FIRST {limit} ROWS WITH TIES
                 ) listen ORDER BY {order}"
            ),
            _ => format!("{listens} ORDER BY {order}"),
        };
        // Most spellings have few listens, so the planner would sort all those of one that has many.
        let mut in_index_order =
            db.begin_with("BEGIN READ ONLY; SET LOCAL enable_bitmapscan = off").await?;
        let leads = leads(&mut in_index_order, &page, binds).await?;
        in_index_order.commit().await?;
        with_plays(db, account, leads).await
    }
}

/// Defines `days`: those on which the senders have plays, and the days beside those,
/// where another sender's play may give the listen its time. They come one at a time from the place
/// outwards, so a page that is full reads no more of them.
fn days_of_senders(senders: &str, span: Span, side: Side, binds: &mut Binds) -> String {
    let (start, stop, nearest, towards, step) = match side {
        Side::Before(place) => {
            (place.seen_at().min(span.end), span.start, "max", "<=", "least(day - 1, nearest + 1)")
        }
        Side::After(place) => (
            place.seen_at().max(span.start),
            span.end,
            "min",
            ">=",
            "greatest(day + 1, nearest - 1)",
        ),
    };
    let [start, stop] = [start, stop].map(|time| binds.bind(time.min(Span::ALL.end).date_naive()));
    format!(
        "WITH RECURSIVE walk (day) AS (
             SELECT {start} UNION ALL
             SELECT {step} FROM walk, LATERAL (
                 SELECT {nearest}(sent.day) AS nearest FROM spinslip.sender_days sent
                 WHERE account_id = $1 AND sender = ANY ({senders}) AND sent.day {towards} walk.day
             ) next WHERE nearest IS NOT NULL AND {stop} {towards} day
         ), days AS (SELECT day::timestamp AT TIME ZONE 'UTC' AS midnight, {senders} AS ids FROM walk)"
    )
}

/// With spellings, the count stops at `limit`.
async fn count(
    db: &mut PgConnection,
    account: AccountId,
    span: Span,
    spellings: Option<&[i64]>,
    limit: i64,
) -> sqlx::Result<i64> {
    let Some(spellings) = spellings else { return count_listens(db, account, span).await };
    let query = sqlx::query_scalar(
        "SELECT count(*) FROM (
             SELECT FROM unnest($2) wanted, LATERAL (
                 SELECT FROM spinslip.listens
                 WHERE account_id = $1 AND spelling = wanted AND seen_at >= $3 AND seen_at < $4 OFFSET 0
             ) listen LIMIT $5
         ) found",
    );
    let query = query.bind(account).bind(spellings).bind(span.start).bind(span.end);
    query.bind(limit).fetch_one(db).await
}
