//! The process that sends a spool after the command that filled it has returned.

mod detach;

use std::io;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::{DateTime, Utc};

pub use detach::{Detached, close_inherited_files, detach};

use super::log::Run;
use super::spool::EntryName;
use super::{Cause, EntryState, Flusher, Profile, Spool, SpoolId, StateDir, backoff, sign_in};

/// Cleans up every abandoned sign-in, and starts a drainer for each spool that has work
/// and is `wanted`. Trouble with one profile is returned, and does not hold up the others.
pub fn recover(state_dir: &StateDir, wanted: impl Fn(&SpoolId) -> bool) -> Vec<anyhow::Error> {
    let recover_one = |profile: &Profile| -> Result<()> {
        sign_in::clean_up_abandoned(profile)?;
        // An unreadable credential is reported by the commands of its own profile.
        let id = profile.credential().ok().flatten().map(|credential| credential.spool_id());
        Ok(id.filter(&wanted).map_or(Ok(()), |id| start(&Spool::new(state_dir, id)))?)
    };
    match Profile::all(state_dir) {
        Ok(profiles) => profiles.iter().filter_map(|profile| recover_one(profile).err()).collect(),
        Err(error) => vec![error.into()],
    }
}

fn start(spool: &Spool) -> io::Result<()> {
    let is_needed = spool.count(EntryState::Queued)? > 0 && !spool.has_drainer()?;
    if is_needed { detach::spawn(spool) } else { Ok(()) }
}

/// Sends until the queue is empty, the credential fails or an outage has lasted too long.
pub fn run(spool: &Spool) -> io::Result<()> {
    let sender = Flusher { spool, profile: None, never_waits_for_pace: false };
    while let Some(lock) = spool.lock_drainer()? {
        let stuck_on = flush_with_retries(&sender)?;
        // A command that ran until now saw the lock and started no drainer. The lock is
        // therefore released before the final check for new work.
        drop(lock);
        let now = Backlog::of(&sender)?;
        if now.queue.is_empty() || stuck_on.is_some_and(|tried| !now.has_more_than(&tried)) {
            break;
        }
    }
    Ok(())
}

/// Flushes with backoff. If it gives up, it returns the backlog that the last flush began with.
fn flush_with_retries(sender: &Flusher) -> io::Result<Option<Backlog>> {
    let (mut failing_since, mut failures) = (Instant::now(), 0);
    loop {
        let backlog = Backlog::of(sender)?;
        let Some(newest) = backlog.queue.last() else { return Ok(None) };
        let report = sender.flush(Run::begin("drainer"));
        let Some(error) = report.error else { return Ok(None) };
        let Cause::Outage { retry_after } = error.cause else { return Ok(Some(backlog)) };
        if report.sent > report.duplicates {
            (failing_since, failures) = (Instant::now(), 0);
        }
        let time_left = sender.spool.limits().give_up().saturating_sub(failing_since.elapsed());
        let step = backoff::next(failures, retry_after, time_left, rand::random());
        if back_off(sender.spool, newest, step.wait)? == Backoff::Overtaken {
            return Ok(None);
        }
        if !step.try_again {
            return Ok(Some(backlog));
        }
        failures += 1;
    }
}

#[derive(PartialEq)]
enum Backoff {
    Over,
    /// A `flush` got through, or the spool is gone. A later play should not sit out the wait.
    Overtaken,
}

fn back_off(spool: &Spool, newest: &EntryName, wait: Duration) -> io::Result<Backoff> {
    const LOOK_EVERY: Duration = Duration::from_secs(1);
    let started = Instant::now();
    while let Some(left) = wait.checked_sub(started.elapsed()) {
        sleep(left.min(LOOK_EVERY));
        if !spool.names(EntryState::Queued)?.contains(newest) {
            return Ok(Backoff::Overtaken);
        }
    }
    Ok(Backoff::Over)
}

/// A snapshot of the queue and the sign-in, which shows whether another flush is worth trying.
struct Backlog {
    queue: Vec<EntryName>,
    /// The time stands for the sign-in, because a flush may renew the credential to no avail.
    signed_in_at: Option<DateTime<Utc>>,
}

impl Backlog {
    fn of(sender: &Flusher) -> io::Result<Self> {
        let queue = sender.spool.names(EntryState::Queued)?;
        Ok(Self { queue, signed_in_at: sender.signed_in().ok().map(|signed_in| signed_in.at) })
    }

    fn has_more_than(&self, earlier: &Self) -> bool {
        self.signed_in_at != earlier.signed_in_at
            || self.queue.iter().any(|name| earlier.queue.binary_search(name).is_err())
    }
}
