//! Finding out, before they are stored, which plays another sender has already reported.

use std::collections::HashSet;

use chrono::TimeDelta;
use uuid::Uuid;

use super::reports::{ReportReader, start_of};
use super::window::GAP;
use super::{AccountId, Result, Store};
use crate::catalog::{Placement, Report, Rules, place};
use crate::model::Span;

impl Store {
    /// Whether any stored play is near enough to the span to join a play in it.
    pub async fn has_plays_near(&self, account: AccountId, span: Span) -> Result<bool> {
        let near = (start_of(span.start - GAP), start_of(span.end + GAP));
        let first = self.background(async |db| ReportReader::new(account).first(db, near, 1).await);
        Ok(!first.await?.rows.is_empty())
    }

    /// The ids of those that would be part of a listen that another sender has, or that is deleted.
    /// The plays must be in the order of their positions.
    pub async fn already_heard(&self, account: AccountId, plays: &[Report]) -> Result<Vec<Uuid>> {
        let Some(last) = plays.last() else { return Ok(Vec::new()) };
        let end = start_of(last.seen_at + TimeDelta::microseconds(1));
        let ids = plays.iter().map(|play| play.id).collect();
        self.background(async |db| {
            let (rules, mut reader) = (self.rules(db, account).await?, ReportReader::new(account));
            let (mut heard, mut rest) = (Vec::new(), plays);
            while let Some(next) = rest.first() {
                let window = reader.window(db, &rules, (next.position(), end), plays).await?;
                let shared = shared_ids(window.placed, &ids, &rules);
                let done;
                (done, rest) = rest.split_at(rest.partition_point(|it| it.position() < window.end));
                heard.extend(done.iter().map(|play| play.id).filter(|id| shared.contains(id)));
            }
            Ok(heard)
        })
        .await
    }
}

/// A new play that takes the place of a stored one leaves that as a listen of its own. So it adds
/// a listen after all, and does not count as shared.
fn shared_ids(
    placed: Vec<(Report, Placement)>,
    new: &HashSet<Uuid>,
    rules: &Rules,
) -> HashSet<Uuid> {
    let (mut added, stored): (Vec<_>, Vec<_>) =
        placed.into_iter().partition(|(it, _)| new.contains(&it.id));
    added.retain(|(_, placement)| placement.is_shared);
    let (stored, after): (Vec<_>, Vec<_>) = stored.into_iter().unzip();
    for (before, after) in place(&stored, rules).into_iter().zip(after) {
        if before.is_shared
            && !after.is_shared
            && let Some(index) = added.iter().position(|(_, it)| it.run == after.run)
        {
            added.swap_remove(index);
        }
    }
    added.into_iter().map(|(play, _)| play.id).collect()
}
