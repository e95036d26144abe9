//! The client: plays go from a source into a spool on disk, and from there to a destination.
//!
//! A play that was reported as queued is always in the spool, at the destination, or set aside
//! with a notice. Everything here blocks; there is no runtime until a request is made.

pub mod atproto;
mod bookmark;
mod destination;
mod detect;
mod disk;
mod door;
pub mod drainer;
mod home;
mod http;
mod limits;
pub mod log;
mod notices;
mod pass;
mod profile;
mod settings;
pub mod sign_in;
pub mod source;
mod spool;
pub mod stats;
mod stored;
mod table;

pub use bookmark::{Found, catch_up};
pub use destination::{Credential, Pds, Server, ServerUrl};
pub use door::{Admitted, Door};
pub use home::Home;
pub use http::{Http, Secret};
pub use limits::Limits;
pub use pass::{Courier, Pass};
pub use profile::{Profile, ProfileName};
pub use settings::Settings;
pub use spool::{Entry, Shelf, Spool, SpoolId};
pub use table::Cause;
