//! The process that sends a spool after the command that filled it has returned.

mod backoff;
mod detach;

use std::io;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::{DateTime, Utc};

pub use detach::{Detached, detach};

use super::log::Run;
use super::spool::Ticket;
use super::{Cause, Courier, Home, Profile, Shelf, Spool, SpoolId, sign_in};

/// Settles every sign-in that was abandoned, and starts a drainer for each spool that has work
/// and is `wanted`. Trouble with one profile is returned, and does not hold up the others.
pub fn recover(home: &Home, wanted: impl Fn(&SpoolId) -> bool) -> Vec<anyhow::Error> {
    let recover_one = |profile: &Profile| -> Result<()> {
        sign_in::settle(profile)?;
        // An unreadable credential is reported by the commands of its own profile.
        let id = profile.credential().ok().flatten().map(|credential| credential.spool());
        Ok(id.filter(&wanted).map_or(Ok(()), |id| start(&home.spool(id)))?)
    };
    match home.profiles() {
        Ok(profiles) => profiles.iter().filter_map(|profile| recover_one(profile).err()).collect(),
        Err(error) => vec![error.into()],
    }
}

fn start(spool: &Spool) -> io::Result<()> {
    // Looking at the lock takes it for a moment, which can turn a starting drainer away. That is
    // safe only because whoever finds it free goes on to start one.
    let is_needed = spool.count(Shelf::Queue)? > 0 && spool.lock_drainer()?.is_some();
    if is_needed { detach::spawn(spool) } else { Ok(()) }
}

/// Sends until the queue is empty, the credential fails or an outage has lasted too long.
pub fn run(spool: &Spool) -> io::Result<()> {
    let courier = Courier { spool, profile: None, is_in_a_hurry: false };
    while let Some(lock) = spool.lock_drainer()? {
        let stuck_on = persevere(&courier)?;
        // Whoever posted or signed in until now saw the lock and started no drainer. So the lock
        // goes first, and the last look comes after.
        drop(lock);
        let now = Work::of(&courier)?;
        if now.queue.is_empty() || stuck_on.is_some_and(|tried| !now.has_more_than(&tried)) {
            break;
        }
    }
    Ok(())
}

/// Makes passes, and returns what the last one started with unless that has all gone.
fn persevere(courier: &Courier) -> io::Result<Option<Work>> {
    let (mut failing_since, mut failures) = (Instant::now(), 0);
    loop {
        let work = Work::of(courier)?;
        let Some(newest) = work.queue.last() else { return Ok(None) };
        let pass = courier.pass(Run::begin("drainer"));
        let Some(stop) = pass.stop else { return Ok(None) };
        let Cause::Outage { retry_after } = stop.cause else { return Ok(Some(work)) };
        if pass.sent > pass.duplicates {
            (failing_since, failures) = (Instant::now(), 0);
        }
        let patience = courier.spool.limits().give_up().saturating_sub(failing_since.elapsed());
        let step = backoff::next(failures, retry_after, patience, rand::random());
        if rest(courier.spool, newest, step.wait)? == Rest::Overtaken {
            return Ok(None);
        }
        if !step.try_again {
            return Ok(Some(work));
        }
        failures += 1;
    }
}

#[derive(PartialEq)]
enum Rest {
    Over,
    /// A `flush` got through, or the spool is gone. A later play should not sit out the wait.
    Overtaken,
}

fn rest(spool: &Spool, newest: &Ticket, wait: Duration) -> io::Result<Rest> {
    const LOOK_EVERY: Duration = Duration::from_secs(1);
    let started = Instant::now();
    while let Some(left) = wait.checked_sub(started.elapsed()) {
        sleep(left.min(LOOK_EVERY));
        if !spool.tickets(Shelf::Queue)?.contains(newest) {
            return Ok(Rest::Overtaken);
        }
    }
    Ok(Rest::Over)
}

/// What a pass has to go on.
struct Work {
    queue: Vec<Ticket>,
    /// Not the credential, which a pass may renew to no avail.
    signed_in_at: Option<DateTime<Utc>>,
}

impl Work {
    fn of(courier: &Courier) -> io::Result<Self> {
        let queue = courier.spool.tickets(Shelf::Queue)?;
        Ok(Self { queue, signed_in_at: courier.signed_in().ok().map(|signed_in| signed_in.at) })
    }

    fn has_more_than(&self, earlier: &Self) -> bool {
        self.signed_in_at != earlier.signed_in_at
            || self.queue.iter().any(|ticket| earlier.queue.binary_search(ticket).is_err())
    }
}
