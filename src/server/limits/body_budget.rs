//! The memory that requests with a body may hold, shared out so that no account can take it all.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::mutex::lock;
use crate::server::http::error::Retryable;
use crate::store::AccountId;

const BYTES_IN_ALL: usize = 32 * 1024 * 1024;

/// BodyBudget for the largest body that any route takes.
const BYTES_FOR_EACH: usize = 12 * 1024 * 1024;

/// What a request counts for before its body, which also bounds how many there are.
const BYTES_A_REQUEST: usize = 32 * 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Account(AccountId),
    /// All whose credential is in a large body that is still coming.
    NotYetKnown,
    /// All who send no plays.
    Reader,
}

#[derive(Default)]
pub struct BodyBudget(Mutex<Taken>);

#[derive(Default)]
struct Taken {
    in_all: usize,
    by_holder: HashMap<Holder, usize>,
}

/// One request's share, given back when dropped.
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
