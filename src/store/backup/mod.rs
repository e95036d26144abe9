//! Reading the whole database out as it is at one moment, and loading that into an empty one.

mod restore;
mod snapshot;
mod status;
mod tables;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::status::{BackupFailure, BackupStatus};
use super::StoreError;
use super::setup::OpenError;
use crate::words::Count;

/// What a backup holds. It is stored in the file, so a field may be added but never changed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Contents {
    /// The last migration that the database had.
    pub schema_version: i64,
    /// Those that were deleted are not counted.
    pub plays: i64,
    /// The keys that the connections' credentials are encrypted with, the last used first.
    pub key_ids: Vec<i64>,
    /// Each table comes after those that it refers to.
    pub tables: Vec<Table>,
    pub sequences: BTreeMap<String, i64>,
}

#[derive(Clone, Serialize, Deserialize, sqlx::FromRow)]
pub struct Table {
    pub name: String,
    pub columns: Vec<String>,
    #[sqlx(default)]
    pub rows: i64,
}

impl Contents {
    pub fn accounts(&self) -> i64 {
        self.tables.iter().find(|table| table.name == "accounts").map_or(0, |table| table.rows)
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (plays, accounts) = (Count(self.plays), Count(self.accounts()));
        write!(formatter, "{} of {}", plays.of("play"), accounts.of("account"))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("spinslip has never used this database")]
    Unused,
    #[error("the database already holds data, such as {}", .0.replace('_', " "))]
    HoldsData(String),
    #[error(transparent)]
    File(#[from] std::io::Error),
    #[error(transparent)]
    Schema(#[from] OpenError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<sqlx::Error> for BackupError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}
