//! What a listener thinks of a track.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::check::{Checked, Fault};
use super::play::{Play, Track};
use super::spelling::Spelling;
use super::text::fold;

/// Ids derive from it, so it must never change.
const NAMESPACE: Uuid = Uuid::from_u128(0x8d1e_47b3_0c6a_4f92_b5d8_3e71_a9c4_2f60);

/// The numbers are ListenBrainz's, and are stored.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "i16", into = "i16")]
pub enum Score {
    Hated = -1,
    Cleared = 0,
    Loved = 1,
}

impl TryFrom<i16> for Score {
    type Error = &'static str;

    fn try_from(number: i16) -> Result<Self, Self::Error> {
        let scores = [Self::Hated, Self::Cleared, Self::Loved];
        scores.into_iter().find(|it| *it as i16 == number).ok_or("score must be 1, 0 or -1")
    }
}

impl From<Score> for i16 {
    fn from(score: Score) -> Self {
        score as i16
    }
}

/// A love, a hate, or one of those taken back. It has names, a recording's id, or both.
#[derive(Debug, Clone, Serialize)]
pub struct Love {
    pub id: Uuid,
    pub score: Score,
    pub changed_at: DateTime<Utc>,
    #[serde(flatten)]
    pub spelling: Option<Spelling>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording_mbid: Option<Uuid>,
}

impl Love {
    /// The names must be such as a play could have.
    pub fn of_track(track: Track, score: Score) -> Result<Self, Fault> {
        let (track, changed_at) = (track.without_bad_options(), Utc::now());
        let Checked(Play { track, .. }) =
            Checked::new(Play { id: Uuid::nil(), track, seen_at: changed_at })?;
        Ok(Self {
            id: Self::id_for(&track),
            score,
            changed_at,
            // Some taggers write zeros for an unknown id.
            recording_mbid: track.details.recording_mbid.filter(|mbid| !mbid.is_nil()),
            spelling: Some(track.into()),
        })
    }

    pub fn of_recording(mbid: Uuid, score: Score) -> Self {
        let id = Uuid::new_v5(&NAMESPACE, mbid.as_bytes());
        Self { id, score, changed_at: Utc::now(), spelling: None, recording_mbid: Some(mbid) }
    }

    /// The id that a love of this track has, or would have.
    pub fn id_for(track: &Track) -> Uuid {
        let names = format!("{}\0{}", fold(&track.artist), fold(&track.title));
        Uuid::new_v5(&NAMESPACE, names.as_bytes())
    }

    /// Its names are empty if they are not known.
    pub fn track(&self) -> Track {
        let mut track = Track::default().spelt(self.spelling.clone().unwrap_or_default());
        track.details.recording_mbid = self.recording_mbid;
        track
    }
}
