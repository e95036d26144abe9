//! The short test for a person with a phone. One series of syncs is evidence for all the cases.

mod judge;
mod prompt;
mod steps;

use super::endpoint::Endpoint;
use crate::conform::case::{CaseError, CaseInfo};
use crate::conform::report::Report;

pub fn run(endpoint: &Endpoint, cases: &[CaseInfo], report: &mut Report) {
    let rounds = prompt::perform(endpoint, &steps::needed_by(cases));
    for case in cases {
        let result = match &rounds {
            Ok(rounds) => judge::judge(case.id, rounds),
            Err(error) => Err(CaseError::CouldNotTest(format!("{error:#}"))),
        };
        match result {
            Ok(observation) => report.record(*case, Ok(()), &observation),
            Err(error) => report.record(*case, Err(error), ""),
        }
    }
    report.note(
        "Not covered without --exec: any 5xx but 507, any discarding 4xx but 400, more than seven \
         failed syncs in a row, altered text, overlapping syncs, plays that the app never sent, \
         and whether a flush stops or goes on after its first batch. The force-quit is taken on \
         trust.",
    );
}
