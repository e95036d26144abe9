//! An entry's file is named `POSITION_QUEUED_RETRY_KEY.json`.
//!
//! Ordering, the cap and expiry read only the name, so they open no file. `retry` changes only
//! the name, so it is one atomic rename.

use std::ffi::OsString;

use chrono::{DateTime, Utc};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryName {
    /// Microseconds since 1970, raised where need be to follow the entry before.
    pub position: i64,
    /// The time is `None` for a file that spinslip did not name.
    pub queued_at: Option<DateTime<Utc>>,
    pub retry_state: RetryState,
    pub key: String,
    pub(super) file_name: OsString,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RetryState {
    New,
    /// `retry` put the entry back, which exempts it from the cap.
    Retried,
    /// `retry` put the entry back from a refused batch, so it is also sent by itself.
    Alone,
}

impl RetryState {
    const ALL: [Self; 3] = [Self::New, Self::Retried, Self::Alone];

    fn word(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Retried => "retried",
            Self::Alone => "alone",
        }
    }
}

impl EntryName {
    pub(super) fn new(
        position: i64,
        now: DateTime<Utc>,
        retry_state: RetryState,
        key: String,
    ) -> Self {
        let name = format!("{position:016}_{}_{}_{key}.json", now.timestamp(), retry_state.word());
        Self { position, queued_at: Some(now), retry_state, key, file_name: name.into() }
    }

    /// Every file name parses, so that a stray file is set aside rather than overlooked.
    pub(super) fn from_name(file_name: OsString) -> Self {
        let name = file_name.to_string_lossy();
        let (position, queued_at, retry_state, key) =
            fields(&name).unwrap_or((0, None, RetryState::Alone, &name));
        Self { position, queued_at, retry_state, key: key.to_owned(), file_name }
    }
}

fn fields(name: &str) -> Option<(i64, Option<DateTime<Utc>>, RetryState, &str)> {
    let mut parts = name.strip_suffix(".json")?.splitn(4, '_');
    let position = parts.next()?.parse().ok()?;
    let queued_at = DateTime::from_timestamp(parts.next()?.parse().ok()?, 0);
    let word = parts.next()?;
    let retry_state = RetryState::ALL.into_iter().find(|retry_state| retry_state.word() == word)?;
    Some((position, queued_at, retry_state, parts.next()?))
}
