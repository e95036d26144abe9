//! The conformance tester. Server cases spell out their own requests, so that a bug in `wire`
//! cannot approve itself.

mod case;
pub mod client;
mod listener;
mod poll;
mod report;
mod samples;
pub mod server;

pub use case::{CaseInfo, PlannedCase};
pub use report::{Conclusion, Report};
