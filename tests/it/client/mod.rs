//! The client's commands, against the real server and a proxy that misbehaves on cue.

mod apple_music;
mod drainer;
#[cfg(debug_assertions)] // A release build has no way to inject a fault.
mod faults;
mod format;
mod hooks;
mod logout;
mod pds;
mod post;
mod sign_in;
mod spool;
mod stats;
mod support;
mod sync;
mod trouble;
mod verdicts;
