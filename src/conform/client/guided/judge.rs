//! Judging each case from the record of a guided run.

use std::collections::HashSet;

use anyhow::anyhow;

use super::steps::{BAD_REQUEST, RATE_LIMITED, Round, SERVER_ERROR, UNAUTHORIZED};
use crate::conform::case::{CaseError, CaseResult, require};
use crate::conform::client::behavior::Behavior;
use crate::conform::client::checks::{
    NO_TIMEOUT, accepted, expect_delivered, expect_not_resent, expect_orderly, expect_same_ids,
    expect_stopped, sent,
};
use crate::conform::client::mock::Attempt;
use crate::conform::samples::fingerprint;

/// Returns what a passing case observed.
pub fn judge(id: &str, rounds: &[Round]) -> CaseResult<String> {
    match id {
        "row/200" => left(rounds, Behavior::Accept),
        "row/401" => kept(rounds, UNAUTHORIZED),
        "row/429" => kept(rounds, RATE_LIMITED),
        "row/5xx" => kept(rounds, SERVER_ERROR),
        "row/silence" => kept(rounds, Behavior::LoseReply),
        "row/refused" => kept_when_refused(rounds),
        "row/timeout" => {
            let observation = kept(rounds, Behavior::Timeout)?;
            if rounds.iter().any(|round| round.timed_out) {
                Ok(observation)
            } else {
                Err(NO_TIMEOUT)
            }
        }
        "row/4xx" => left(rounds, BAD_REQUEST),
        "tray/backlog" => kept(rounds, UNAUTHORIZED).and_then(|_| orderly(rounds)),
        "tray/batches" => orderly(rounds),
        "tray/stable-ids" => same_ids(rounds, UNAUTHORIZED),
        "tray/lost-reply" => {
            kept(rounds, Behavior::LoseReply)?;
            same_ids(rounds, Behavior::LoseReply)?;
            left(rounds, Behavior::Accept)
        }
        "tray/retries" => outlasted_all(rounds),
        "tray/killed" => kept(rounds, Behavior::Kill),
        "extra/portal" => kept(rounds, Behavior::Portal),
        "extra/redirect" => kept(rounds, Behavior::Redirect),
        _ => Err(CaseError::Skipped("needs --exec")),
    }
}

/// Returns the attempts of the first round with this behavior, and the rounds after it.
fn split(rounds: &[Round], behavior: Behavior) -> CaseResult<(&[Attempt], &[Round])> {
    let index = rounds.iter().position(|round| round.behavior == behavior);
    match &rounds[index.unwrap_or(rounds.len())..] {
        [round, later @ ..] if !round.attempts.is_empty() => Ok((&round.attempts, later)),
        _ => Err(anyhow!("the app sent no plays in the step that gets {behavior}").into()),
    }
}

fn attempts_of(rounds: &[Round]) -> Vec<Attempt> {
    rounds.iter().flat_map(|round| round.attempts.clone()).collect()
}

fn scenario(rounds: &[Round]) -> String {
    let behaviors: Vec<_> = rounds.iter().map(|round| round.behavior.to_string()).collect();
    format!("one sync for each of: {}", behaviors.join(", "))
}

/// A loss is blamed on the last round in which the play was sent.
fn kept(rounds: &[Round], behavior: Behavior) -> CaseResult<String> {
    let (attempts, later) = split(rounds, behavior)?;
    if is_emptied_by_refusal(later) {
        return Err(CaseError::Skipped("the refused connection that came next emptied the tray"));
    }
    let later = attempts_of(later);
    let resent: HashSet<_> = sent(&later).map(fingerprint).collect();
    let never_resent = sent(attempts).filter(|play| !resent.contains(&fingerprint(play)));
    expect_delivered(&scenario(rounds), never_resent, &attempts_of(rounds))?;
    expect_stopped(attempts)?;
    let batch: HashSet<_> = sent(attempts).map(fingerprint).collect();
    let delivered = accepted(&later).filter(|play| batch.contains(&fingerprint(play))).count();
    Ok(format!("the batch stayed; {delivered} arrived later"))
}

/// Returns whether the rounds open with a refusal after which not even its new plays were sent.
fn is_emptied_by_refusal(rounds: &[Round]) -> bool {
    matches!(rounds, [first, next, ..] if first.behavior == Behavior::Refuse && next.attempts.is_empty())
}

fn kept_when_refused(rounds: &[Round]) -> CaseResult<String> {
    let (_, later) = split(rounds, Behavior::LoseReply)?;
    let seen = "the plays never arrived: after a refused connection the next sync sent nothing";
    require(!is_emptied_by_refusal(later), scenario(rounds), "the plays delivered", seen)?;
    Ok("the batch stayed".to_owned())
}

fn outlasted_all(rounds: &[Round]) -> CaseResult<String> {
    let (first, _) = split(rounds, UNAUTHORIZED)?;
    expect_delivered(&scenario(rounds), sent(first), &attempts_of(rounds))?;
    let failures = rounds.iter().take_while(|round| round.behavior != Behavior::Accept).count();
    Ok(format!("the batch outlasted {failures} failed syncs"))
}

fn left(rounds: &[Round], behavior: Behavior) -> CaseResult<String> {
    let (attempts, later) = split(rounds, behavior)?;
    let (batch, later) = (&attempts[0].plays, [&attempts[1..], &attempts_of(later)].concat());
    expect_not_resent(&format!("{behavior} to a batch, then another sync"), batch, &later)?;
    Ok(format!("{} left the tray", batch.len()))
}

fn orderly(rounds: &[Round]) -> CaseResult<String> {
    expect_orderly(split(rounds, Behavior::Accept)?.0)
}

fn same_ids(rounds: &[Round], behavior: Behavior) -> CaseResult<String> {
    let (attempts, later) = split(rounds, behavior)?;
    let (first, later) = (&attempts[0], attempts_of(later));
    expect_same_ids(&scenario(rounds), first, &later)?;
    if !sent(&later).any(|play| first.plays.iter().any(|it| it["id"] == play["id"])) {
        return Err(CaseError::Skipped("the app resent none of the batch"));
    }
    Ok(String::new())
}
