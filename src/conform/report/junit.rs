//! A report for a CI system. JUnit has no warnings, so one is a success with output.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Finding, Outcome, Report};

impl Report {
    pub fn junit(&self) -> anyhow::Result<String> {
        let mut suite = TestSuite::new(self.target.as_str());
        suite.add_test_cases(self.cases.iter().map(test_case));
        suite.set_system_out(self.notes.join("\n"));
        let mut report = quick_junit::Report::new(self.tester);
        report.add_test_suite(suite);
        Ok(report.to_string()?)
    }
}

fn test_case(finding: &Finding) -> TestCase {
    let mut status = match finding.outcome {
        Outcome::Pass | Outcome::Warning => TestCaseStatus::success(),
        Outcome::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::CouldNotTest => TestCaseStatus::non_success(NonSuccessKind::Error),
        Outcome::Skipped => TestCaseStatus::skipped(),
    };
    let details = finding.explanation().unwrap_or_else(|| finding.note.clone());
    status.set_message(finding.info.claim).set_description(details.as_str());
    let mut case = TestCase::new(finding.info.id, status);
    case.set_system_out(details);
    case
}
