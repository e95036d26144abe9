//! Finding out, before they are stored, which plays another sender has already reported.

use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;
use uuid::Uuid;

use super::reports::{ReportReader, start_of};
use super::window::{GAP, place_all};
use super::{AccountId, Result, Store};
use crate::catalog::{Placement, Report, Rules};
use crate::model::Span;

impl Store {
    /// Whether any stored play is near enough to the span to join a play in it.
    pub async fn has_plays_near(&self, account: AccountId, span: Span) -> Result<bool> {
        let near = (start_of(span.start - GAP), start_of(span.end + GAP));
        let first = self.background(async |db| ReportReader::new(account).first(db, near, 1).await);
        Ok(!first.await?.rows.is_empty())
    }

    /// The ids of those that would be part of a listen that another sender has, or that is deleted.
    /// The plays must be in the order of their positions. The `supposed` ones count as stored.
    pub async fn already_heard(
        &self,
        account: AccountId,
        plays: &[Report],
        supposed: &[Report],
    ) -> Result<Vec<Uuid>> {
        let Some(last) = plays.last() else { return Ok(Vec::new()) };
        let end = start_of(last.seen_at + TimeDelta::microseconds(1));
        let ids = plays.iter().map(|play| play.id).collect();
        let unstored = [supposed, plays].concat();
        self.background(async |db| {
            let (rules, mut reader) = (self.rules(db, account).await?, ReportReader::new(account));
            let (mut heard, mut rest) = (Vec::new(), plays);
            while let Some(next) = rest.first() {
                let window = reader.window(db, &rules, (next.position(), end), &unstored).await?;
                let shared = shared_ids(&window.placed, &ids, &rules);
                let done;
                (done, rest) = rest.split_at(rest.partition_point(|it| it.position() < window.end));
                heard.extend(done.iter().map(|play| play.id).filter(|id| shared.contains(id)));
            }
            Ok(heard)
        })
        .await
    }
}

/// A new play can join a listen and yet add one, by parting two stored plays. For each listen that
/// a run gains so, one of its new plays does not count as shared.
fn shared_ids(placed: &[(Report, Placement)], new: &HashSet<Uuid>, rules: &Rules) -> HashSet<Uuid> {
    // A file's play has one sender, and gains more only from a stored row with its id.
    let is_stored = |play: &Report| !new.contains(&play.id) || play.senders.len() > 1;
    let mut gains = HashMap::<_, i64>::new();
    for (play, after) in placed.iter().filter(|(play, it)| it.is_shared || is_stored(play)) {
        *gains.entry(after.run).or_default() += i64::from(after.lead == play.id);
    }
    let stored = placed.iter().filter(|(play, _)| is_stored(play));
    let (stored, runs): (Vec<_>, Vec<_>) = stored.map(|(play, it)| (play.clone(), it.run)).unzip();
    for ((play, before), run) in stored.iter().zip(place_all(&stored, rules)).zip(runs) {
        *gains.entry(run).or_default() -= i64::from(before.lead == play.id);
    }

    let mut shared = HashSet::new();
    for (play, after) in placed.iter().filter(|(play, it)| it.is_shared && new.contains(&play.id)) {
        match gains.get_mut(&after.run) {
            Some(gain @ 1..) if !is_stored(play) => *gain -= 1,
            _ => _ = shared.insert(play.id),
        }
    }
    shared
}
