//! The native API, at `/v1/`.

pub mod ingest;
pub mod listening;
pub mod reads;
pub mod shortcut;
