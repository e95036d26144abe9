//! What a server must do, a file for each part of the manual.

mod accounts;
mod admin_access;
mod card;
mod collapse;
pub mod edge_values;
pub mod heavy;
mod reads;
pub mod refusals;
mod rejected;
mod routes;
pub mod rows;
mod storing;
mod tokens;

use super::target::Target;
use crate::conform::case::{Case, Level, Section};

pub const SECTIONS: &[Section<Target>] = &[
    must("docs/conformance.md#the-table", rows::CASES),
    must("docs/api.md#ingest", routes::CASES),
    must("docs/api.md#what-is-stored", storing::CASES),
    must("docs/api.md#what-is-stored", edge_values::CASES),
    must("docs/api.md#what-is-refused", refusals::CASES),
    must("docs/api.md#reading-back", reads::CASES),
    must("docs/api.md#health", &[reads::HEALTH]),
    must("docs/card.md", card::CASES),
    must("docs/card.md#collapse", collapse::CASES),
    must("docs/api.md#admin", admin_access::CASES),
    must("docs/api.md#admin", accounts::CASES),
    must("docs/api.md#admin", tokens::CASES),
    must("docs/commands.md#rejected-batches", rejected::CASES),
    must("docs/commands.md#rejected-batches", &[heavy::MANY_REJECTED, heavy::LARGE_REJECTED]),
    must("docs/losing-nothing.md", &[heavy::RATE, heavy::STALLED_UPLOAD]),
];

const fn must(clause: &'static str, cases: &'static [Case<Target>]) -> Section<Target> {
    Section { clause, level: Level::Must, cases }
}
