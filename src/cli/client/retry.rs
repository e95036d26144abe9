//! `spinslip retry`

use std::io::{Write, stdout};

use anyhow::Result;

use super::context::ContextArgs;
use crate::client::Enqueuer;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    context: ContextArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.context.run(|context| {
        let count = Enqueuer::with(&context.profile, &context.settings, |enqueuer| {
            Ok(enqueuer.spool.retry()?)
        })?;
        Ok(writeln!(stdout(), "{count} queued again")?)
    })
}
