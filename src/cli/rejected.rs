//! `spinslip rejected`

use std::io::{IsTerminal, Write, stdout};

use anyhow::Result;
use serde_json::json;
use uuid::Uuid;

use super::arguments::listed_id;
use super::output::{Output, escape_controls, table, time};
use crate::ingest::Ingest;
use crate::store::{Account, RejectedBatch, Store};

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the rejected batches, newest first
    List,
    /// Print a batch's body; into a file or pipe, byte for byte
    Show(Which),
    /// Store a batch's good items. The batch stays, and replaying it again adds nothing
    Replay(Which),
    /// Delete a batch
    Delete(Which),
}

#[derive(clap::Args)]
pub struct Which {
    /// As `rejected list` shows it
    #[arg(value_parser = listed_id)]
    id: Uuid,
}

pub async fn perform(
    action: Action,
    store: &Store,
    account: Account,
    output: &Output,
) -> Result<()> {
    match action {
        Action::List => {
            let list = store.rejected_batches(account.id).await?;
            let rows = list.rejected.iter().map(|batch| {
                [
                    batch.id.to_string(),
                    time(batch.received_at),
                    time(batch.replayed_at),
                    escape_controls(&batch.error),
                ]
            });
            output.print(
                &list,
                table(["ID", "RECEIVED", "REPLAYED", "ERROR"], rows, "No rejected batches."),
            )
        }
        Action::Show(Which { id }) => show(&store.rejected_batch(account.id, id).await?, output),
        Action::Replay(Which { id }) => {
            let replay = Ingest::new(store.clone()).replay(account.id, id).await?;
            let (receipt, skipped) = (&replay.receipt, replay.skipped);
            output.print(
                &replay,
                format!(
                    "{}, {} song stats, {skipped} skipped",
                    receipt.summary, receipt.song_stats
                ),
            )
        }
        Action::Delete(Which { id }) => {
            store.delete_rejected(account.id, id).await?;
            output.print(&json!({"deleted": id}), format!("Deleted {id}."))
        }
    }
}

fn show(batch: &RejectedBatch, output: &Output) -> Result<()> {
    output.note(format!(
        "Rejected at {}: {}",
        time(batch.summary.received_at),
        escape_controls(&batch.summary.error)
    ));
    if output.json || stdout().is_terminal() {
        return output.print(batch, escape_controls(&String::from_utf8_lossy(&batch.body)));
    }
    stdout().write_all(&batch.body)?;
    Ok(stdout().flush()?)
}
