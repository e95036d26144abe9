//! What a client must do.

mod kept;
mod rows;
mod tray;

pub use self::rows::TIMEOUT_ID;
use super::driver::Driver;
use crate::conform::case::{Level, Section};

pub const SECTIONS: &[Section<Driver>] = &[
    Section { clause: "docs/conformance.md#the-table", level: Level::Must, cases: rows::CASES },
    Section { clause: "docs/conformance.md#the-tray", level: Level::Must, cases: tray::CASES },
    Section { clause: "docs/conformance.md#the-tray", level: Level::Should, cases: tray::EXTRAS },
];
