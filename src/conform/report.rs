//! What was found, as text, JSON or JUnit.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

use super::About;
use super::case::{Checked, Stop};

const MAX_EXCERPT_CHARS: usize = 400;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Pass,
    Fail,
    Warning,
    Skipped,
    CouldNotTest,
}

const LABELS: [(Outcome, &str, &str); 5] = [
    (Outcome::Pass, "PASS", "passed"),
    (Outcome::Fail, "FAIL", "failed"),
    (Outcome::Warning, "WARN", "warned"),
    (Outcome::Skipped, "SKIP", "skipped"),
    (Outcome::CouldNotTest, "????", "not tested"),
];

#[derive(Serialize)]
struct Finding {
    #[serde(flatten)]
    about: About,
    outcome: Outcome,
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
    verdict: &'static str,
    cases: Vec<Finding>,
    notes: Vec<String>,
    #[serde(skip)]
    command: String,
}

impl Report {
    /// `command` runs the tester again, once `--case` is added.
    pub fn new(target: String, command: String) -> Self {
        let tester = concat!("spinslip ", env!("CARGO_PKG_VERSION"));
        Self { tester, target, verdict: "could not test", cases: vec![], notes: vec![], command }
    }

    pub fn record(&mut self, about: About, checked: Checked, secrets: &[String]) {
        let clean = |text: &str| excerpt(text, secrets);
        let (outcome, note, failure) = match checked {
            Ok(note) => (Outcome::Pass, clean(&note), None),
            Err(Stop::Skipped(why)) => (Outcome::Skipped, why.to_owned(), None),
            Err(Stop::CouldNotTest(why)) => (Outcome::CouldNotTest, clean(&why), None),
            Err(Stop::Broken { sent, expected, seen }) => {
                let [sent, expected, seen] = [sent, expected, seen].map(|text| clean(&text));
                let rerun = format!("{} --case {}", self.command, about.id);
                let outcome = if about.level == "MUST" { Outcome::Fail } else { Outcome::Warning };
                (outcome, String::new(), Some(Failure { sent, expected, seen, rerun }))
            }
        };
        self.cases.push(Finding { about, outcome, note, failure });
        self.verdict =
            ["conforms", "does not conform", "could not test"][usize::from(self.exit_code())];
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    fn count(&self, outcome: Outcome) -> usize {
        self.cases.iter().filter(|case| case.outcome == outcome).count()
    }

    pub fn exit_code(&self) -> u8 {
        let judged = self.count(Outcome::Pass) + self.count(Outcome::Warning);
        if self.count(Outcome::Fail) > 0 {
            1
        } else if self.count(Outcome::CouldNotTest) > 0 || judged == 0 {
            2
        } else {
            0
        }
    }

    pub fn text(&self) -> String {
        let mut lines = vec![format!("{} testing {}\n", self.tester, self.target)];
        for Finding { about, outcome, note, .. } in &self.cases {
            lines.push(format!("{} {:<24} {}", LABELS[*outcome as usize].1, about.id, about.claim));
            lines.extend((!note.is_empty()).then(|| format!("{:30}{note}", "")));
        }
        for case in &self.cases {
            let About { id, level, claim, .. } = case.about;
            lines.extend(case.explanation().map(|why| format!("\n{id} ({level}) {claim}\n{why}")));
        }
        lines.push(String::new());
        lines.extend(self.notes.iter().cloned());
        let totals = LABELS.map(|(outcome, _, word)| format!("{} {word}", self.count(outcome)));
        lines.push(format!("{}: {}", self.verdict, totals.join(", ")));
        lines.join("\n")
    }

    pub fn junit(&self) -> anyhow::Result<String> {
        let mut suite = TestSuite::new(self.target.as_str());
        for case in &self.cases {
            let mut status = match case.outcome {
                Outcome::Pass | Outcome::Warning => TestCaseStatus::success(),
                Outcome::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
                Outcome::CouldNotTest => TestCaseStatus::non_success(NonSuccessKind::Error),
                Outcome::Skipped => TestCaseStatus::skipped(),
            };
            let details = case.explanation().unwrap_or_else(|| case.note.clone());
            status.set_message(case.about.claim).set_description(details.as_str());
            let mut entry = TestCase::new(case.about.id, status);
            entry.set_system_out(details);
            suite.add_test_case(entry);
        }
        let mut report = quick_junit::Report::new(self.tester);
        report.add_test_suite(suite);
        Ok(report.to_string()?)
    }
}

impl Finding {
    fn explanation(&self) -> Option<String> {
        let Failure { sent, expected, seen, rerun } = self.failure.as_ref()?;
        let About { harm, clause, .. } = self.about;
        Some(format!(
            "  sent:     {sent}\n  expected: {expected}\n  seen:     {seen}\n  harm:     {harm}\n  clause:   {clause}\n  rerun:    {rerun}"
        ))
    }
}

/// A target's words as one short, inert line. Masking comes first, or a cut could leave half a secret.
pub(super) fn excerpt(text: &str, secrets: &[String]) -> String {
    let secrets = secrets.iter().filter(|secret| !secret.is_empty());
    let masked = secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "(hidden)"));
    let inert = |letter: char| match letter {
        '"' | '\'' | '\\' => letter.to_string(),
        _ => letter.escape_debug().to_string(),
    };
    let mut letters = masked.trim().chars();
    let short: String = letters.by_ref().take(MAX_EXCERPT_CHARS).map(inert).collect();
    if letters.next().is_some() { short + "…" } else { short }
}
