//! Where entries go. The spool and the drainer know a destination only by what is in this file.

mod pds;
mod server;

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use pds::Pds;
pub use server::{Server, ServerUrl, count_that_fit};

use super::verdict::{SendError, Verdict};
use super::{Entry, Http, Limits, SpoolId};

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

    /// A credential to replace one that was refused. `None` if only a person can get one.
    fn renew(&self, http: &Http) -> Option<Result<Credential, SendError>>;
}

/// An account at a destination, and the secret that opens it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Credential {
    Server(Server),
    Pds(Pds),
}

impl Credential {
    pub(super) fn destination(&self) -> &dyn Destination {
        match self {
            Self::Server(server) => server,
            Self::Pds(pds) => pds,
        }
    }

    pub(super) fn default_limits(&self) -> Limits {
        match self {
            Self::Server(_) => Limits::FOR_SERVER,
            Self::Pds(_) => Limits::FOR_PDS,
        }
    }

    /// The same for every secret of one account, and wherever a DID is hosted.
    pub(super) fn spool(&self) -> SpoolId {
        SpoolId::of_account(&match self {
            Self::Server(server) => format!("server {} {}", server.url, server.account),
            Self::Pds(pds) => format!("pds {}", pds.did()),
        })
    }
}

impl fmt::Display for Credential {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Server(server) => write!(formatter, "{} at {}", server.account, server.url),
            Self::Pds(pds) => write!(formatter, "{} at {}", pds.handle, pds.url),
        }
    }
}
