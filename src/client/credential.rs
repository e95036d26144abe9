//! What `login` saves for a profile.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::destination::{Destination, Pds, Server};
use super::verdict::SendError;
use super::{Http, Limits, SpoolId};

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

    /// Gets a credential to replace one that was refused. Returns `None` if only a person can.
    pub(super) fn renew(&self, http: &Http) -> Option<Result<Self, SendError>> {
        match self {
            Self::Server(_) => None,
            Self::Pds(pds) => Some(pds.renew(http).map(Self::Pds)),
        }
    }

    pub(super) fn default_limits(&self) -> Limits {
        match self {
            Self::Server(_) => Limits::FOR_SERVER,
            Self::Pds(_) => Limits::FOR_PDS,
        }
    }

    /// The id depends on the account alone, so a spool survives a new token or a move of PDS.
    pub(super) fn spool_id(&self) -> SpoolId {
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
