//! Plays that an earlier import may have read with another time or title, and so stored under another id.
//!
//! A reader whose result changes must go on noting what it used to give, or importing a file again
//! would double its plays.

use chrono::{DateTime, SubsecRound, Utc};
use uuid::Uuid;

use crate::model::{Track, derived_id};

/// The time and id that one way of reading a row gives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reading {
    pub seen_at: DateTime<Utc>,
    pub id: Uuid,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangedReading {
    pub current: Reading,
    pub former: Reading,
    /// One of the two takes the row as it is written, and the other adjusts its time or title.
    pub is_current_adjusted: bool,
}

impl Reading {
    pub fn of(started_at: DateTime<Utc>, track: &Track) -> Self {
        Self { seen_at: started_at.trunc_subsecs(0), id: derived_id(started_at, track) }
    }
}
