//! `spinslip suggestion`

use anyhow::Result;
use serde_json::json;
use uuid::Uuid;

use super::arguments::listed_id;
use super::correction::{add, describe};
use super::output::{Output, counted};
use crate::catalog::Suggestion;
use crate::store::{Account, Store};

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the suggestions, those that affect the most listens first
    List,
    /// Make the correction that it suggests, which can be undone
    Accept(Which),
    /// Never suggest it again
    Dismiss(Which),
}

#[derive(clap::Args)]
pub struct Which {
    /// As `suggestion list` shows it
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
            let list = store.suggestions(account.id).await?;
            let text = list.suggestions.iter().map(paragraph).collect::<Vec<_>>().join("\n\n");
            output.print(&list, if text.is_empty() { "No suggestions." } else { &text })
        }
        Action::Accept(Which { id }) => {
            let suggestion = store.suggestion(account.id, id).await?;
            add(store, &account, suggestion.correction, false, output).await
        }
        Action::Dismiss(Which { id }) => {
            store.dismiss_suggestion(account.id, id).await?;
            output.print(&json!({"dismissed": id}), format!("Dismissed {id}."))
        }
    }
}

fn paragraph(Suggestion { id, correction, listens, reason }: &Suggestion) -> String {
    let (conditions, edits) = (describe(&correction.r#match), describe(&correction.set));
    let listens = counted(*listens as usize, "listen");
    format!("{id}\n  {listens} with {conditions}\n  would get {edits}.\n  {reason}")
}
