//! The ListenBrainz, Last.fm and Audioscrobbler APIs, for the players that people already use.
//!
//! These clients do not follow the native API's rules on which statuses to retry. Some read only
//! the body, so every retryable failure carries `"code":503`.

pub mod audioscrobbler;
mod history;
pub mod lastfm;
pub mod listenbrainz;
mod loves;
mod parameters;
pub mod sender;
