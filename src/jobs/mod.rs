//! Background work.

pub mod covers;
