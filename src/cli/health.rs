//! `spinslip health`

use anyhow::Result;
use serde_json::json;
use uuid::Uuid;

use super::arguments::listed_id;
use super::output::{Output, escape_controls, table};
use crate::connections::Connector;
use crate::health::Health;
use crate::ingest::Ingest;
use crate::store::{Account, Store};

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the problems, and what to do about each
    List,
    /// Dismiss an old token for good, or a silence until that sender has sent again
    Dismiss {
        /// As `health list` shows it
        #[arg(value_parser = listed_id)]
        id: Uuid,
    },
}

pub async fn perform(
    action: Action,
    (store, connector): (&Store, Connector),
    account: Account,
    output: &Output,
) -> Result<()> {
    let health = Health::new(store.clone(), Ingest::new(store.clone()), connector);
    match action {
        Action::List => {
            let list = health.problems(&account).await?;
            let rows =
                list.problems.iter().map(|it| [it.id.to_string(), escape_controls(&it.message)]);
            output.print(&list, table(["ID", "PROBLEM"], rows, "All is well."))
        }
        Action::Dismiss { id } => {
            health.dismiss(&account, id).await?;
            output.print(&json!({"dismissed": id}), "Dismissed.")
        }
    }
}
