//! Assertions on the batches that a client sent, whether a command or a person made it sync.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::behavior::Behavior;
use super::mock::Attempt;
use crate::conform::case::{CaseError, CaseResult, require};
use crate::conform::samples::{fingerprint, id_of, time};

pub const MAX_BATCH: usize = 100;

pub const NO_TIMEOUT: CaseError =
    CaseError::Skipped("the client had not timed out when the tester stopped waiting");

pub fn sent(attempts: &[Attempt]) -> impl Iterator<Item = &Value> {
    attempts.iter().flat_map(|attempt| &attempt.plays)
}

pub fn accepted(attempts: &[Attempt]) -> impl Iterator<Item = &Value> {
    attempts.iter().filter(|attempt| attempt.was_accepted()).flat_map(|attempt| &attempt.plays)
}

pub fn expect_delivered<'a>(
    scenario: &str,
    queued: impl IntoIterator<Item = &'a Value>,
    attempts: &[Attempt],
) -> CaseResult {
    let queued: BTreeSet<_> = queued.into_iter().map(fingerprint).collect();
    let arrived: BTreeSet<_> = accepted(attempts).map(fingerprint).collect();
    let missing: Vec<_> = queued.difference(&arrived).collect();
    let Some(example) = missing.first() else { return Ok(()) };
    let history = history(example, attempts).unwrap_or_else(|| {
        // A play that was never sent as it was queued may have been sent altered.
        let altered = arrived.difference(&queued).next();
        altered.map_or("which was never sent".to_owned(), |play| format!("but {play} did"))
    });
    Err(CaseError::failed(
        scenario,
        format_args!("{} plays delivered", queued.len()),
        format_args!("{} never arrived, such as {example}, {history}", missing.len()),
    ))
}

/// Names a play's last attempt, because its number or its answer is why the play was dropped.
fn history(play: &str, attempts: &[Attempt]) -> Option<String> {
    let has_play = |attempt: &&Attempt| attempt.plays.iter().any(|it| fingerprint(it) == play);
    let tries: Vec<_> = attempts.iter().filter(has_play).collect();
    Some(format!("which was dropped after try {} got {}", tries.len(), tries.last()?.behavior))
}

pub fn expect_not_resent<'a>(
    scenario: &str,
    gone: impl IntoIterator<Item = &'a Value>,
    later: &[Attempt],
) -> CaseResult {
    let gone: HashSet<_> = gone.into_iter().map(fingerprint).collect();
    let resent = gone.intersection(&sent(later).map(fingerprint).collect()).count();
    require(resent == 0, scenario, "none of it resent", format_args!("{resent} plays resent"))
}

pub fn expect_stopped(attempts: &[Attempt]) -> CaseResult {
    let [first, later @ ..] = attempts else { return Ok(()) };
    // HTTP libraries repeat a request by themselves when its connection closes.
    let is_repeat = |next: &Attempt| {
        matches!(next.behavior, Behavior::Silence | Behavior::LoseReply)
            && next.plays == first.plays
    };
    require(
        later.iter().all(is_repeat),
        format_args!("{} to the first batch", first.behavior),
        "the flush stops",
        format_args!("{} more requests", later.len()),
    )
}

/// Checks the size and order of one sync's batches, and returns their sizes in words.
pub fn expect_orderly(attempts: &[Attempt]) -> CaseResult<String> {
    let sizes: Vec<_> = attempts.iter().map(|attempt| attempt.plays.len()).collect();
    let seen = format!("batches of {sizes:?}");
    let scenario = "200 to every batch of a backlog";
    require(sizes.iter().all(|size| *size <= MAX_BATCH), scenario, "at most 100 each", &seen)?;
    let is_in_order = accepted(attempts).map(|play| time(play, "seen_at")).is_sorted();
    require(is_in_order, scenario, "oldest first", "a newer play ahead of an older one")?;
    if sizes.iter().sum::<usize>() <= MAX_BATCH {
        return Err(CaseError::Skipped("the app had too few plays waiting to fill a batch"));
    }
    Ok(seen)
}

pub fn expect_same_ids(scenario: &str, first: &Attempt, later: &[Attempt]) -> CaseResult {
    // An app may hold one listen under two ids, when two of its triggers detected it.
    let known: HashSet<_> = first.plays.iter().map(id_of).collect();
    let ids: HashMap<_, _> =
        first.plays.iter().map(|play| (fingerprint(play), id_of(play))).collect();
    for play in sent(later) {
        if let Some(id) = ids.get(&fingerprint(play)) {
            let resent = id_of(play);
            require(known.contains(&resent), scenario, format_args!("the id {id} again"), resent)?;
        }
    }
    Ok(())
}
