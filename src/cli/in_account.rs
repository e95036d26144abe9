//! What the commands share that do one of several things within an account.

use anyhow::Result;

use super::account::AccountArg;
use super::database::DatabaseArgs;
use super::output::Output;
use crate::store::{Account, Store};

#[derive(clap::Args)]
pub struct InAccount<Action: clap::Subcommand> {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    account: AccountArg,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: DatabaseArgs,
}

impl<Action: clap::Subcommand> InAccount<Action> {
    pub async fn run(
        self,
        perform: impl AsyncFnOnce(Action, &Store, Account, &Output) -> Result<()>,
    ) -> Result<()> {
        let Self { action, account, output, database } = self;
        let work =
            async |store: &Store| perform(action, store, account.find(store).await?, &output).await;
        database.with_store(work).await
    }
}
