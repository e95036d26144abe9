//! The client: plays go from a source into a spool on disk, and from there to a destination.
//!
//! A play that was reported as queued is always in the spool, at the destination, or set aside
//! with a notice. Everything here blocks; there is no runtime until a request is made.

pub mod apple_music;
pub mod atproto;
pub mod backoff;
mod bookmark;
mod credential;
mod destination;
mod detect;
mod disk;
pub mod drainer;
mod enqueue;
mod entry;
mod flush;
mod flush_report;
mod http;
mod limits;
pub mod log;
mod notices;
pub mod player;
mod profile;
mod server_url;
mod settings;
pub mod sign_in;
mod spool;
mod spool_id;
mod state_dir;
pub mod stats;
mod stored;
pub mod verdict;

pub use bookmark::{Found, sync_list};
pub use credential::Credential;
pub use destination::{Destination, Pds, Server};
pub use detect::NewPlays;
pub use enqueue::{Enqueuer, Validated};
pub use entry::Entry;
pub use flush::Flusher;
pub use flush_report::FlushReport;
pub use http::{Http, Reply, Secret, excerpt, is_loopback};
pub use limits::Limits;
pub use profile::{Profile, ProfileName};
pub use server_url::ServerUrl;
pub use settings::Settings;
pub use spool::{EntryState, Spool};
pub use spool_id::SpoolId;
pub use state_dir::StateDir;
pub use verdict::{Cause, SendError};
