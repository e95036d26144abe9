//! The memory that requests with a body may hold, shared out so that no account can take it all.

use std::collections::HashMap;
use std::sync::Mutex;

use super::error::Curable;
use crate::mutex::lock;
use crate::store::AccountId;

const BYTES_IN_ALL: usize = 32 * 1024 * 1024;

/// Room for the largest body that any route takes.
const BYTES_FOR_EACH: usize = 12 * 1024 * 1024;

/// What a request counts for before its body, which also bounds how many there are.
const BYTES_A_REQUEST: usize = 32 * 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sender {
    Account(AccountId),
    /// All whose credential is in a large body that is still coming.
    NotYetKnown,
    /// All who send no plays.
    Reader,
}

#[derive(Default)]
pub struct Room(Mutex<Taken>);

#[derive(Default)]
struct Taken {
    in_all: usize,
    by_sender: HashMap<Sender, usize>,
}

/// One request's share, given back when dropped.
pub struct Seat<'a> {
    room: &'a Room,
    sender: Sender,
    bytes: usize,
}

impl Room {
    pub fn seat(&self, sender: Sender) -> Result<Seat<'_>, Curable> {
        let mut seat = Seat { room: self, sender, bytes: 0 };
        seat.widen(BYTES_A_REQUEST)?;
        Ok(seat)
    }

    pub fn bytes_taken(&self) -> usize {
        lock(&self.0).in_all
    }
}

impl Seat<'_> {
    pub fn widen(&mut self, bytes: usize) -> Result<(), Curable> {
        let Taken { in_all, by_sender } = &mut *lock(&self.room.0);
        let by_this_sender = by_sender.entry(self.sender).or_default();
        if *in_all + bytes > BYTES_IN_ALL || *by_this_sender + bytes > BYTES_FOR_EACH {
            return Err(Curable::OVERLOADED);
        }
        for total in [in_all, by_this_sender, &mut self.bytes] {
            *total += bytes;
        }
        Ok(())
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        let Taken { in_all, by_sender } = &mut *lock(&self.room.0);
        *in_all -= self.bytes;
        let by_this_sender = by_sender.entry(self.sender).or_default();
        *by_this_sender -= self.bytes;
        if *by_this_sender == 0 {
            by_sender.remove(&self.sender);
        }
    }
}
