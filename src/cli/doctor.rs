//! `spinslip doctor`

use anyhow::{Result, ensure};
use serde_json::json;

use super::backup_folder::BackupFolderArg;
use super::database::{DatabaseArgs, Purpose};
use super::output::{Output, counted, escape_controls};
use super::serve::parse_public_url;
use crate::backup::BackupFolder;
use crate::doctor::{self, Finding, Installation, Status};
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    /// Where players reach the server, to check what answers there. No play is sent
    #[arg(long, value_name = "URL", env = "SPINSLIP_PUBLIC_URL", value_parser = parse_public_url)]
    public_url: Option<String>,
    #[command(flatten)]
    backups: BackupFolderArg,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: DatabaseArgs,
}

pub async fn run(Args { public_url, backups, output, database }: Args) -> Result<()> {
    let examine = async |store: &Store| Ok(store.checkup().await?);
    let checkup = database.with_store_for(Purpose::Inspect, examine).await;
    // The server may have been given its folder by a flag, which this command cannot see.
    let servers_folder = checkup.as_ref().ok().and_then(|it| it.backups.as_ref()?.folder.clone());
    let backup_folder = match servers_folder.filter(|_| backups.backup_dir.is_none()) {
        Some(folder) => Some(BackupFolder::new(folder.as_ref())?),
        None => backups.find(&database)?,
    };
    let data_folder = database.data_folder().filter(|_| database.is_private());
    let findings =
        doctor::examine(Installation { checkup, data_folder, backup_folder, public_url }).await;

    let lines: Vec<_> = findings.iter().map(describe).collect();
    output.print(&json!({"findings": findings}), escape_controls(&lines.join("\n")))?;
    let problems = findings.iter().filter(|it| it.status == Status::Problem).count();
    ensure!(problems == 0, "found {}", counted(problems, "problem"));
    Ok(())
}

fn describe(Finding { check, status, message, advice }: &Finding) -> String {
    let status = match status {
        Status::Ok => "ok",
        Status::NotChecked => "skipped",
        Status::Warning => "WARNING",
        Status::Problem => "PROBLEM",
    };
    let advice = advice.as_ref().map(|advice| format!("\n{:19}{advice}", ""));
    format!("{status:9}{check:10}{message}{}", advice.unwrap_or_default())
}
