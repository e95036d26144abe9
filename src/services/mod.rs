//! What other services' requests, replies and exports mean. No I/O. The server's routes, the
//! importers and the client all read and write them here, so that they cannot drift apart.

pub mod apple_music;
pub mod audioscrobbler;
pub mod lastfm;
pub mod listenbrainz;
pub mod musicbrainz;
mod scrobble;
pub mod shortcut;
pub mod teal;

pub use self::scrobble::{MAX_SCROBBLES, Scrobble, track_number, unix_time};
