//! `spinslip admin-link`

use anyhow::{Context, Result};
use serde_json::json;

use super::database::DatabaseArgs;
use super::output::Output;
use super::serve::parse_public_url;
use crate::server::SIGN_IN_PATH;
use crate::store::{LINK_LIFETIME, Store, StoreError};

#[derive(clap::Args)]
pub struct Args {
    /// Where your browser reaches the server [default: what the server said when it last started]
    #[arg(long, value_name = "URL", env = "SPINSLIP_PUBLIC_URL", value_parser = parse_public_url)]
    public_url: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: DatabaseArgs,
}

pub async fn run(Args { public_url, output, database }: Args) -> Result<()> {
    let link = database.with_store(async |store| {
        let base_url = public_url.or(store.base_url().await?);
        let base_url = base_url
            .context("no server has run on this database; start one, or pass --public-url")?;
        Ok(sign_in_link(store, &base_url).await?)
    });
    let link = link.await?;
    output.note(format!("This link works once, within {} minutes:", LINK_LIFETIME.num_minutes()));
    output.print(&json!({"url": link}), &link)?;
    if link.contains("://127.0.0.1") {
        output.note(
            "From another computer, put this server's name or address in place of 127.0.0.1.",
        );
    }
    Ok(())
}

pub async fn sign_in_link(store: &Store, base_url: &str) -> Result<String, StoreError> {
    Ok(format!("{base_url}{SIGN_IN_PATH}?link={}", store.issue_link().await?))
}
