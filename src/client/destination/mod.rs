//! Where entries go. The spool and the drainer know a destination only by what is in this file.

mod server;

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use server::{Server, ServerUrl, fitting};

use super::table::Verdict;
use super::{Entry, Http, SpoolId};
use crate::wire::{Checked, Play};

pub trait Destination {
    /// The most entries that one write takes.
    fn batch_size(&self) -> usize;

    /// How many of these, from the first, fit in one write. At least one.
    fn fitting(&self, entries: &[Entry]) -> usize;

    fn send(&self, http: &Http, entries: &[Entry]) -> Verdict;

    /// What the account holds, newest first.
    fn list(&self, http: &Http, most: usize) -> Result<Vec<Checked<Play>>>;
}

/// An account at a destination, and the secret that opens it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Credential {
    Server(Server),
}

impl Credential {
    pub fn destination(&self) -> &dyn Destination {
        let Self::Server(server) = self;
        server
    }

    /// The same for every secret of one account.
    pub(super) fn spool(&self) -> SpoolId {
        let Self::Server(server) = self;
        SpoolId::of_account(&format!("server {} {}", server.url, server.account))
    }
}

impl fmt::Display for Credential {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Server(server) = self;
        write!(formatter, "{} at {}", server.account, server.url)
    }
}
