//! A case, and the ways in which it can end.

use std::fmt::{self, Display};

use serde::Serialize;

pub struct Case<Subject> {
    /// People rerun a case and track it in CI by this, so it never changes.
    pub id: &'static str,
    pub claim: &'static str,
    /// What a failure would cost a listener.
    pub harm: &'static str,
    pub check: fn(&Subject) -> CaseResult,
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
    /// A failure at this level is reported as a warning.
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
pub struct PlannedCase<Subject> {
    pub info: CaseInfo,
    pub check: fn(&Subject) -> CaseResult,
}

#[derive(Clone, Copy, Serialize)]
pub struct CaseInfo {
    pub id: &'static str,
    pub level: Level,
    pub claim: &'static str,
    pub harm: &'static str,
    pub clause: &'static str,
}

pub fn plan<Subject>(sections: &[Section<Subject>]) -> Vec<PlannedCase<Subject>> {
    let mut planned = Vec::new();
    for &Section { clause, level, cases } in sections {
        for &Case { id, claim, harm, check } in cases {
            planned.push(PlannedCase { info: CaseInfo { id, level, claim, harm, clause }, check });
        }
    }
    planned
}

pub type CaseResult<T = ()> = Result<T, CaseError>;

/// Why a case did not pass.
pub enum CaseError {
    Failed {
        sent: String,
        expected: String,
        seen: String,
    },
    Skipped(&'static str),
    /// The case would only repeat the finding of the case with this id.
    Blocked(&'static str),
    CouldNotTest(String),
}

impl CaseError {
    pub fn failed(sent: impl Display, expected: impl Display, seen: impl Display) -> Self {
        let [sent, expected, seen] = [sent.to_string(), expected.to_string(), seen.to_string()];
        Self::Failed { sent, expected, seen }
    }

    /// Describes the error in one line.
    pub fn into_reason(self) -> String {
        match self {
            Self::Failed { sent, seen, .. } => format!("got {seen} for {sent}"),
            Self::Skipped(why) => why.to_owned(),
            Self::Blocked(id) => format!("depends on {id}, which did not pass"),
            Self::CouldNotTest(why) => why,
        }
    }
}

/// An error of the network or of this machine says nothing about the subject.
impl<E: Into<anyhow::Error>> From<E> for CaseError {
    fn from(error: E) -> Self {
        Self::CouldNotTest(format!("{:#}", error.into()))
    }
}

pub fn require(
    holds: bool,
    sent: impl Display,
    expected: impl Display,
    seen: impl Display,
) -> CaseResult {
    if holds { Ok(()) } else { Err(CaseError::failed(sent, expected, seen)) }
}

pub fn require_equal<T: PartialEq + Display>(
    sent: impl Display,
    expected: T,
    seen: T,
) -> CaseResult {
    require(seen == expected, sent, &expected, &seen)
}
