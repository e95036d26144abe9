//! The memory that requests with a body may hold, shared out so that no account can take it all.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::mutex::lock;
use crate::server::http::error::Retryable;
use crate::store::AccountId;

const BYTES_IN_ALL: usize = 32 * 1024 * 1024;

/// One holder may take this much, which fits the largest body of any route.
const BYTES_FOR_EACH: usize = 12 * 1024 * 1024;

/// A request counts for this much before its body, which also bounds the number in flight.
const BYTES_A_REQUEST: usize = 32 * 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Account(AccountId),
    /// Last.fm calls with a large body share this until their session key has been checked.
    NotYetKnown,
    /// Last.fm calls that send no plays share this.
    Reader,
}

#[derive(Default)]
pub struct BodyBudget(Mutex<Taken>);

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
}

impl BodyBudget {
    pub fn reserve(&self, holder: Holder) -> Result<Reservation<'_>, Retryable> {
        let mut reservation = Reservation { body_budget: self, holder, bytes: 0 };
        reservation.grow(BYTES_A_REQUEST)?;
        Ok(reservation)
    }

    pub fn bytes_taken(&self) -> usize {
        lock(&self.0).in_all
    }
}

impl Reservation<'_> {
    pub fn grow(&mut self, bytes: usize) -> Result<(), Retryable> {
        let Taken { in_all, by_holder } = &mut *lock(&self.body_budget.0);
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
        let Taken { in_all, by_holder } = &mut *lock(&self.body_budget.0);
        *in_all -= self.bytes;
        let by_this_holder = by_holder.entry(self.holder).or_default();
        *by_this_holder -= self.bytes;
        if *by_this_holder == 0 {
            by_holder.remove(&self.holder);
        }
    }
}
