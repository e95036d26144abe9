//! The ListenBrainz and Last.fm APIs, for the players that people already use.
//!
//! These clients do not follow the native API's rules on which statuses to retry. Some read only
//! the body, so every retryable failure carries `"code":503`.

mod history;
pub mod lastfm;
pub mod listenbrainz;
pub mod sender;
