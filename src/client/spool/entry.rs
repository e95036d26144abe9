//! What an entry's file holds. It is complete when queued, so every attempt sends the same.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::wire::{Checked, Play};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Play(Checked<Play>),
}

impl Entry {
    /// What the destination will know the entry by.
    pub fn key(&self) -> String {
        let Self::Play(play) = self;
        play.id.to_string()
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Play(play) = self;
        write!(formatter, "{} - {}", play.track.artist, play.track.title)
    }
}
