//! Who delivered a play, by which way in, and when.

use chrono::{DateTime, Utc};

use super::play::Play;

/// A token through all its rotations. The source of an import is a sender too, whose id and label
/// are both the source's name.
#[derive(Debug)]
pub struct Sender {
    pub id: String,
    pub label: String,
}

/// What is stored with a play beyond what it says.
#[derive(Debug, Clone, Default)]
pub struct Provenance {
    /// The way in, such as `ingest`, `lastfm` or `spotify_extended`.
    pub source: String,
    /// A sender's id. Plays from before senders were recorded have none, and no `received_at`.
    pub sender: Option<String>,
    /// The ids of the senders that delivered the same play later.
    pub other_senders: Vec<String>,
    pub received_at: Option<DateTime<Utc>>,
    pub played_ms: Option<i32>,
}

impl Provenance {
    pub fn first_sender(&self) -> &str {
        self.sender.as_deref().unwrap_or(&self.source)
    }
}

pub struct StoredPlay<P = Play> {
    pub play: P,
    pub provenance: Provenance,
}
