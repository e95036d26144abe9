//! A play, and the rules that it must meet. No I/O.

mod check;
mod play;
mod song_stat;
mod text;

pub use self::check::{Checked, Fault, Item};
pub use self::play::{Play, Track, derived_id};
pub use self::song_stat::SongStat;
pub use self::text::{fold, tidy_optional};

/// The longest text, in Unicode scalar values.
pub const MAX_TEXT_CHARS: u64 = 4096;
