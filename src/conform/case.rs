//! A case, and the ways in which it can end.

use std::fmt::{self, Display};

use serde::Serialize;

pub struct Case<Subject> {
    /// People rerun a case and track it in CI by this, so it never changes.
    pub id: &'static str,
    pub claim: &'static str,
    /// What a failure would cost a listener.
    pub harm: &'static str,
    pub check: fn(&Subject) -> Checked,
}

/// The cases for one part of the manual.
pub struct Section<Subject: 'static> {
    pub clause: &'static str,
    pub level: Level,
    pub cases: &'static [Case<Subject>],
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Level {
    Must,
    /// Breaking it is only a warning.
    Should,
}

impl Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Must => "MUST",
            Self::Should => "SHOULD",
        })
    }
}

/// A case as it is listed and run.
pub struct Planned<Subject> {
    pub about: About,
    pub check: fn(&Subject) -> Checked,
}

#[derive(Clone, Copy, Serialize)]
pub struct About {
    pub id: &'static str,
    pub level: Level,
    pub claim: &'static str,
    pub harm: &'static str,
    pub clause: &'static str,
}

pub fn plan<Subject>(sections: &[Section<Subject>]) -> Vec<Planned<Subject>> {
    let mut planned = Vec::new();
    for &Section { clause, level, cases } in sections {
        for &Case { id, claim, harm, check } in cases {
            planned.push(Planned { about: About { id, level, claim, harm, clause }, check });
        }
    }
    planned
}

pub type Checked<T = ()> = Result<T, Stop>;

/// Why a case did not pass.
pub enum Stop {
    Broken { sent: String, expected: String, seen: String },
    Skipped(&'static str),
    CouldNotTest(String),
}

impl Stop {
    pub fn broken(sent: impl Display, expected: impl Display, seen: impl Display) -> Self {
        let [sent, expected, seen] = [sent.to_string(), expected.to_string(), seen.to_string()];
        Self::Broken { sent, expected, seen }
    }

    /// In one line, for a stop that came before or after a case rather than in it.
    pub fn into_reason(self) -> String {
        match self {
            Self::Broken { sent, seen, .. } => format!("got {seen} for {sent}"),
            Self::Skipped(why) => why.to_owned(),
            Self::CouldNotTest(why) => why,
        }
    }
}

/// An error of the network or of this machine says nothing about the subject.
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
    if holds { Ok(()) } else { Err(Stop::broken(sent, expected, seen)) }
}

pub fn require_equal<T: PartialEq + Display>(sent: impl Display, expected: T, seen: T) -> Checked {
    require(seen == expected, sent, &expected, &seen)
}
