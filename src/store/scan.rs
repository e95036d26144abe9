//! Going through an account's whole history, for an export or to compare an import with.

use chrono::{DateTime, Utc};
use futures_util::Stream;
use uuid::Uuid;

use super::collapse::play_is_visible;
use super::{AccountId, Result, Span, Store};
use crate::model::Play;

const ROWS_AT_ONCE: i32 = 5000;

#[derive(sqlx::FromRow)]
pub struct PlayRow {
    #[sqlx(flatten)]
    pub play: Play,
    pub source: String,
    pub played_ms: Option<i32>,
    pub is_visible: bool,
}

/// What is left of a deleted play.
#[derive(sqlx::FromRow)]
pub struct Deletion {
    pub id: Uuid,
    pub seen_at: DateTime<Utc>,
    pub source: String,
}

const PAGE: &str = concat!(
    "SELECT *, (lag(seen_at) OVER (ORDER BY seen_at, id) <= seen_at - interval '1 second') IS TRUE
         OR (",
    play_is_visible!(),
    ") AS is_visible
     FROM spinslip.plays play
     WHERE account_id = $1 AND NOT deleted AND (seen_at, id) > ($2, $3) AND seen_at < $4
     ORDER BY seen_at, id LIMIT $5"
);

impl Store {
    /// Every stored row, oldest first, in pages. No connection is held between them.
    pub fn scan_plays(
        &self,
        account: AccountId,
        span: Span,
    ) -> impl Stream<Item = Result<Vec<PlayRow>>> {
        let before_first = (span.start - chrono::TimeDelta::microseconds(1), Uuid::max());
        futures_util::stream::try_unfold(before_first, move |(seen_at, id)| async move {
            let query = sqlx::query_as(PAGE)
                .bind(account)
                .bind(seen_at)
                .bind(id)
                .bind(span.end)
                .bind(ROWS_AT_ONCE);
            let rows: Vec<PlayRow> = self.run_long(async |db| query.fetch_all(db).await).await?;
            let last = rows.last().map(|row| (row.play.seen_at, row.play.id));
            Ok(last.map(|last| (rows, last)))
        })
    }

    pub async fn deletions(&self, account: AccountId) -> Result<Vec<Deletion>> {
        let query = sqlx::query_as("SELECT id, seen_at, source FROM spinslip.plays WHERE account_id = $1 AND deleted ORDER BY id")
            .bind(account);
        self.run_long(async |db| query.fetch_all(db).await).await
    }
}
