//! Where entries go. The spool and the drainer know a destination only by what is in this file.

mod pds;
mod server;

use anyhow::Result;

pub use pds::Pds;
pub use server::{Server, count_that_fit};

use super::verdict::Verdict;
use super::{Entry, Http};

pub trait Destination {
    /// Returns the most entries that one write takes.
    fn batch_size(&self) -> usize;

    /// Counts the leading entries that fit in one write, which is at least one.
    fn count_that_fit(&self, entries: &[Entry]) -> usize;

    /// Returns the entry's final form if that must be saved first, or why it can never be sent.
    /// `position` is its place in the queue, in microseconds since 1970.
    fn seal(&self, entry: &Entry, position: i64) -> Result<Option<Entry>>;

    /// Sends one batch. Every entry must be one that `seal` leaves unchanged.
    fn send(&self, http: &Http, entries: &[Entry]) -> Verdict;
}
