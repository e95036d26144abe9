//! The syncs that a person is asked for.

use crate::conform::case::CaseInfo;
use crate::conform::client::behavior::Behavior;
use crate::conform::client::mock::Attempt;

pub struct Step {
    pub behavior: Behavior,
    /// Whether the person plays tracks first, as they also do for whichever step opens a run.
    pub needs_new_plays: bool,
    /// The step is left out unless one of these cases is run.
    cases: &'static [&'static str],
}

/// What the app did in one step.
pub struct Round {
    pub behavior: Behavior,
    pub attempts: Vec<Attempt>,
    /// Whether the app closed a stalled connection by itself.
    pub timed_out: bool,
}

pub const UNAUTHORIZED: Behavior = Behavior::Status(401);
pub const RATE_LIMITED: Behavior = Behavior::NoRetryAfter(429);
/// A rare status catches an app that lists the usual ones.
pub const SERVER_ERROR: Behavior = Behavior::Status(507);
pub const BAD_REQUEST: Behavior = Behavior::Status(400);

/// One batch meets seven failures in a row, and each resend proves that it survived the one before.
const STEPS: &[Step] = &[
    resend(UNAUTHORIZED, &["row/401", "tray/backlog", "tray/stable-ids", "tray/retries"]),
    resend(RATE_LIMITED, &["row/429", "tray/retries"]),
    resend(SERVER_ERROR, &["row/5xx", "tray/retries"]),
    resend(Behavior::Timeout, &["row/timeout", "tray/retries"]),
    resend(Behavior::Kill, &["tray/killed", "tray/retries"]),
    resend(Behavior::LoseReply, &["row/silence", "row/refused", "tray/lost-reply", "tray/retries"]),
    // A refused sync shows nothing, so new plays tell a loss here from one in the step before.
    play(Behavior::Refuse, &["row/refused", "tray/retries"]),
    resend(Behavior::Accept, &["row/200", "tray/batches", "tray/lost-reply"]),
    play(BAD_REQUEST, &["row/4xx"]),
    play(Behavior::Portal, &["extra/portal"]),
    play(Behavior::Redirect, &["extra/redirect"]),
    resend(
        Behavior::Accept,
        &["row/200", "tray/lost-reply", "row/4xx", "extra/portal", "extra/redirect"],
    ),
];

const fn resend(behavior: Behavior, cases: &'static [&'static str]) -> Step {
    Step { behavior, needs_new_plays: false, cases }
}

const fn play(behavior: Behavior, cases: &'static [&'static str]) -> Step {
    Step { behavior, needs_new_plays: true, cases }
}

pub fn needed_by(cases: &[CaseInfo]) -> Vec<&'static Step> {
    let mut needed: Vec<&Step> = Vec::new();
    for step in STEPS {
        // Only a 200 after a failure shows what the app has kept.
        let ends_failures = step.behavior == Behavior::Accept
            && needed.last().is_some_and(|last| last.behavior != Behavior::Accept);
        if ends_failures || cases.iter().any(|case| step.cases.contains(&case.id)) {
            needed.push(step);
        }
    }
    needed
}
