//! An entry is complete before its first attempt, so that every retry sends the same content.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::atproto::RepoRecord;
use crate::model::{Checked, Play};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Play(Box<Checked<Play>>),
    Record(RepoRecord),
}

impl Entry {
    /// Returns the key by which the destination recognises a resend.
    pub fn key(&self) -> String {
        match self {
            Self::Play(play) => play.id.to_string(),
            Self::Record(record) => record.key.to_string(),
        }
    }

    pub(super) fn play(&self) -> Option<&Checked<Play>> {
        match self {
            Self::Play(play) => Some(play),
            Self::Record(record) => record.play(),
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Play(play) => write!(formatter, "{} - {}", play.track.artist, play.track.title),
            Self::Record(record) => record.fmt(formatter),
        }
    }
}
