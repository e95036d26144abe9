//! Judging a client by what it sends and resends.

mod cases;
mod checks;
mod driver;
mod mock;
mod process;

use std::net::SocketAddr;

use anyhow::Result;

pub use self::driver::Driver;
use super::case::{PlannedCase, plan};
use super::report::Report;

pub fn cases() -> Vec<PlannedCase<Driver>> {
    plan(cases::SECTIONS)
}

/// `exec` syncs the client once. Without it a person does.
pub fn run(
    exec: Option<&str>,
    listen: SocketAddr,
    cases: &[PlannedCase<Driver>],
    command: String,
) -> Result<Report> {
    let mut driver = Driver::open(exec, listen)?;
    let mut report = Report::new(format!("a client of {}", driver.url), command);
    report.hide([driver.token.clone()]);
    for case in cases {
        driver.reset()?;
        let result = (case.check)(&driver);
        report.record(case.info, driver.expect_storable().and(result), &driver.take_observation());
    }
    report.note(
        "Not visible from outside: whether the tray survives a crash or a power cut, and whether \
         a discarded batch is logged.",
    );
    Ok(report)
}
