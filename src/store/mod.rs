//! Every SQL statement, a file per subject.

mod accounts;
mod batches;
mod collapse;
mod installation;
mod page;
mod plays;
mod pool;
mod rejected;
mod setup;
mod song_stats;
mod token_secret;
mod tokens;

pub use accounts::{Account, AccountChanges, AccountId, AccountList, AccountName, TimeZone};
pub use batches::{Origin, Writer};
pub use page::{Cursor, Page};
pub use pool::Store;
pub use rejected::{RejectedBatch, RejectedList};
pub use token_secret::{TokenHash, TokenSecret};
pub use tokens::{Bearer, Grace, Label, NewToken, TokenList};

use crate::wire::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("there is no {0}")]
    NotFound(String),
    #[error("the account {0} already exists")]
    NameTaken(AccountName),
    /// The token or its account has gone since it was looked up.
    #[error("the token or its account no longer exists")]
    NotAdmitted,
    #[error("nothing can be replayed: {0}")]
    Unsalvageable(Refusal),
    #[error("the database did not answer in time")]
    TimedOut,
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::PoolTimedOut => Self::TimedOut,
            error => Self::Database(error),
        }
    }
}

type Result<T, E = StoreError> = std::result::Result<T, E>;
