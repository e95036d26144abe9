//! Judging a client by what it sends and resends.

mod behavior;
mod cases;
mod checks;
mod driver;
mod endpoint;
mod guided;
mod mock;
mod process;

use std::net::SocketAddr;
use std::thread;

use anyhow::Result;

pub use self::driver::Driver;
use self::endpoint::Endpoint;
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
    let endpoint = Endpoint::open(listen)?;
    let mut report = Report::new(format!("a client of {}", endpoint.url), command);
    report.hide([endpoint.token.clone()]);
    if let Some(exec) = exec {
        run_command(exec, endpoint, listen, cases, &mut report)?;
    } else {
        let cases: Vec<_> = cases.iter().map(|case| case.info).collect();
        guided::run(&endpoint, &cases, &mut report);
    }
    report.note(
        "Not visible from outside: whether the tray survives a power cut, and whether a discarded \
         batch is logged.",
    );
    Ok(report)
}

fn run_command(
    exec: &str,
    endpoint: Endpoint,
    listen: SocketAddr,
    cases: &[PlannedCase<Driver>],
    report: &mut Report,
) -> Result<()> {
    // The timeout case idles for 30 s, so it runs beside the others, on a port of its own. A port
    // that the user chose may be the only one that the client can reach.
    let in_background =
        |case: &PlannedCase<Driver>| case.info.id == cases::TIMEOUT_ID && listen.port() == 0;
    let mut driver = Driver::new(exec, endpoint)?;
    thread::scope(|scope| {
        let mut workers = Vec::new();
        for (index, case) in cases.iter().enumerate().filter(|(_, case)| in_background(case)) {
            let mut driver = Driver::new(exec, Endpoint::open(listen)?)?;
            report.hide([driver.endpoint.token.clone()]);
            workers.push((index, scope.spawn(move || driver.run(case))));
        }
        let others = cases.iter().filter(|case| !in_background(case));
        let mut results = others.map(|case| driver.run(case)).collect::<Result<Vec<_>>>()?;
        for (index, worker) in workers {
            results.insert(index, worker.join().expect("a case does not panic")?);
        }
        for (case, (result, observation)) in cases.iter().zip(results) {
            report.record(case.info, result, &observation);
        }
        Ok(())
    })
}
