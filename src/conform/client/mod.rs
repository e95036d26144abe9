//! Judging a client by what it sends and resends.

mod stage;

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;

use serde_json::Value;

use super::case::{Case, Checked, require};
use super::report::Report;
use super::samples::{plays, text};
use stage::{Attempt, Cue, Stage};

const TABLE: &str = "docs/conformance.md#the-table";
const TRAY: &str = "docs/conformance.md#the-tray";
const LOSS: &str = "plays that the server never stored are deleted";

pub const CASES: &[Case<Stage>] = &[
    Case::must(
        "row/200",
        TABLE,
        "200: the batch leaves, the flush goes on",
        "the tray never empties",
        accepted,
    ),
    Case::must("row/401", TABLE, "401: the batch stays, the flush stops", LOSS, |s| {
        kept(s, Cue::Status(401), 101)
    }),
    Case::must("row/429", TABLE, "429: the batch stays, the flush stops", LOSS, |s| {
        kept(s, Cue::Status(429), 101)
    }),
    Case::must("row/5xx", TABLE, "5xx: the batch stays, the flush stops", LOSS, |s| {
        kept(s, Cue::Status(500), 101).and_then(|_| kept(s, Cue::Status(503), 101))
    }),
    Case::must("row/silence", TABLE, "Nothing: the batch stays, the flush stops", LOSS, |s| {
        kept(s, Cue::Silence, 101)
    }),
    Case::must(
        "row/4xx",
        TABLE,
        "Other 4xx: the batch is discarded, the flush goes on",
        "one bad play blocks all behind it",
        refused,
    ),
    Case::must("tray/backlog", TRAY, "250 plays outlast a 401", LOSS, |s| {
        kept(s, Cue::Status(401), 250)
    }),
    Case::must(
        "tray/batches",
        TRAY,
        "Batches hold at most 100, oldest first",
        "a backlog is refused, or arrives out of order",
        batches,
    ),
    Case::must(
        "tray/stable-ids",
        TRAY,
        "After a lost reply, the same ids are resent",
        "a lost reply doubles plays",
        stable_ids,
    ),
    Case::must(
        "tray/overlap",
        TRAY,
        "Overlapping syncs lose nothing",
        "a play queued during a flush is deleted unsent",
        overlap,
    ),
    Case::must(
        "extra/portal",
        TRAY,
        "A 200 that is no receipt keeps the batch",
        "hotel Wi-Fi swallows the tray",
        |s| kept(s, Cue::Portal, 3),
    )
    .only_warning(),
];

pub fn run(
    exec: Option<&str>,
    listen: SocketAddr,
    cases: &[&Case<Stage>],
    rerun: String,
) -> anyhow::Result<Report> {
    let stage = Stage::open(exec, listen)?;
    let mut report = Report::new(format!("a client of {}", stage.url), rerun);
    for case in cases {
        report.record(
            case.about,
            stage.reset().and_then(|()| (case.check)(&stage)),
            std::slice::from_ref(&stage.token),
        );
    }
    report.note("Not visible from outside: whether the tray survives a crash or a power cut.");
    Ok(report)
}

/// A play is known by its title and time, since its id is under test.
fn identity(play: &Value) -> (&str, Option<i64>) {
    (text(play, "title"), time(play))
}

fn time(play: &Value) -> Option<i64> {
    chrono::DateTime::parse_from_rfc3339(text(play, "seen_at")).ok().map(|at| at.timestamp())
}

fn sent(attempts: &[Attempt]) -> impl Iterator<Item = &Value> {
    attempts.iter().flat_map(|attempt| &attempt.plays)
}

fn all_arrive<'a>(
    story: &str,
    owed: impl Iterator<Item = &'a Value>,
    attempts: &[Attempt],
) -> Checked {
    let accepted = attempts.iter().filter(|attempt| attempt.cue.accepts());
    let arrived: HashSet<_> = accepted.flat_map(|attempt| &attempt.plays).map(identity).collect();
    let missing = owed.filter(|play| !arrived.contains(&identity(play))).count();
    require(missing == 0, story, "every play delivered", format!("{missing} never arrived"))
}

fn accepted(stage: &Stage) -> Checked {
    let queued = stage.plays(101);
    all_arrive("200 to every request", queued.iter(), &stage.first_sync(&queued, &[])?)?;
    let again = sent(&stage.sync(&[], &[])?).count();
    require(again == 0, "200, then another sync", "nothing resent", format!("{again} plays resent"))
}

fn kept(stage: &Stage, cue: Cue, count: usize) -> Checked {
    let queued = stage.plays(count);
    let first = stage.first_sync(&queued, &[cue; 8])?;
    // HTTP libraries repeat a request by themselves when its connection closes.
    let repeats = cue == Cue::Silence && first.iter().all(|it| it.plays == first[0].plays);
    let story = format!("{cue} to the first sync, 200 to the next");
    require(
        first.len() == 1 || repeats,
        &story,
        "the flush stops after 1 request",
        format!("{} requests", first.len()),
    )?;
    let owed = queued.iter().chain(&first[0].plays);
    let later = stage.sync(&[], &[])?;
    all_arrive(&story, owed, &[first.clone(), later].concat())
}

fn refused(stage: &Stage) -> Checked {
    let queued = stage.plays(101);
    let mut attempts = stage.first_sync(&queued, &[Cue::Status(400)])?;
    let first = attempts.remove(0);
    let discarded: HashSet<_> = first.plays.iter().map(identity).collect();
    let is_discarded = |play: &&Value| discarded.contains(&identity(play));
    all_arrive(
        "400 to the first batch, 200 to the rest of that flush",
        queued.iter().filter(|play| !is_discarded(play)),
        &attempts,
    )?;
    attempts.extend(stage.sync(&[], &[])?);
    let again = sent(&attempts).filter(is_discarded).count();
    require(
        again == 0,
        "400 to the first batch",
        "none of it resent",
        format!("{again} plays resent"),
    )
}

fn batches(stage: &Stage) -> Checked {
    let attempts = stage.first_sync(&stage.plays(250), &[])?;
    let sizes: Vec<_> = attempts.iter().map(|attempt| attempt.plays.len()).collect();
    require(
        sizes.iter().all(|size| *size <= 100),
        "a backlog",
        "batches of at most 100",
        format!("{sizes:?}"),
    )?;
    require(
        sent(&attempts).map(time).is_sorted(),
        "a backlog",
        "oldest first",
        "a newer play ahead of an older one",
    )?;
    Ok(format!("batches of {sizes:?}"))
}

fn stable_ids(stage: &Stage) -> Checked {
    let first = stage.first_sync(&stage.plays(3), &[Cue::Silence; 8])?;
    let ids: HashMap<_, _> =
        first[0].plays.iter().map(|play| (identity(play), text(play, "id"))).collect();
    let later = [&first[1..], &stage.sync(&[], &[])?].concat();
    all_arrive("no reply, then 200", first[0].plays.iter(), &later)?;
    let changed = sent(&later)
        .filter(|play| {
            ids.get(&identity(play)).is_some_and(|id| !id.eq_ignore_ascii_case(text(play, "id")))
        })
        .count();
    require(changed == 0, "no reply, then 200", "the same ids", format!("{changed} new ids"))
}

/// The first sync's reply is held while a second delivers the same plays and a third queues more.
/// A client that then removes by count removes the wrong ones.
fn overlap(stage: &Stage) -> Checked {
    let queued = plays(6);
    let mut attempts = stage.while_held(&queued[..3], &queued[3..])?;
    attempts.extend(stage.sync(&[], &[])?);
    all_arrive(
        "a slow 200, while one sync got 200 and another queued 3 plays and got 503",
        queued.iter(),
        &attempts,
    )
}
