//! The ListenBrainz and Last.fm APIs, for the players that people already use.
//!
//! These clients do not follow our table. Some resend a refused batch for ever and some drop it
//! whole, so here one bad item never refuses a batch. Some read the body and not the status, so
//! every retryable failure carries `"code":503`.

mod history;
pub mod lastfm;
mod listen;
pub mod listenbrainz;
