//! The account of a file's rows: how many were read, and why some are no plays.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::advice::first_few;

const EXAMPLES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Reason {
    BadTime,
    NoTime,
    NoName,
    ArtistUnknown,
    NotUtf8,
    Malformed,
    NowPlaying,
    NotMusic,
    Private,
    NeverPlayed,
    TooShort,
    MarkedSkipped,
    OtherEvent,
    Continuation,
    Duplicate,
}

impl Reason {
    /// Its name, and what that means.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::BadTime => (
                "bad_time",
                "real listens, but the time is unreadable, before October 2002 or in the future",
            ),
            Self::NoTime => ("no_time", "no time of day"),
            Self::NoName => ("no_name", "no usable artist or title"),
            Self::ArtistUnknown => {
                ("artist_unknown", "real listens, but the file does not give the artist")
            }
            Self::NotUtf8 => {
                ("not_utf8", "not UTF-8; save the file as \"CSV UTF-8\" and import it again")
            }
            Self::Malformed => ("malformed", "not a row of this format"),
            Self::NowPlaying => ("now_playing", "still playing when it was exported"),
            Self::NotMusic => ("not_music", "a podcast, video or advert"),
            Self::Private => ("private", "played in a private session"),
            Self::NeverPlayed => ("never_played", "a track with no play count"),
            Self::TooShort => ("too_short", "played for under 30 seconds"),
            Self::MarkedSkipped => ("marked_skipped", "the player marked it as skipped"),
            Self::OtherEvent => ("other_event", "a like, or another event that is no play"),
            Self::Continuation => ("continuation", "the rest of a play that was paused"),
            Self::Duplicate => ("duplicate", "the same play as an earlier row"),
        }
    }
}

impl From<Reason> for &'static str {
    fn from(reason: Reason) -> Self {
        reason.words().0
    }
}

#[derive(Debug, Serialize)]
pub struct Place {
    /// Within a zip.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    line: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(formatter, "{file} line {}", self.line),
            None => write!(formatter, "line {}", self.line),
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct RowCounts {
    /// Data rows, without headers, comments and blank ones.
    pub read: u64,
    pub skipped: u64,
    pub skipped_why: BTreeMap<Reason, u64>,
    pub skipped_examples: BTreeMap<Reason, Vec<Place>>,
    pub warnings: BTreeSet<String>,
    /// What could not be read of the file, and why.
    #[serde(skip)]
    pub(super) unread: Vec<String>,
    #[serde(skip)]
    pub(super) member: Option<String>,
}

impl RowCounts {
    /// Why some of the file could not be read.
    pub fn damage(&self) -> Option<String> {
        (!self.unread.is_empty()).then(|| first_few(&self.unread, "; "))
    }

    /// Why rows were skipped for this reason, and where some of them are.
    pub fn explain(&self, reason: Reason) -> String {
        let examples: Vec<_> =
            self.skipped_examples[&reason].iter().map(ToString::to_string).collect();
        format!("{} ({})", reason.words().1, examples.join(", "))
    }

    pub(super) fn skip(&mut self, reason: Reason, line: u64) {
        self.skipped += 1;
        *self.skipped_why.entry(reason).or_default() += 1;
        let examples = self.skipped_examples.entry(reason).or_default();
        if examples.len() < EXAMPLES {
            examples.push(Place { file: self.member.clone(), line });
        }
    }

    pub(super) fn warn(&mut self, warning: &str) {
        if !self.warnings.contains(warning) {
            self.warnings.insert(warning.to_owned());
        }
    }
}
