//! The memory that requests with a body may hold, shared out so that no account can take it all.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use moka::sync::Cache;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::mutex::lock;
use crate::server::http::error::Retryable;
use crate::store::AccountId;

const BYTES_IN_ALL: usize = 32 * 1024 * 1024;

/// One holder may take this much, which fits the largest body of any route.
const BYTES_FOR_EACH: usize = 12 * 1024 * 1024;

/// A request counts for this much before its body, which also bounds the number in flight.
const BYTES_A_REQUEST: usize = 32 * 1024;

/// An account's further requests wait with their bodies unread, which costs the other accounts less
/// than being refused and coming back at once. With the database's limit, the wait is under five seconds.
const REQUESTS_AN_ACCOUNT: usize = 64;
const MAX_WAIT: Duration = Duration::from_millis(900);
const MAX_ACCOUNTS: u64 = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Account(AccountId),
    /// Last.fm calls with a large body share this until their session key has been checked.
    NotYetKnown,
    /// Last.fm calls that send no plays share this.
    Reader,
}

pub struct BodyBudget {
    taken: Mutex<Taken>,
    turns: Cache<AccountId, Arc<Semaphore>>,
}

#[derive(Default)]
struct Taken {
    in_all: usize,
    by_holder: HashMap<Holder, usize>,
}

/// One request's part of the budget. Dropping it gives that back.
pub struct Reservation<'a> {
    body_budget: &'a BodyBudget,
    holder: Holder,
    bytes: usize,
    _turn: Option<OwnedSemaphorePermit>,
}

impl Default for BodyBudget {
    fn default() -> Self {
        Self { taken: Mutex::default(), turns: Cache::new(MAX_ACCOUNTS) }
    }
}

impl BodyBudget {
    pub async fn reserve(&self, holder: Holder) -> Result<Reservation<'_>, Retryable> {
        let mut turn = None;
        if let Holder::Account(account) = holder {
            let turns =
                self.turns.get_with(account, || Arc::new(Semaphore::new(REQUESTS_AN_ACCOUNT)));
            let in_time = timeout(MAX_WAIT, turns.acquire_owned()).await;
            turn = Some(in_time.ok().and_then(Result::ok).ok_or(Retryable::OVERLOADED)?);
        }
        let mut reservation = Reservation { body_budget: self, holder, bytes: 0, _turn: turn };
        reservation.grow(BYTES_A_REQUEST)?;
        Ok(reservation)
    }

    pub fn bytes_taken(&self) -> usize {
        lock(&self.taken).in_all
    }
}

impl Reservation<'_> {
    pub fn grow(&mut self, bytes: usize) -> Result<(), Retryable> {
        let Taken { in_all, by_holder } = &mut *lock(&self.body_budget.taken);
        let by_this_holder = by_holder.entry(self.holder).or_default();
        if *in_all + bytes > BYTES_IN_ALL || *by_this_holder + bytes > BYTES_FOR_EACH {
            return Err(Retryable::OVERLOADED);
        }
        for total in [in_all, by_this_holder, &mut self.bytes] {
            *total += bytes;
        }
        Ok(())
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let Taken { in_all, by_holder } = &mut *lock(&self.body_budget.taken);
        *in_all -= self.bytes;
        let by_this_holder = by_holder.entry(self.holder).or_default();
        *by_this_holder -= self.bytes;
        if *by_this_holder == 0 {
            by_holder.remove(&self.holder);
        }
    }
}
