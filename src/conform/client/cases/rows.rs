//! The five rows of the table.

use std::collections::HashSet;

use super::{
    Case, Cue, OVER_A_BATCH, Opening, Stage, expect_delivered, expect_kept, expect_not_resent, sent,
};
use crate::conform::case::Checked;
use crate::conform::samples::identity;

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
        check: |stage| kept(stage, &[Cue::Status(401)]),
    },
    Case {
        id: "row/429",
        claim: "429: the batch stays, the flush stops",
        harm: "a busy server loses plays, or gets no rest",
        check: |stage| kept(stage, &[Cue::Status(429)]),
    },
    Case {
        id: "row/5xx",
        claim: "5xx: the batch stays, the flush stops",
        harm: "an outage loses plays",
        check: |stage| kept(stage, &[500, 502, 503].map(Cue::Status)),
    },
    Case {
        id: "row/silence",
        claim: "Nothing: the batch stays, the flush stops",
        harm: "whatever is played offline is lost",
        check: |stage| kept(stage, &[Cue::Silence]),
    },
    Case {
        id: "row/4xx",
        claim: "Other 4xx: the batch is discarded, the flush goes on",
        harm: "one bad play blocks all that are behind it",
        check: |stage| {
            [403, 404, 413, 422].into_iter().try_for_each(|status| discarded(stage, status, 3))?;
            discarded(stage, 400, OVER_A_BATCH)
        },
    },
];

fn accepted(stage: &Stage) -> Checked {
    let Opening { queued, attempts } = stage.queue_and_sync(OVER_A_BATCH, &[])?;
    expect_delivered("200 to every batch of one sync", &queued, &attempts)?;
    let delivered: Vec<_> = sent(&attempts).cloned().collect();
    expect_not_resent("200 to a batch, then another sync", &delivered, &stage.sync(&[])?)?;
    stage.observe(format!("{} left in {} requests", delivered.len(), attempts.len()));
    Ok(())
}

fn kept(stage: &Stage, answers: &[Cue]) -> Checked {
    expect_kept(stage, OVER_A_BATCH, answers).map(drop)
}

fn discarded(stage: &Stage, status: u16, count: usize) -> Checked {
    let Opening { queued, mut attempts } = stage.queue_and_sync(count, &[Cue::Status(status)])?;
    let refused = attempts.remove(0).plays;
    let gone: HashSet<_> = refused.iter().map(identity).collect();
    let rest = queued.iter().filter(|play| !gone.contains(&identity(play)));
    let story = format!("{status} to the first batch, 200 to the rest of that flush");
    expect_delivered(&story, rest, &attempts)?;
    let after = sent(&attempts).count();

    attempts.extend(stage.sync(&[])?);
    expect_not_resent(&format!("{status} to a batch"), &refused, &attempts)?;
    stage.observe(format!("{} were discarded, and {after} followed", refused.len()));
    Ok(())
}
