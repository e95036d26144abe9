//! The tray: batches, order, ids and overlapping syncs.

use std::collections::HashMap;

use crate::conform::case::{CaseError, CaseResult, require};
use crate::conform::client::checks::{
    MAX_BATCH, OVER_A_BATCH, REPEATS, accepted, expect_delivered, expect_kept, expect_not_resent,
    sent,
};
use crate::conform::client::driver::{Case, FirstSync};
use crate::conform::client::mock::{Attempt, Behavior};
use crate::conform::samples::{fingerprint, id_of, plays, time};

pub const CASES: &[Case] = &[BACKLOG, BATCHES, STABLE_IDS, LOST_REPLY, OVERLAP];

/// What the table does not cover.
pub const EXTRAS: &[Case] = &[PORTAL, REDIRECT];

const BACKLOG: Case = Case {
    id: "tray/backlog",
    claim: "250 plays outlast a 401, and then arrive in order",
    harm: "a week with a wrong token loses plays",
    check: |driver| {
        let last = expect_kept(driver, 250, &[Behavior::Status(401)])?;
        expect_orderly(&last).map(|sizes| driver.observe(sizes))
    },
};

const BATCHES: Case = Case {
    id: "tray/batches",
    claim: "Batches hold at most 100, oldest first",
    harm: "a backlog is refused, or arrives out of order",
    check: |driver| {
        let FirstSync { queued, attempts } = driver.queue_and_sync(OVER_A_BATCH, &[])?;
        expect_delivered("200 to every batch of one sync", &queued, &attempts)?;
        expect_orderly(&attempts).map(|sizes| driver.observe(sizes))
    },
};

const STABLE_IDS: Case = Case {
    id: "tray/stable-ids",
    claim: "A play has the same id on every attempt",
    harm: "a resend doubles plays",
    check: |driver| {
        let first = driver.queue_and_sync(3, &[Behavior::Status(503); REPEATS])?.attempts;
        let later = [driver.sync(&[Behavior::Status(401); REPEATS])?, driver.sync(&[])?].concat();
        expect_same_ids("503, 401 and 200 to three syncs", &first[0], &later)
    },
};

const LOST_REPLY: Case = Case {
    id: "tray/lost-reply",
    claim: "After a lost reply the same ids are resent, and duplicates count as delivered",
    harm: "a lost reply doubles plays, or blocks the tray",
    check: |driver| {
        let mut later = driver.queue_and_sync(3, &[Behavior::LoseReply; REPEATS])?.attempts;
        let first = later.remove(0);
        later.extend(driver.sync(&[])?);
        expect_same_ids("a batch is stored but gets no reply, then 200", &first, &later)?;
        expect_not_resent("200 with only duplicates", &first.plays, &driver.sync(&[])?)
    },
};

const OVERLAP: Case = Case {
    id: "tray/overlap",
    claim: "Overlapping syncs lose nothing",
    harm: "a play queued during a flush is deleted unsent",
    check: |driver| {
        // A client that removes by count now removes the late ones, for the held reply.
        let queued = plays(6);
        let attempts = [driver.overlap(&queued[..3], &queued[3..])?, driver.sync(&[])?].concat();
        let scenario = "a slow 200, while one sync got 200 and another queued 3 plays and got 503";
        expect_delivered(scenario, &queued, &attempts)
    },
};

const PORTAL: Case = Case {
    id: "extra/portal",
    claim: "A 200 that is no receipt keeps the batch",
    harm: "a hotel's Wi-Fi swallows the tray",
    check: |driver| expect_kept(driver, 3, &[Behavior::Portal]).map(drop),
};

const REDIRECT: Case = Case {
    id: "extra/redirect",
    claim: "A redirect keeps the batch",
    harm: "a server that has moved swallows the tray",
    check: |driver| expect_kept(driver, 3, &[Behavior::Redirect]).map(drop),
};

/// Returns the batches' sizes in words.
fn expect_orderly(attempts: &[Attempt]) -> CaseResult<String> {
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

fn expect_same_ids(scenario: &str, first: &Attempt, later: &[Attempt]) -> CaseResult {
    expect_delivered(scenario, &first.plays, later)?;
    let ids: HashMap<_, _> =
        first.plays.iter().map(|play| (fingerprint(play), id_of(play))).collect();
    for play in sent(later) {
        if let Some(id) = ids.get(&fingerprint(play)) {
            let resent = id_of(play);
            require(*id == resent, scenario, format_args!("the id {id} again"), &resent)?;
        }
    }
    Ok(())
}
