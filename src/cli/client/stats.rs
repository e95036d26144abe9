//! `spinslip stats`

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::context::{ContextArgs, remark};
use super::input;
use crate::cli::output::Output;
use crate::client::{Cause, Credential, FlushReport, stats};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Send the play counts in a file; they replace those sent before
    Push {
        /// JSON: a list of stats, bare or under "song_stats"; - for standard input
        file: PathBuf,
        #[command(flatten)]
        output: Output,
        #[command(flatten)]
        context: ContextArgs,
    },
}

pub fn run(Args { action: Action::Push { file, output, context } }: Args) -> Result<()> {
    context.run(|context| {
        let Credential::Server(server) = context.credential()? else {
            bail!("play counts go to a server, and this profile is signed in to a PDS");
        };
        let (good, skipped) =
            stats::sanitize(&input::read(&file)?).with_context(|| format!("{file:?}"))?;
        skipped.iter().for_each(|item| remark("skipped", item));
        ensure!(!good.is_empty() || skipped.is_empty(), "{file:?} holds no valid stat");

        let FlushReport { sent, refused, refusal, error, .. } =
            stats::push(&server, &context.http(), &good);
        output.print(
            &json!({"sent": sent, "skipped": skipped.len(), "refused": refused}),
            format!("{sent} of {} sent", good.len() + skipped.len()),
        )?;
        match (error, refusal) {
            (Some(error), _) if error.cause == Cause::Credential => bail!(
                "{error}; the token was refused, so run `{}` and push the file again",
                context.profile.login_command()
            ),
            (Some(error), _) => bail!("{error}; pushing the file again is safe"),
            (None, Some(why)) => bail!("{refused} refused with {why}"),
            (None, None) => Ok(()),
        }
    })
}
