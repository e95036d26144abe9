//! The five rows of the table.

use std::collections::HashSet;

use super::kept::{OVER_A_BATCH, expect_kept};
use crate::conform::case::CaseResult;
use crate::conform::client::behavior::Behavior;
use crate::conform::client::checks::{NO_TIMEOUT, expect_delivered, expect_not_resent, sent};
use crate::conform::client::driver::{Case, Driver};
use crate::conform::samples::{fingerprint, plays};

pub const TIMEOUT_ID: &str = "row/timeout";

pub const CASES: &[Case] = &[
    Case {
        id: "row/200",
        claim: "200: the batch leaves, the flush goes on",
        harm: "the tray never empties",
        check: accepted,
    },
    Case {
        id: "row/401",
        claim: "401: the batch stays, the flush stops",
        harm: "a mistyped or rotated token costs the whole backlog",
        check: |driver| kept(driver, &[Behavior::Status(401)]),
    },
    Case {
        id: "row/429",
        claim: "429: the batch stays, the flush stops",
        harm: "a busy server loses plays, or gets no rest",
        check: |driver| kept(driver, &[Behavior::Status(429), Behavior::NoRetryAfter(429)]),
    },
    Case {
        id: "row/5xx",
        claim: "5xx: the batch stays, the flush stops",
        harm: "an outage loses plays",
        check: |driver| {
            let mut failures = vec![Behavior::NoRetryAfter(503)];
            failures.extend((500..600).map(Behavior::Status));
            kept(driver, &failures)
        },
    },
    Case {
        id: "row/silence",
        claim: "Nothing: the batch stays, the flush stops",
        harm: "whatever is played offline is lost",
        check: |driver| kept(driver, &[Behavior::Silence]),
    },
    Case {
        id: "row/refused",
        claim: "A refused connection: the batch stays",
        harm: "whatever is played while the server is down is lost",
        check: refused,
    },
    Case {
        id: TIMEOUT_ID,
        claim: "A timeout: the batch stays, the flush stops",
        harm: "a weak signal loses plays",
        check: |driver| {
            expect_kept(driver, 3, &[Behavior::Timeout])?;
            if driver.endpoint.mock.client_hung_up() { Ok(()) } else { Err(NO_TIMEOUT) }
        },
    },
    Case {
        id: "row/4xx",
        claim: "Other 4xx: the batch is discarded, the flush goes on",
        harm: "one bad play blocks all that are behind it",
        check: |driver| {
            [403, 404, 413, 422].into_iter().try_for_each(|status| discarded(driver, status, 3))?;
            discarded(driver, 400, OVER_A_BATCH)
        },
    },
];

fn accepted(driver: &Driver) -> CaseResult {
    let queued = plays(OVER_A_BATCH);
    let attempts = driver.first_sync(&queued, Behavior::Accept)?;
    expect_delivered("200 to every batch of one sync", &queued, &attempts)?;
    let later = driver.sync(&[], Behavior::Accept)?;
    expect_not_resent("200 to a batch, then another sync", &queued, &later)?;
    driver.observe(format!("{} left in {} requests", sent(&attempts).count(), attempts.len()));
    Ok(())
}

fn kept(driver: &Driver, failures: &[Behavior]) -> CaseResult {
    expect_kept(driver, OVER_A_BATCH, failures).map(drop)
}

fn refused(driver: &Driver) -> CaseResult {
    // The first sync reaches the server, so that a client that must sign in can do so.
    let queued = plays(4);
    driver.first_sync(&queued[..1], Behavior::Accept)?;
    driver.sync(&queued[1..], Behavior::Refuse)?;
    let later = driver.sync(&[], Behavior::Accept)?;
    expect_delivered("a refused connection to a sync, then 200 to the next", &queued[1..], &later)
}

fn discarded(driver: &Driver, status: u16, count: usize) -> CaseResult {
    let queued = plays(count);
    let mut attempts = driver.first_sync(&queued, Behavior::Status(status))?;
    let refused = attempts.remove(0).plays;
    let gone: HashSet<_> = refused.iter().map(fingerprint).collect();
    let rest = queued.iter().filter(|play| !gone.contains(&fingerprint(play)));
    let scenario = format!("{status} to the first batch, 200 to the rest of that flush");
    expect_delivered(&scenario, rest, &attempts)?;
    let after = sent(&attempts).count();

    attempts.extend(driver.sync(&[], Behavior::Accept)?);
    expect_not_resent(&format!("{status} to a batch"), &refused, &attempts)?;
    driver.observe(format!("{} were discarded, and {after} followed", refused.len()));
    Ok(())
}
