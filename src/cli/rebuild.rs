//! `spinslip rebuild`

use anyhow::Result;
use chrono::Utc;
use serde_json::json;

use super::account::AccountArg;
use super::database::DatabaseArgs;
use super::output::{Output, counted, progress_bar, show_progress};
use crate::model::Span;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    account: AccountArg,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: DatabaseArgs,
}

pub async fn run(Args { account, output, database }: Args) -> Result<()> {
    let rebuild = async |store: &Store| {
        let (account, bar) = (account.find(store).await?, progress_bar().with_message("Counting"));
        store.forget_counts(account.id).await?;
        store.count(account.id, &show_progress(&bar)).await?;
        bar.finish_and_clear();
        let listens = store.count_listens(account.id, Span::so_far(Utc::now())).await?;
        let text = format!("Counted {} of {}.", counted(listens as usize, "listen"), account.name);
        output.print(&json!({"account": account.name, "listens": listens}), text)
    };
    database.with_store(rebuild).await
}
