//! Listing the listens that have been counted.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use sqlx::{AssertSqlSafe, PgConnection};
use uuid::Uuid;

use super::insert::Binds;
use super::json_column::parse_json;
use super::plays::plays_with_ids;
use super::{AccountId, Result, Store};
use crate::model::{Play, Span, Spelling};

const MAX_ROWS_OF_A_SHORT_READ: i64 = 200;

/// Which of a span's listens to list.
#[derive(Clone, Copy)]
pub enum Slice {
    Newest { limit: u32, skip: i64 },
    Oldest { limit: u32 },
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

    /// The times of the span's first and last listen.
    pub async fn first_and_last_listen(
        &self,
        account: AccountId,
        span: Span,
    ) -> Result<Option<(DateTime<Utc>, DateTime<Utc>)>> {
        self.catch_up(account).await?;
        let query = sqlx::query_as::<_, (Option<DateTime<Utc>>, Option<DateTime<Utc>>)>(
            "SELECT min(seen_at), max(seen_at) FROM spinslip.listens
             WHERE account_id = $1 AND seen_at >= $2 AND seen_at < $3",
        );
        let query = query.bind(account).bind(span.start).bind(span.end);
        let (first, last) = self.read(async |db| query.fetch_one(db).await).await?;
        Ok(first.zip(last))
    }

    /// Those of the ids that are a listen's, newest first.
    pub async fn listens_with_ids(&self, account: AccountId, ids: &[Uuid]) -> Result<Vec<Play>> {
        self.catch_up(account).await?;
        let mut binds = Binds::default();
        let within = listens_within(account, Span::ALL, &mut binds);
        let listens = format!(
            "SELECT listen.* FROM spinslip.plays play,
             LATERAL ({within} AND (seen_at, id) = (play.seen_at, play.id) LIMIT 1) listen
             WHERE account_id = $1 AND play.id = ANY ({})",
            binds.bind(ids)
        );
        self.read(async |db| {
            let leads = leads(db, &listens, binds).await?;
            with_plays(db, account, leads).await
        })
        .await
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

pub(super) fn listens_within(account: AccountId, span: Span, binds: &mut Binds) -> String {
    let (account, start, end) = (binds.bind(account), binds.bind(span.start), binds.bind(span.end));
    format!(
        "SELECT seen_at, id, others, spelling FROM spinslip.listens
         WHERE account_id = {account} AND seen_at >= {start} AND seen_at < {end}"
    )
}

/// Runs a query that is built on `listens_within`.
pub(super) async fn leads(
    db: &mut PgConnection,
    listens: &str,
    binds: Binds,
) -> sqlx::Result<Vec<Lead>> {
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
    let ids: Vec<_> =
        leads.iter().flat_map(|it| it.others.iter().chain([&it.id])).copied().collect();
    let plays = plays_with_ids(db, account, &ids).await?;
    let mut plays: HashMap<_, _> = plays.into_iter().map(|play| (play.id, play)).collect();
    let listens = leads.into_iter().filter_map(|Lead { id, others, spelling }| {
        let lead = plays.remove(&id)?;
        let others = others.iter().filter_map(|id| plays.remove(id));
        let track = others.fold(lead.track, |track, other| track.filled_from(other.track));
        Some(Play { track: track.spelt(spelling), ..lead })
    });
    Ok(listens.collect())
}
