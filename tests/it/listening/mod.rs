//! Plays stay as they came, and people see listens: named, joined, corrected and counted.

mod correction_commands;
mod correction_undo;
mod corrections;
mod counts;
mod deleting;
mod model;
mod names;
mod periods;
mod play;
mod property;
mod reading;
mod repeats;
mod script;
pub mod support;
mod two_senders;
