//! `spinslip logout`

use std::io::{Write, stdout};

use anyhow::Result;

use super::context::{ContextArgs, one_line, remark};
use crate::client::sign_in::{Leftover, sign_out};
use crate::client::{Credential, EntryState};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    context: ContextArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.context.run(|context| {
        let account = sign_out(&context.profile, |Leftover { state, entry, is_unconfirmed }| {
            let heading = match state {
                _ if is_unconfirmed => "Sent without a receipt (it may be stored)".to_owned(),
                EntryState::Queued => "Dropping (waiting)".to_owned(),
                state => format!("Dropping ({})", state.name()),
            };
            let entry = entry.map_or_else(|why| why, |entry| format!("{} {entry}", entry.key()));
            writeln!(stdout(), "{heading}: {}", one_line(entry))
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
