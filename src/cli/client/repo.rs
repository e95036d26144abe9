//! `spinslip repo`

use anyhow::{Result, ensure};
use serde_json::json;

use super::context::{ContextArgs, one_line};
use crate::cli::arguments::validated;
use crate::cli::output::{Output, table, time};
use crate::client::atproto::Nsid;
use crate::client::{Credential, Http, Pds, Server};
use crate::services::teal::summary;

/// The table shows this much of a record that is not a play. `--json` has all of it.
const MAX_SHOWN_CHARS: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// List only the newest N [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// On a PDS, the collection to list [default: that of plays]
    #[arg(long, value_name = "NSID", value_parser = validated::<Nsid>)]
    collection: Option<Nsid>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    context: ContextArgs,
}

pub fn run(Args { limit, collection, output, context }: Args) -> Result<()> {
    let most = limit.unwrap_or(usize::MAX);
    context.run(|context| match context.credential()? {
        Credential::Server(server) => {
            ensure!(
                collection.is_none(),
                "--collection needs a profile that is signed in to a PDS"
            );
            print_plays(&server, &context.http(), most, &output)
        }
        Credential::Pds(pds) => {
            let collection = collection.as_ref().unwrap_or(&context.settings.play_collection);
            print_records(&pds, &context.http(), collection, most, &output)
        }
    })
}

fn print_plays(server: &Server, http: &Http, most: usize, output: &Output) -> Result<()> {
    let plays = server.list(http, most)?;
    let rows = plays.iter().map(|play| {
        let track = &play.track;
        [time(play.seen_at), play.id.to_string(), one_line(&track.artist), one_line(&track.title)]
    });
    let text = table(["PLAYED", "ID", "ARTIST", "TITLE"], rows, "No plays.");
    output.print(&json!({"plays": plays}), text)
}

fn print_records(
    pds: &Pds,
    http: &Http,
    collection: &Nsid,
    most: usize,
    output: &Output,
) -> Result<()> {
    let records = pds.list(http, collection, most)?;
    let rows = records.iter().map(|record| {
        let played = record.value["playedTime"].as_str().unwrap_or("-");
        let start = || record.value.to_string().chars().take(MAX_SHOWN_CHARS).collect();
        [played, &record.uri, &summary(&record.value).unwrap_or_else(start)].map(one_line)
    });
    let text = table(["PLAYED", "URI", "RECORD"], rows, &format!("No records in {collection}."));
    output.print(&json!({"records": records}), text)
}
