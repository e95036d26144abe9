//! A play as it is drafted, checked and stored, whichever way it came. No I/O.

mod check;
mod connection;
mod correction;
mod cover;
mod details;
mod draft;
mod hash;
mod love;
mod old_match;
mod period;
mod play;
mod provenance;
mod song_stat;
mod spelling;
mod text;
mod tombstone;

pub use self::check::{Checked, Fault, Item};
pub use self::connection::{ConnectionState, Direction, RemoteId, Service};
pub use self::correction::{Conditions, Correction, Edits, StoredCorrection};
pub use self::cover::{AlbumName, CoverChoice, CoverImage};
pub use self::details::Details;
pub use self::draft::{Draft, positive_ms};
pub use self::hash::hash;
pub use self::love::{Love, Score};
pub use self::old_match::OldMatch;
pub use self::period::{Period, Span, start_of_day};
pub use self::play::{Play, Track, derived_id};
pub use self::provenance::{Provenance, Sender, StoredPlay};
pub use self::song_stat::SongStat;
pub use self::spelling::Spelling;
pub use self::text::{MAX_TEXT_CHARS, fold, tidy_optional};
pub use self::tombstone::{COLLAPSE_WINDOW, Deletion, Remains, deleted_again};

/// Plays and song stats that are stored together, all or none.
#[derive(Debug, Default)]
pub struct Batch {
    pub plays: Vec<Checked<Play>>,
    pub song_stats: Vec<Checked<SongStat>>,
}
