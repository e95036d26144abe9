//! Why the store could not do something.

use std::sync::Arc;

use super::connections::MAX_CONNECTIONS;
use super::corrections::MAX_CORRECTIONS;
use super::loves::MAX_LOVES;

pub(super) type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    #[error("there is no {0}")]
    NotFound(String),
    #[error("the account {0} already exists")]
    NameTaken(String),
    /// The token or its account has gone since it was looked up.
    #[error("the token or its account no longer exists")]
    WriterGone,
    #[error("another import into this account is running")]
    ImportRunning,
    #[error("an account can have {MAX_CORRECTIONS} corrections; undo some that it no longer needs")]
    TooManyCorrections,
    #[error(
        "an account can have {MAX_CONNECTIONS} connections; remove one that it no longer needs"
    )]
    TooManyConnections,
    #[error("an account can love or hate {MAX_LOVES} tracks, with 16 MiB of names")]
    TooManyLoves,
    #[error("too many of this account's requests are already waiting")]
    AccountBusy,
    #[error("the lease ran out, and another worker has taken over")]
    LeaseLost,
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
pub(super) fn describe(error: &sqlx::Error) -> String {
    error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned())
}

/// Whether it gave up a lock, after its `lock_timeout` or to end a deadlock.
pub(super) fn lost_a_lock(error: &sqlx::Error) -> bool {
    let code = error.as_database_error().and_then(|error| error.code());
    matches!(code.as_deref(), Some("55P03" | "40P01"))
}
