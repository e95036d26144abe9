//! Where entries go. The spool and the drainer know a destination only by what is in this file.

mod pds;
mod server;

use anyhow::Result;

pub use pds::Pds;
pub use server::{Server, count_that_fit};

use super::verdict::Verdict;
use super::{Entry, Http};

pub trait Destination {
    /// The most entries that one write takes.
    fn batch_size(&self) -> usize;

    /// How many of these, from the first, fit in one write. At least one.
    fn count_that_fit(&self, entries: &[Entry]) -> usize;

    /// What must replace the entry on disk before it is sent, if anything, or why it never can be.
    /// `position` is its place in the queue, in microseconds since 1970.
    fn seal(&self, entry: &Entry, position: i64) -> Result<Option<Entry>>;

    /// Takes only entries that `seal` leaves as they are.
    fn send(&self, http: &Http, entries: &[Entry]) -> Verdict;
}
