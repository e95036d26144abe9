//! `spinslip export`

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::account::AccountArg;
use super::database::DatabaseArgs;
use crate::draft_file::DraftFile;
use crate::store::{Account, Store};
use crate::transfer::{ExportFormat, export};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write it [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, default_value = "jsonl", ignore_case = true)]
    format: ExportFormat,
    #[command(flatten)]
    account: AccountArg,
    #[command(flatten)]
    database: DatabaseArgs,
}

pub async fn run(Args { output, format, account, database }: Args) -> Result<()> {
    let perform = async |store: &Store| {
        let account = account.find(store).await?;
        match output.filter(|path| path != Path::new("-")) {
            None if format == ExportFormat::ListenbrainzZip && std::io::stdout().is_terminal() => {
                bail!("a zip cannot be shown here; name a file with --output")
            }
            None => export(store, &account, format, tokio::io::stdout()).await.map(drop),
            Some(path) => to_file(store, &account, format, &path)
                .await
                .with_context(|| format!("cannot export to {}", path.display())),
        }
    };
    database.with_store(perform).await
}

/// An earlier export at that path is replaced only by a whole one.
async fn to_file(
    store: &Store,
    account: &Account,
    format: ExportFormat,
    path: &Path,
) -> Result<()> {
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return export(store, account, format, tokio::fs::File::create(path).await?)
            .await
            .map(drop);
    }
    let draft = DraftFile::new(path)?;
    let file = tokio::fs::File::from_std(draft.file().try_clone()?);
    let plays = export(store, account, format, file).await?;
    draft.replace()?;
    eprintln!("Wrote {plays} play{} to {}.", if plays == 1 { "" } else { "s" }, path.display());
    Ok(())
}
