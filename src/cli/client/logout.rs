//! `spinslip logout`

use std::io::{Write, stdout};

use anyhow::Result;

use super::context::{ContextArgs, one_line};
use crate::client::Shelf;
use crate::client::sign_in::sign_out;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    context: ContextArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.context.run(|context| {
        let account = sign_out(&context.profile, |shelf, entry| {
            let state = if shelf == Shelf::Queue { "waiting" } else { shelf.name() };
            let entry = entry.map_or_else(|why| why, |entry| format!("{} {entry}", entry.key()));
            writeln!(stdout(), "Dropping ({state}): {}", one_line(entry))
        })?;
        Ok(writeln!(stdout(), "Signed out of {account}.")?)
    })
}
