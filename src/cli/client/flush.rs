//! `spinslip flush`

use std::io::{Write, stdout};

use anyhow::Result;

use super::context::{ContextArgs, one_line};
use crate::client::log::Run;
use crate::client::{Cause, FlushReport};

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
        print_counts(&report)?;
        report.error.map_or(Ok(()), |error| match error.cause {
            // Scripts match on the whole line `error: HTTP 401`. The notice carries the advice.
            Cause::Credential => Err(error.into()),
            Cause::Outage { .. } => Err(context.explain(&error)),
        })
    })
}

/// Prints what a flush sent, unless it stopped before it sent anything.
pub fn print_counts(report: &FlushReport) -> Result<()> {
    if report.error.is_none() || report.sent + report.refused > 0 {
        let refused =
            report.refusal.as_ref().map(|why| format!(", {} refused ({why})", report.refused));
        let (new, duplicates) = (report.sent - report.duplicates, report.duplicates);
        writeln!(stdout(), "{new} new, {duplicates} dup{}", one_line(refused.unwrap_or_default()))?;
    }
    Ok(())
}
