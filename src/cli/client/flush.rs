//! `spinslip flush`

use std::io::{Write, stdout};

use anyhow::Result;

use super::context::{ContextArgs, one_line};
use crate::client::FlushReport;
use crate::client::log::Run;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    context: ContextArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.context.run(|context| {
        let spool = context.spool()?;
        let report = context.flush(&spool, Run::begin("flush"));
        context.start_no_drainer_for(&spool);
        print_report(report)
    })
}

/// Prints what a pass sent, and fails if it left entries waiting.
pub fn print_report(report: FlushReport) -> Result<()> {
    if report.stop.is_none() || report.sent + report.refused > 0 {
        let refused = report.refusal.map(|why| format!(", {} refused ({why})", report.refused));
        let (new, duplicates) = (report.sent - report.duplicates, report.duplicates);
        writeln!(stdout(), "{new} new, {duplicates} dup{}", one_line(refused.unwrap_or_default()))?;
    }
    report.stop.map_or(Ok(()), |stop| Err(stop.into()))
}
