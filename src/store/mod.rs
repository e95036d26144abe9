//! Every SQL statement, a file per subject.

mod account_mutex;
mod accounts;
mod batches;
mod changes;
mod collapse;
mod covers;
mod group_commit;
mod history;
mod imports;
mod installation;
mod now_playing;
mod page;
mod plays;
mod pool;
mod rejected;
mod scan;
mod search;
mod sessions;
mod setup;
mod song_stats;
mod token_secret;
mod tokens;
mod top;
mod totals;

pub use accounts::{Account, AccountChanges, AccountId, AccountList, AccountName, TimeZone};
pub use batches::{Origin, Provenance, Writer};
pub use changes::STALE_AFTER;
pub use covers::{CoverKey, StoredCover};
pub use group_commit::GroupCommit;
pub use history::{Slice, Span};
pub use imports::{ImportSummary, Undone};
pub use page::{Cursor, Page};
pub use pool::Store;
pub use rejected::{RejectedBatch, RejectedList, RejectedSummary};
pub use scan::Deletion;
pub use search::Search;
pub use sessions::OwnerCredential;
pub use token_secret::{TokenHash, TokenSecret};
pub use tokens::{Bearer, Grace, Label, NewToken, Token, TokenList, TokenRequest};
pub use top::{Period, Ranked, TopKind};

use std::sync::Arc;

use crate::wire::Refusal;

#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    #[error("there is no {0}")]
    NotFound(String),
    #[error("the account {0} already exists")]
    NameTaken(AccountName),
    /// The token or its account has gone since it was looked up.
    #[error("the token or its account no longer exists")]
    WriterGone,
    #[error("nothing can be replayed: {0}")]
    Unsalvageable(Arc<Refusal>),
    #[error("another import into this account is running")]
    ImportRunning,
    #[error("the database did not answer in time")]
    TimedOut,
    #[error("the database failed: {}", describe(.0))]
    Database(Arc<sqlx::Error>),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::PoolTimedOut => Self::TimedOut,
            error => Self::Database(error.into()),
        }
    }
}

/// The error without the line of PostgreSQL's source that raised it.
fn describe(error: &sqlx::Error) -> String {
    error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned())
}

type Result<T, E = StoreError> = std::result::Result<T, E>;
