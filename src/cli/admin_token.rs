//! `spinslip admin-token`, and where the key for admin tokens comes from.

use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result};
use chrono::Utc;

use super::database::DatabaseArgs;
use super::output::Output;
use crate::server::AdminKey;
use crate::store::Store;

/// It has no flag, since other users can see arguments.
const SECRET_VARIABLE: &str = "SPINSLIP_JWT_SECRET";

#[derive(clap::Args)]
#[command(
    after_help = "If the server has SPINSLIP_JWT_SECRET set, this command needs the same value."
)]
pub struct Args {
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: DatabaseArgs,
}

pub async fn run(Args { output, database }: Args) -> Result<()> {
    let key = match configured_key()? {
        Some(key) => key,
        None => database.with_store(generated_key).await?,
    };
    let minted = key.mint(Utc::now())?;
    output.print(&minted, &minted.token)
}

pub fn configured_key() -> Result<Option<AdminKey>> {
    let secret = std::env::var_os(SECRET_VARIABLE).filter(|secret| !secret.is_empty());
    secret.map(|secret| AdminKey::new(secret.as_bytes())).transpose().context(SECRET_VARIABLE)
}

pub async fn generated_key(store: &Store) -> Result<AdminKey> {
    AdminKey::new(store.jwt_secret().await?.as_bytes())
}
