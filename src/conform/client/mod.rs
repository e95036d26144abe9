//! Judging a client by what it sends and resends.

mod cases;
mod command;
mod script;
mod stage;

use std::net::SocketAddr;

use anyhow::Result;

pub use self::stage::Stage;
use super::case::plan;
use super::{Planned, Report};

pub fn cases() -> Vec<Planned<Stage>> {
    plan(cases::SECTIONS)
}

/// `exec` syncs the client once. Without it a person does.
pub fn run(
    exec: Option<&str>,
    listen: SocketAddr,
    cases: &[Planned<Stage>],
    command: String,
) -> Result<Report> {
    let mut stage = Stage::open(exec, listen)?;
    let mut report = Report::new(format!("a client of {}", stage.url), command);
    report.hide([stage.token.clone()]);
    for case in cases {
        stage.reset()?;
        let checked = (case.check)(&stage);
        report.record(case.about, stage.expect_storable().and(checked), &stage.take_observation());
    }
    report.note(
        "Not visible from outside: whether the tray survives a crash or a power cut, and whether \
         a discarded batch is logged.",
    );
    Ok(report)
}
