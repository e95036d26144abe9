//! The checks that client cases share.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::driver::{Driver, FirstSync};
use super::mock::{Attempt, Behavior};
use crate::conform::case::{CaseError, CaseResult, require};
use crate::conform::samples::fingerprint;

pub const MAX_BATCH: usize = 100;

/// One more than a batch, so that a second request shows whether the flush went on.
pub const OVER_A_BATCH: usize = MAX_BATCH + 1;

/// How often a sync gets one bad answer. Then it gets 200, so that a client in a loop ends.
pub const REPEATS: usize = 8;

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
    let unexpected = arrived.difference(&queued).next();
    let instead = unexpected.map(|play| format!("; but {play} did")).unwrap_or_default();
    Err(CaseError::failed(
        scenario,
        format_args!("{} plays delivered", queued.len()),
        format_args!("{} never arrived, such as {example}{instead}", missing.len()),
    ))
}

pub fn expect_not_resent(scenario: &str, gone: &[Value], later: &[Attempt]) -> CaseResult {
    let gone: HashSet<_> = gone.iter().map(fingerprint).collect();
    let resent = sent(later).filter(|play| gone.contains(&fingerprint(play))).count();
    require(resent == 0, scenario, "none of it resent", format_args!("{resent} plays resent"))
}

/// One sync for each answer, and a last one that gets 200. Returns that one's attempts.
pub fn expect_kept(
    driver: &Driver,
    count: usize,
    answers: &[Behavior],
) -> CaseResult<Vec<Attempt>> {
    let FirstSync { mut queued, attempts } =
        driver.queue_and_sync(count, &[answers[0]; REPEATS])?;
    if queued.is_empty() {
        queued.extend(sent(&attempts).cloned());
    }
    let mut refused = vec![attempts];
    for answer in &answers[1..] {
        refused.push(driver.sync(&[*answer; REPEATS])?);
    }
    let last = driver.sync(&[])?;
    let answers: Vec<_> = answers.iter().map(Behavior::to_string).collect();
    let scenario = format!("{} to a sync, then 200 to the next", answers.join(" and "));
    // A loss is the worse news, so it is told first.
    expect_delivered(&scenario, &queued, &[refused.concat(), last.clone()].concat())?;
    refused.iter().try_for_each(|attempts| expect_stopped(attempts))?;
    let delivered = accepted(&last).count();
    driver.observe(format!("the batch stayed and the flush stopped; {delivered} arrived later"));
    Ok(last)
}

pub fn expect_stopped(attempts: &[Attempt]) -> CaseResult {
    let [first, later @ ..] = attempts else { return Ok(()) };
    // HTTP libraries repeat a request by themselves when its connection closes.
    let is_repeat =
        |next: &Attempt| next.behavior == Behavior::Silence && next.plays == first.plays;
    require(
        later.iter().all(is_repeat),
        format_args!("{} to the first batch", first.behavior),
        "the flush stops",
        format_args!("{} more requests", later.len()),
    )
}
