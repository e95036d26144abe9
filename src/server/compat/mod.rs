//! The ListenBrainz and Last.fm APIs, for the players that people already use.
//!
//! These clients do not follow our table. Some read the body and not the status, so every
//! retryable failure carries `"code":503`.

mod history;
pub mod lastfm;
pub mod listenbrainz;
mod sender;
