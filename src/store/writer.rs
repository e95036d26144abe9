//! On whose authority something is written.

use uuid::Uuid;

use super::AccountId;
use crate::model::RemoteId;

/// The write itself checks that the token, or else the account, still exists.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Writer {
    pub account: AccountId,
    pub(super) token: Option<Uuid>,
    /// The service that the plays come from, if that is known.
    pub origin: Option<RemoteId>,
}

impl Writer {
    /// The server's owner, who needs no ingest token.
    pub fn owner(account: AccountId) -> Self {
        Self { account, token: None, origin: None }
    }
}
