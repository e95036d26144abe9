//! The five rows of the table.

use std::collections::HashSet;

use crate::conform::case::CaseResult;
use crate::conform::client::checks::{
    OVER_A_BATCH, expect_delivered, expect_kept, expect_not_resent, sent,
};
use crate::conform::client::driver::{Case, Driver, FirstSync};
use crate::conform::client::mock::Behavior;
use crate::conform::samples::fingerprint;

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
        check: |driver| kept(driver, &[Behavior::Status(429)]),
    },
    Case {
        id: "row/5xx",
        claim: "5xx: the batch stays, the flush stops",
        harm: "an outage loses plays",
        check: |driver| kept(driver, &[500, 502, 503].map(Behavior::Status)),
    },
    Case {
        id: "row/silence",
        claim: "Nothing: the batch stays, the flush stops",
        harm: "whatever is played offline is lost",
        check: |driver| kept(driver, &[Behavior::Silence]),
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
    let FirstSync { queued, attempts } = driver.queue_and_sync(OVER_A_BATCH, &[])?;
    expect_delivered("200 to every batch of one sync", &queued, &attempts)?;
    let delivered: Vec<_> = sent(&attempts).cloned().collect();
    expect_not_resent("200 to a batch, then another sync", &delivered, &driver.sync(&[])?)?;
    driver.observe(format!("{} left in {} requests", delivered.len(), attempts.len()));
    Ok(())
}

fn kept(driver: &Driver, answers: &[Behavior]) -> CaseResult {
    expect_kept(driver, OVER_A_BATCH, answers).map(drop)
}

fn discarded(driver: &Driver, status: u16, count: usize) -> CaseResult {
    let FirstSync { queued, mut attempts } =
        driver.queue_and_sync(count, &[Behavior::Status(status)])?;
    let refused = attempts.remove(0).plays;
    let gone: HashSet<_> = refused.iter().map(fingerprint).collect();
    let rest = queued.iter().filter(|play| !gone.contains(&fingerprint(play)));
    let scenario = format!("{status} to the first batch, 200 to the rest of that flush");
    expect_delivered(&scenario, rest, &attempts)?;
    let after = sent(&attempts).count();

    attempts.extend(driver.sync(&[])?);
    expect_not_resent(&format!("{status} to a batch"), &refused, &attempts)?;
    driver.observe(format!("{} were discarded, and {after} followed", refused.len()));
    Ok(())
}
