//! What other services say and mean. No I/O.

mod listenbrainz;

pub use self::listenbrainz::unix_time;
