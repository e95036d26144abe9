//! What the commands share that do one of several things within an account.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::account::AccountArg;
use super::database::DatabaseArgs;
use super::output::Output;
use crate::connections::Connector;
use crate::ingest::Ingest;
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

    /// For a command that needs the key to the connections' credentials.
    pub async fn run_with_key(
        self,
        perform: impl AsyncFnOnce(Action, (&Store, Connector), Account, &Output) -> Result<()>,
    ) -> Result<()> {
        let key = Arc::new(self.database.key_source()?);
        self.run(async |action, store: &Store, account, output: &Output| {
            ensure!(
                store.key_id().await?.is_none_or(|id| key.id() == Some(id)),
                "the server has another key for connections; set SPINSLIP_SECRET_KEY, or --data-dir, as for the server"
            );
            let connector = Connector::new(store.clone(), Ingest::new(store.clone()), key);
            perform(action, (store, connector), account, output).await
        })
        .await
    }
}
