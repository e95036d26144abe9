//! Telling the person what to do, and recording what their app then sends.

use std::io::stdin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::steps::{Round, Step};
use crate::conform::client::behavior::Behavior;
use crate::conform::client::endpoint::Endpoint;
use crate::conform::client::mock::{Attempt, MockServer};
use crate::conform::poll::wait;

pub fn perform(endpoint: &Endpoint, steps: &[&Step]) -> Result<Vec<Round>> {
    eprintln!("Nothing sent here is kept, so let the app deliver its real plays first.");
    eprintln!("Then turn off its automatic syncs, and give it this URL and token:");
    eprintln!("  {}\n  {}", endpoint.url, endpoint.token);
    let mut rounds = Vec::new();
    for (index, &&Step { behavior, needs_new_plays, .. }) in steps.iter().enumerate() {
        let progress = format!("Step {} of {}", index + 1, steps.len());
        let needs_new_plays = needs_new_plays || index == 0;
        let mut attempts = sync(endpoint, &progress, behavior, needs_new_plays)?;
        // A step is repeated if it needed a batch, so that one loss does not void the later steps.
        let needs_batch = match behavior {
            Behavior::Accept => needs_new_plays,
            _ => behavior != Behavior::Refuse,
        };
        if attempts.is_empty() && needs_batch {
            let progress = format!("{progress} again, as the app sent no plays");
            attempts = sync(endpoint, &progress, behavior, true)?;
            ensure!(index > 0 || !attempts.is_empty(), "the app sent no plays with the token");
        }
        let timed_out = behavior == Behavior::Timeout && endpoint.mock.client_hung_up();
        rounds.push(Round { behavior, attempts, timed_out });
    }
    Ok(rounds)
}

fn sync(
    endpoint: &Endpoint,
    progress: &str,
    behavior: Behavior,
    needs_new_plays: bool,
) -> Result<Vec<Attempt>> {
    let play = if needs_new_plays { "Play a few tracks" } else { "Play nothing" };
    let meanwhile = match behavior {
        Behavior::Timeout => ", wait for the app to time out (about 30 s)",
        Behavior::Kill => ", force-quit the app when told to",
        _ => "",
    };
    let attempts = endpoint.serve(behavior, || {
        eprint!(
            "{progress}: {play}, sync once{meanwhile}, and press Enter when the sync has ended. "
        );
        if behavior == Behavior::Kill { announce_batch(&endpoint.mock) } else { read_line() }
    })?;
    // The app may have been given a bad play, so a bad request is no verdict on it.
    if let Some(violation) = endpoint.mock.take_violation() {
        bail!("the app sent {violation}");
    }
    Ok(attempts)
}

/// Reads a line, and meanwhile says when the app is in mid-request, which a person cannot see.
fn announce_batch(mock: &MockServer) -> Result<()> {
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            wait(Duration::MAX, || mock.attempt_count() > 0 || is_done.load(Ordering::Relaxed));
            if mock.attempt_count() > 0 {
                eprint!("\nThe batch has arrived. Force-quit the app now. ");
            }
        });
        let result = read_line();
        is_done.store(true, Ordering::Relaxed);
        result
    })
}

fn read_line() -> Result<()> {
    stdin()
        .lines()
        .next()
        .context("standard input ended; use --exec to test without a person")??;
    Ok(())
}
