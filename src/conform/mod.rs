//! The conformance tester. It spells out its own requests, so a bug in `wire` cannot approve itself.

mod case;
pub mod client;
mod listener;
pub mod report;
mod samples;
pub mod server;

pub use case::{About, Case};
