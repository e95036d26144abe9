//! The newest listens, for the card. It never waits for counting and never writes, so it also
//! works during an upgrade or a rebuild, and on a read-only database.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

use super::listens::{Lead, counted_leads, with_plays};
use super::reports::{ReportReader, start_of};
use super::window::{GAP, PAGE_ROWS, place_all};
use super::{AccountId, Result, Slice, Store};
use crate::catalog::Rules;
use crate::model::{Play, Span};

impl Store {
    pub async fn recent_listens(
        &self,
        account: AccountId,
        now: DateTime<Utc>,
        limit: u32,
    ) -> Result<Vec<Play>> {
        let is_behind = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM spinslip.changed_days WHERE account_id = $1)",
        );
        self.read(async |db| {
            let (mut leads, mut rest) = (Vec::new(), Span::so_far(now));
            if is_behind.bind(account).fetch_one(&mut *db).await? {
                let rules = self.rules(db, account).await?;
                (leads, rest) = from_plays(db, account, &rules, rest, limit as usize).await?;
            }
            let missing = limit - leads.len() as u32;
            if missing > 0 {
                let slice = Slice::Newest { limit: missing, skip: 0 };
                leads.extend(counted_leads(db, account, rest, slice).await?);
            }
            with_plays(db, account, leads).await
        })
        .await
    }
}

/// Places the newest plays, and more of them until they make enough listens or a whole page. Also
/// returns the span before them, for which the last count has to do.
async fn from_plays(
    db: &mut PgConnection,
    account: AccountId,
    rules: &Rules,
    span: Span,
    limit: usize,
) -> sqlx::Result<(Vec<Lead>, Span)> {
    let (mut reader, mut rows) = (ReportReader::new(account), 2 * limit + 32);
    loop {
        let reports =
            reader.last(db, (start_of(span.start), start_of(span.end + GAP)), rows).await?;
        let cut_at = reports.cut_at.map(|(time, _)| time);
        let is_last_try = rows == PAGE_ROWS;
        let placed = reports.rows.iter().zip(place_all(&reports.rows, rules)).rev();
        let leads: Vec<_> = placed
            .take_while(|(_, it)| is_last_try || cut_at.is_none_or(|cut| it.run.0 >= cut + GAP))
            .filter(|(play, it)| it.is_shown && it.lead == play.id && span.contains(play.seen_at))
            .map(|(_, it)| Lead {
                id: it.lead,
                spelling: it.names.spelling.clone(),
                others: it.others,
            })
            .take(limit)
            .collect();
        if leads.len() == limit || cut_at.is_none() || is_last_try {
            return Ok((leads, span.before(cut_at.unwrap_or(span.start))));
        }
        rows = (rows * 8).min(PAGE_ROWS);
    }
}
