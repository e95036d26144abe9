//! `spinslip flush`

use std::io::{Write, stdout};

use anyhow::Result;

use super::context::{ContextArgs, one_line};
use crate::client::Pass;
use crate::client::log::Run;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    context: ContextArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.context.run(|context| {
        let spool = context.spool()?;
        let pass = context.pass(&spool, Run::begin("flush"));
        context.start_no_drainer_for(&spool);
        report(pass)
    })
}

/// Prints what a pass sent, and fails if it left entries waiting.
pub fn report(pass: Pass) -> Result<()> {
    if pass.stop.is_none() || pass.sent + pass.refused > 0 {
        let refused = pass.refusal.map(|why| format!(", {} refused ({why})", pass.refused));
        let (new, duplicates) = (pass.sent - pass.duplicates, pass.duplicates);
        writeln!(stdout(), "{new} new, {duplicates} dup{}", one_line(refused.unwrap_or_default()))?;
    }
    pass.stop.map_or(Ok(()), |stop| Err(stop.into()))
}
