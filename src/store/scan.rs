//! Going through an account's whole history, for an export.

use futures_util::Stream;
use sqlx::postgres::PgRow;
use sqlx::{FromRow, Row};
use uuid::Uuid;

use super::collapse::play_is_visible;
use super::plays::play_columns;
use super::{AccountId, Result, Store};
use crate::model::{Play, Provenance};

const ROWS_AT_ONCE: i32 = 5000;

#[derive(FromRow)]
pub struct PlayRow {
    #[sqlx(flatten)]
    pub play: Play,
    #[sqlx(flatten)]
    pub provenance: Provenance,
    pub is_visible: bool,
}

impl FromRow<'_, PgRow> for Provenance {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            source: row.try_get("source")?,
            sender: row.try_get("sender")?,
            other_senders: row.try_get::<Option<_>, _>("other_senders")?.unwrap_or_default(),
            received_at: row.try_get("received_at")?,
            played_ms: row.try_get("played_ms")?,
        })
    }
}

const PAGE: &str = concat!(
    "SELECT ",
    play_columns!(),
    ", source, sender, received_at, played_ms,
     CASE WHEN other_claims IS NOT NULL THEN ARRAY(
         SELECT claim.sender FROM unnest(other_claims) claim
         EXCEPT SELECT coalesce(play.sender, source) ORDER BY 1
     ) END AS other_senders,
     (lag(seen_at) OVER (ORDER BY seen_at, id) <= seen_at - interval '1 second') IS TRUE
         OR (",
    play_is_visible!(),
    ") AS is_visible
     FROM spinslip.plays play
     WHERE account_id = $1 AND NOT deleted AND (seen_at, id) > ($2, $3)
     ORDER BY seen_at, id LIMIT $4"
);

impl Store {
    /// Every stored row, oldest first, in pages. No connection is held between them.
    pub fn scan_plays(&self, account: AccountId) -> impl Stream<Item = Result<Vec<PlayRow>>> {
        let before_first =
            (chrono::DateTime::UNIX_EPOCH - chrono::TimeDelta::microseconds(1), Uuid::max());
        futures_util::stream::try_unfold(before_first, move |(seen_at, id)| async move {
            let query =
                sqlx::query_as(PAGE).bind(account).bind(seen_at).bind(id).bind(ROWS_AT_ONCE);
            let rows: Vec<PlayRow> = self.background(async |db| query.fetch_all(db).await).await?;
            let last = rows.last().map(|row| (row.play.seen_at, row.play.id));
            Ok(last.map(|last| (rows, last)))
        })
    }
}
