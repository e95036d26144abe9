//! The conformance tester. Server cases spell out their own requests, so that a bug in `wire`
//! cannot approve itself.

mod case;
pub mod client;
mod listener;
mod report;
mod samples;
pub mod server;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use case::{About, Planned};
pub use report::{Report, Verdict};

/// No lock here guards anything that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
