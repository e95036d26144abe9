//! The cases for a server that has only the ingest route, such as a Supabase function.
//!
//! Each case checks one thing, from receipts alone, and names the cases that it depends on. One
//! flaw is therefore reported once.

mod must;
mod should;

use super::cases::rows;
use super::target::Target;
use crate::conform::case::{CaseError, Level, PlannedCase, Section, plan};

const CLAUSE: &str = "docs/conformance.md#a-lone-ingest-function";

/// A case comes after its prerequisites.
const SECTIONS: &[Section<Target>] = &[
    Section { clause: CLAUSE, level: Level::Must, cases: must::CASES },
    Section { clause: "docs/conformance.md#the-table", level: Level::Must, cases: rows::CASES },
    Section { clause: CLAUSE, level: Level::Should, cases: should::CASES },
];

/// Any case of the `full` list that has no counterpart here stays in the plan, and is skipped.
pub fn instead_of(mut full: Vec<PlannedCase<Target>>) -> Vec<PlannedCase<Target>> {
    let mut cases = plan(SECTIONS);
    full.retain(|other| cases.iter().all(|case| case.info.id != other.info.id));
    for other in &mut full {
        other.check = |_| Err(CaseError::Skipped("needs more than the ingest route"));
    }
    cases.extend(full);
    cases
}

/// Returns the cases whose flaws would also fail this one. A MUST never depends on a SHOULD,
/// because a warning would then hide a failure.
pub fn prerequisites(id: &str) -> impl Iterator<Item = &'static str> {
    let specific: &[&str] = match id {
        "limit/100" => &["ingest/optional"],
        "ingest/counts" => &["ingest/dedupe"],
        "ingest/overlap" | "row/200" => &["ingest/counts", "limit/100"],
        "bad/values" => &["bad/atomic"],
        "row/401" => &["row/200", "auth/bad-token"],
        "row/429-5xx" | "row/silence" => &["row/200"],
        "row/4xx" => &["row/200", "bad/values"],
        "auth/headers" | "auth/token-first" | "reply/challenge" => &["auth/bad-token"],
        "reply/error" => &["bad/values", "limit/101"],
        "bad/named" | "bad/body" => &["reply/error"],
        "bad/misspelt-key" => &["bad/body"],
        "bad/ranges" => &["bad/values"],
        "ingest/stats" => &["ingest/optional"],
        "bad/stats" => &["ingest/stats", "bad/ranges", "limit/101"],
        "limit/body" => &["ingest/empty", "reply/error"],
        "odd/nul" | "odd/long-text" | "odd/numbers" => &["odd/discarded"],
        _ => &[],
    };
    specific.iter().copied().chain([must::RECEIPT.id])
}
