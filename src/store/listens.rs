//! Listing the listens that have been counted.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use sqlx::{AssertSqlSafe, PgConnection};
use uuid::Uuid;

use super::insert::Binds;
use super::json_column::parse_json;
use super::plays::{PlayPosition, play_columns};
use super::totals::count_listens;
use super::{AccountId, Page, Result, Store};
use crate::catalog::{EntityId, Kind, Search};
use crate::model::{Play, Span, Spelling};

const MAX_ROWS_OF_A_SHORT_READ: i64 = 200;

/// A filter that more listens pass is quicker to apply to the newest listens until a page is full.
const MAX_ROWS_TO_SORT: i64 = 10_000;

/// Which of a span's listens to list.
#[derive(Clone, Copy)]
pub enum Slice {
    Newest { limit: u32, skip: i64 },
    Oldest { limit: u32 },
}

pub struct ListenFilter {
    pub span: Span,
    /// A listen must count towards all of these.
    pub entities: Vec<(Kind, EntityId)>,
    pub search: Search,
}

/// A listen, before its plays are read.
pub(super) struct Lead {
    pub(super) id: Uuid,
    pub(super) others: Vec<Uuid>,
    pub(super) spelling: Spelling,
}

impl Store {
    /// Newest first, from whichever end they are taken.
    pub async fn listens(&self, account: AccountId, span: Span, slice: Slice) -> Result<Vec<Play>> {
        self.catch_up(account).await?;
        let read = async |db: &mut PgConnection| {
            let leads = counted_leads(db, account, span, slice).await?;
            with_plays(db, account, leads).await
        };
        match slice {
            // PostgreSQL goes through every row that it skips.
            Slice::Newest { limit, skip } if skip + i64::from(limit) > MAX_ROWS_OF_A_SHORT_READ => {
                self.read_history(account, read).await
            }
            _ => self.read(read).await,
        }
    }

    /// A page of the listens that pass the filter, newest first, and how many do in all.
    pub async fn find_listens(
        &self,
        account: AccountId,
        filter: &ListenFilter,
        after: Option<PlayPosition>,
        limit: u32,
    ) -> Result<(Page<Play>, i64)> {
        self.catch_up(account).await?;
        let (span, after) = (filter.span, after.unwrap_or(PlayPosition::BEFORE_NEWEST));
        let found = self.read_history(account, async |db| {
            let spellings = filter.spellings(db, account).await?;
            let total = match &spellings {
                Some(keys) => count_spelt(db, account, span, keys).await?,
                None => count_listens(db, account, span).await?,
            };
            let mut binds = Binds::default();
            let older = format!(
                "{} AND (seen_at, id) < ({}, {})",
                listens_within(account, span, &mut binds),
                binds.bind(after.seen_at()),
                binds.bind(after.id()),
            );
            let passing = match spellings.map(|keys| binds.bind(keys)) {
                None => older,
                Some(keys) if total > MAX_ROWS_TO_SORT => {
                    format!("{older} AND (spelling IN (SELECT unnest({keys}))) IS TRUE")
                }
                Some(keys) => format!(
                    "SELECT listen.* FROM unnest({keys}) wanted, LATERAL ({older} AND spelling = wanted OFFSET 0) listen"
                ),
            };
            let rows = binds.bind(i64::from(limit) + 1);
            let page = format!("{passing} ORDER BY seen_at DESC, id DESC LIMIT {rows}");
            let leads = leads(db, &page, binds).await?;
            Ok((with_plays(db, account, leads).await?, total))
        });
        let (listens, total) = found.await?;
        Ok((Page::cut(listens, limit, PlayPosition::of), total))
    }

    /// These ids, and those of the other senders' plays in the listens that have them.
    pub async fn plays_of_listens(&self, account: AccountId, ids: &[Uuid]) -> Result<Vec<Uuid>> {
        self.catch_up(account).await?;
        let query = sqlx::query_scalar(
            "SELECT unnest($2) UNION
             SELECT unnest(others) FROM spinslip.plays play, LATERAL (
                 SELECT others FROM spinslip.listens
                 WHERE (account_id, seen_at, id) = ($1, play.seen_at, play.id) LIMIT 1
             ) listen
             WHERE account_id = $1 AND id = ANY ($2) ORDER BY 1",
        );
        self.read(async |db| query.bind(account).bind(ids).fetch_all(db).await).await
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
        let sql = format!("SELECT key FROM spinslip.spellings WHERE {account_is} AND {tests}");
        let query = sqlx::query_scalar_with(AssertSqlSafe(sql), binds.0).persistent(false);
        query.fetch_all(db).await.map(Some)
    }
}

/// The entity's id and, for an album, those of all that share a release id with it. So an album's
/// id goes on working when another comes to head it.
async fn merged_ids(
    db: &mut PgConnection,
    account: AccountId,
    kind: Kind,
    id: EntityId,
) -> sqlx::Result<Vec<i64>> {
    let query = sqlx::query_scalar(
        "WITH head AS (
             SELECT coalesce(merged_into, number) FROM spinslip.entities
             WHERE account_id = $1 AND kind = $2 AND id = $3
         )
         SELECT id FROM spinslip.entities WHERE account_id = $1 AND kind = $2 AND number = (TABLE head)
         UNION ALL
         SELECT id FROM spinslip.entities WHERE account_id = $1 AND kind = $2 AND merged_into = (TABLE head)",
    );
    query.bind(account).bind(kind as i16).bind(id.0).fetch_all(db).await
}

async fn count_spelt(
    db: &mut PgConnection,
    account: AccountId,
    span: Span,
    spellings: &[i64],
) -> sqlx::Result<i64> {
    let query = sqlx::query_scalar(
        "SELECT count(*) FROM spinslip.listens
         WHERE account_id = $1 AND spelling = ANY ($2) AND seen_at >= $3 AND seen_at < $4",
    );
    query.bind(account).bind(spellings).bind(span.start).bind(span.end).fetch_one(db).await
}

/// The listens as they were last counted, newest first.
pub(super) async fn counted_leads(
    db: &mut PgConnection,
    account: AccountId,
    span: Span,
    slice: Slice,
) -> sqlx::Result<Vec<Lead>> {
    let (order, limit, skip) = match slice {
        Slice::Newest { limit, skip } => ("seen_at DESC, id DESC", limit, skip),
        Slice::Oldest { limit } => ("seen_at, id", limit, 0),
    };
    let mut binds = Binds::default();
    let listens = format!(
        "{} ORDER BY {order} LIMIT {} OFFSET {}",
        listens_within(account, span, &mut binds),
        binds.bind(i64::from(limit)),
        binds.bind(skip),
    );
    leads(db, &listens, binds).await
}

fn listens_within(account: AccountId, span: Span, binds: &mut Binds) -> String {
    let (account, start, end) = (binds.bind(account), binds.bind(span.start), binds.bind(span.end));
    format!(
        "SELECT seen_at, id, others, spelling FROM spinslip.listens
         WHERE account_id = {account} AND seen_at >= {start} AND seen_at < {end}"
    )
}

/// Runs a query that is built on `listens_within`.
async fn leads(db: &mut PgConnection, listens: &str, binds: Binds) -> sqlx::Result<Vec<Lead>> {
    let sql = format!(
        "SELECT id, others, (
             SELECT spelling::text FROM spinslip.spellings WHERE account_id = $1 AND key = listen.spelling
         ) FROM ({listens}) listen ORDER BY seen_at DESC, id DESC"
    );
    let query =
        sqlx::query_as_with::<_, (Uuid, Option<Vec<Uuid>>, String), _>(AssertSqlSafe(sql), binds.0);
    let leads = query.fetch_all(db).await?.into_iter().map(|(id, others, spelling)| {
        Ok(Lead { id, others: others.unwrap_or_default(), spelling: parse_json(&spelling)? })
    });
    leads.collect()
}

/// Reads each listen's plays. A listen whose lead has been deleted meanwhile is left out.
pub(super) async fn with_plays(
    db: &mut PgConnection,
    account: AccountId,
    leads: Vec<Lead>,
) -> sqlx::Result<Vec<Play>> {
    let ids: Vec<_> = leads.iter().flat_map(|it| it.others.iter().chain([&it.id])).collect();
    let query = sqlx::query_as::<_, Play>(concat!(
        "SELECT play.* FROM unnest($2) wanted, LATERAL (SELECT ",
        play_columns!(),
        ", deleted FROM spinslip.plays WHERE account_id = $1 AND id = wanted LIMIT 1) play WHERE NOT deleted"
    ));
    let plays = query.bind(account).bind(ids).fetch_all(db).await?;
    let mut plays: HashMap<_, _> = plays.into_iter().map(|play| (play.id, play)).collect();
    let listens = leads.into_iter().filter_map(|Lead { id, others, spelling }| {
        let lead = plays.remove(&id)?;
        let others = others.iter().filter_map(|id| plays.remove(id));
        let track = others.fold(lead.track, |track, other| track.filled_from(other.track));
        Some(Play { track: track.spelt(spelling), ..lead })
    });
    Ok(listens.collect())
}
