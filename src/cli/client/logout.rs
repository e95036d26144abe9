//! `spinslip logout`

use std::io::{Write, stdout};

use anyhow::Result;

use super::context::{ContextArgs, one_line, remark};
use crate::client::sign_in::sign_out;
use crate::client::{Credential, EntryState};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    context: ContextArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.context.run(|context| {
        let account = sign_out(&context.profile, |state, entry| {
            let state = if state == EntryState::Queued { "waiting" } else { state.name() };
            let entry = entry.map_or_else(|why| why, |entry| format!("{} {entry}", entry.key()));
            writeln!(stdout(), "Dropping ({state}): {}", one_line(entry))
        })?;
        if let Credential::Pds(pds) = &account
            && let Err(error) = pds.sign_out(&context.http())
        {
            remark(
                "warning",
                format!(
                    "the PDS did not end the session ({error}); revoking the app password does"
                ),
            );
        }
        Ok(writeln!(stdout(), "Signed out of {account}.")?)
    })
}
