//! A report for a person: every case, then each failure in full, then the totals.

use super::{CaseInfo, Failure, Finding, Outcome, Report};

const TOTALS: [(Outcome, &str); 5] = [
    (Outcome::Pass, "passed"),
    (Outcome::Fail, "failed"),
    (Outcome::Warning, "warned"),
    (Outcome::Skipped, "skipped"),
    (Outcome::CouldNotTest, "not tested"),
];

impl Report {
    pub fn text(&self) -> String {
        let mut lines = vec![format!("{} testing {}\n", self.tester, self.target)];
        let mut last_note = "";
        for Finding { info, outcome, note, .. } in &self.cases {
            lines.push(format!("{} {:<24} {}", outcome.label(), info.id, info.claim));
            // An unreachable target gives every case the same reason.
            let is_repeat = *outcome == Outcome::CouldNotTest && note == last_note;
            if !note.is_empty() && !is_repeat {
                lines.push(format!("{:30}{note}", ""));
            }
            last_note = note;
        }
        for finding @ Finding { info, outcome, .. } in &self.cases {
            if let Some(explanation) = finding.explanation() {
                let CaseInfo { id, level, claim, .. } = info;
                lines.push(format!("\n{} {id} ({level}) {claim}\n{explanation}", outcome.label()));
            }
        }
        lines.push(String::new());
        lines.extend(self.notes.iter().cloned());
        let totals = TOTALS.map(|(outcome, word)| format!("{} {word}", self.count(outcome)));
        lines.push(format!("{}: {}", <&str>::from(self.verdict), totals.join(", ")));
        lines.join("\n")
    }
}

impl Outcome {
    fn label(self) -> &'static str {
        match self {
            Self::Pass => "PASS",
            Self::Fail => "FAIL",
            Self::Warning => "WARN",
            Self::Skipped => "SKIP",
            Self::CouldNotTest => "????",
        }
    }
}

impl Finding {
    pub(super) fn explanation(&self) -> Option<String> {
        let Failure { sent, expected, seen, rerun } = self.failure.as_ref()?;
        let parts = [
            ("sent:", sent.as_str()),
            ("expected:", expected),
            ("seen:", seen),
            ("harm:", self.info.harm),
            ("clause:", self.info.clause),
            ("rerun:", rerun),
        ];
        Some(parts.map(|(name, value)| format!("  {name:<10}{value}")).join("\n"))
    }
}
