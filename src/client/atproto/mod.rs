//! The AT Protocol's names and records, and finding the PDS behind a handle.

mod data_model;
mod names;
mod record;
mod resolve;
mod tid;

pub use names::{Did, Handle, Nsid};
pub use record::{Content, RepoRecord};
pub use resolve::{Directories, Located};
pub use tid::Tid;
