//! `spinslip repo`

use anyhow::Result;
use serde_json::json;

use super::context::{ContextArgs, one_line};
use crate::cli::output::{Output, table, time};

#[derive(clap::Args)]
pub struct Args {
    /// List only the newest N [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    context: ContextArgs,
}

pub fn run(Args { limit, output, context }: Args) -> Result<()> {
    context.run(|context| {
        let credential = context.credential()?;
        let plays = credential.destination().list(&context.http(), limit.unwrap_or(usize::MAX))?;
        let rows = plays.iter().map(|play| {
            let track = &play.track;
            [
                time(play.seen_at),
                play.id.to_string(),
                one_line(&track.artist),
                one_line(&track.title),
            ]
        });
        let text = table(["PLAYED", "ID", "ARTIST", "TITLE"], rows, "No plays.");
        output.print(&json!({"plays": plays}), text)
    })
}
