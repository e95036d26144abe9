//! The results of a run. The JSON report is these types, serialised.

mod junit;
mod text;

use serde::Serialize;

use super::case::{CaseError, CaseInfo, CaseResult, Level};

const MAX_EXCERPT_CHARS: usize = 400;

#[derive(Clone, Copy, Serialize)]
#[serde(into = "&str")]
pub enum Conclusion {
    Conforms,
    DoesNotConform,
    CouldNotTest,
}

impl From<Conclusion> for &'static str {
    fn from(verdict: Conclusion) -> Self {
        match verdict {
            Conclusion::Conforms => "conforms",
            Conclusion::DoesNotConform => "does not conform",
            Conclusion::CouldNotTest => "could not test",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Pass,
    Fail,
    Warning,
    Skipped,
    CouldNotTest,
}

#[derive(Serialize)]
struct Finding {
    #[serde(flatten)]
    info: CaseInfo,
    outcome: Outcome,
    /// What a pass observed, or why there was no judgement.
    note: String,
    failure: Option<Failure>,
}

#[derive(Serialize)]
struct Failure {
    sent: String,
    expected: String,
    seen: String,
    rerun: String,
}

#[derive(Serialize)]
pub struct Report {
    tester: &'static str,
    target: String,
    pub verdict: Conclusion,
    cases: Vec<Finding>,
    notes: Vec<String>,
    #[serde(skip)]
    command: String,
    #[serde(skip)]
    secrets: Vec<String>,
}

impl Report {
    /// `command` runs the tester again, once `--case` is added.
    pub(super) fn new(target: String, command: String) -> Self {
        Self {
            tester: concat!("spinslip ", env!("CARGO_PKG_VERSION")),
            target,
            verdict: Conclusion::CouldNotTest,
            cases: Vec::new(),
            notes: Vec::new(),
            command,
            secrets: Vec::new(),
        }
    }

    /// Masks these secrets in everything that is recorded from now on.
    pub(super) fn hide(&mut self, secrets: impl IntoIterator<Item = String>) {
        self.secrets.extend(secrets.into_iter().filter(|secret| !secret.is_empty()));
    }

    pub(super) fn record(&mut self, info: CaseInfo, result: CaseResult, observed: &str) {
        let (outcome, note, failure) = match result {
            Ok(()) => (Outcome::Pass, self.excerpt(observed), None),
            Err(skip @ (CaseError::Skipped(_) | CaseError::Blocked(_))) => {
                (Outcome::Skipped, skip.into_reason(), None)
            }
            Err(CaseError::CouldNotTest(why)) => (Outcome::CouldNotTest, self.excerpt(&why), None),
            Err(CaseError::Failed { sent, expected, seen }) => {
                let [sent, expected, seen] = [sent, expected, seen].map(|text| self.excerpt(&text));
                let rerun = format!("{} --case {}", self.command, info.id);
                let outcome = match info.level {
                    Level::Must => Outcome::Fail,
                    Level::Should => Outcome::Warning,
                };
                (outcome, String::new(), Some(Failure { sent, expected, seen, rerun }))
            }
        };
        self.cases.push(Finding { info, outcome, note, failure });
        self.verdict = self.conclude();
    }

    pub(super) fn note(&mut self, note: &str) {
        self.notes.push(self.excerpt(note));
    }

    fn count(&self, outcome: Outcome) -> usize {
        self.cases.iter().filter(|case| case.outcome == outcome).count()
    }

    fn conclude(&self) -> Conclusion {
        let all_skipped = self.count(Outcome::Skipped) == self.cases.len();
        if self.count(Outcome::Fail) > 0 {
            Conclusion::DoesNotConform
        } else if self.count(Outcome::CouldNotTest) > 0 || all_skipped {
            Conclusion::CouldNotTest
        } else {
            Conclusion::Conforms
        }
    }

    /// Shortens untrusted text to one line and escapes terminal control characters. Masking comes
    /// first, because truncation could leave half a secret.
    fn excerpt(&self, text: &str) -> String {
        let mask = |text: String, secret: &String| text.replace(secret, "(hidden)");
        let masked = self.secrets.iter().fold(text.to_owned(), mask);
        let escape = |letter: char| match letter {
            '"' | '\'' | '\\' => letter.to_string(),
            _ => letter.escape_debug().to_string(),
        };
        let mut letters = masked.trim().chars();
        let short: String = letters.by_ref().take(MAX_EXCERPT_CHARS).map(escape).collect();
        if letters.next().is_some() { short + "…" } else { short }
    }
}
