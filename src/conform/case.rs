//! A case, and the ways in which it can end.

use std::fmt::Display;

use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct About {
    pub id: &'static str,
    /// `MUST`, or `SHOULD` for a case that can only warn.
    pub level: &'static str,
    pub claim: &'static str,
    /// What a failure would cost a listener.
    pub harm: &'static str,
    pub clause: &'static str,
}

/// A pass carries a note on what was observed, which may be empty.
pub type Checked<T = String> = Result<T, Stop>;

pub struct Case<Subject> {
    pub about: About,
    pub check: fn(&Subject) -> Checked,
}

impl<Subject> Case<Subject> {
    pub const fn must(
        id: &'static str,
        clause: &'static str,
        claim: &'static str,
        harm: &'static str,
        check: fn(&Subject) -> Checked,
    ) -> Self {
        Self { about: About { id, level: "MUST", claim, harm, clause }, check }
    }

    pub const fn only_warning(mut self) -> Self {
        self.about.level = "SHOULD";
        self
    }
}

pub enum Stop {
    Broken { sent: String, expected: String, seen: String },
    Skipped(&'static str),
    CouldNotTest(String),
}

impl Stop {
    pub fn broken(sent: impl Display, expected: impl Display, seen: impl Display) -> Self {
        Self::Broken {
            sent: sent.to_string(),
            expected: expected.to_string(),
            seen: seen.to_string(),
        }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::CouldNotTest(format!("{:#}", error.into()))
    }
}

pub fn require(
    holds: bool,
    sent: impl Display,
    expected: impl Display,
    seen: impl Display,
) -> Checked {
    if holds { Ok(String::new()) } else { Err(Stop::broken(sent, expected, seen)) }
}
