//! `spinslip backup`

use std::fs::{File, OpenOptions};
use std::io::{IsTerminal, Seek, Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::backup_folder::BackupFolderArg;
use super::database::{DatabaseArgs, Purpose};
use super::output::Output;
use super::signals::unless_interrupted;
use crate::backup::{self, BackupFolder, Fault, Manifest, is_under_half};
use crate::draft_file::DraftFile;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    /// Where to write it: a file, a folder to add it to, or `-` for standard output
    #[arg(value_name = "FILE")]
    target: PathBuf,
    #[command(flatten)]
    backups: BackupFolderArg,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: DatabaseArgs,
}

pub async fn run(Args { target, backups, output, database }: Args) -> Result<()> {
    let is_stdout = target == Path::new("-");
    ensure!(!is_stdout || !stdout().is_terminal(), "a backup cannot be shown here; name a file");
    let key = database.key_source()?;
    let own_folder = backups.find(&database)?;
    // A missing folder may be on a disk that is not mounted, so only the server's own is made.
    let is_own = own_folder
        .as_ref()
        .is_some_and(|it| std::path::absolute(&target).is_ok_and(|path| path == it.path()));
    let back_up = async |store: &Store| {
        let written = unless_interrupted(write_to(store, &target, is_own)).await;
        written.with_context(|| format!("cannot back up to {}", target.display()))
    };
    let (path, manifest) = database.with_store_for(Purpose::Inspect, back_up).await?;

    if !is_stdout {
        let contents = &manifest.contents;
        let result = json!({"file": path.to_string_lossy(), "plays": contents.plays, "accounts": contents.accounts()});
        output.print(&result, format!("Backed up {contents} to {}.", path.display()))?;
    }
    let own_folder = own_folder.and_then(|it| it.path().canonicalize().ok());
    let own_folder =
        own_folder.filter(|folder| path.canonicalize().is_ok_and(|it| it.parent() == Some(folder)));
    if let Some(folder) = own_folder.filter(|_| key.file().is_some()) {
        key.copy_into(&folder).context("cannot copy the key to connections")?;
    } else if !manifest.contents.key_ids.is_empty() {
        let key =
            key.file().map_or("SPINSLIP_SECRET_KEY".to_owned(), |it| it.display().to_string());
        output.note(format!(
            "The key to your connections is not in it. Keep a copy of {key} too, or sign each in again after a restore."
        ));
    }
    Ok(())
}

async fn write_to(
    store: &Store,
    target: &Path,
    is_own_folder: bool,
) -> Result<(PathBuf, Manifest)> {
    let manifest = if target == Path::new("-") {
        to_stream(store, stdout()).await?
    } else if target.is_dir() || is_own_folder {
        return BackupFolder::new(target)?.add(store).await;
    } else if target.to_string_lossy().ends_with('/') {
        bail!("there is no such folder");
    } else if target.metadata().is_ok_and(|existing| !existing.is_file()) {
        to_stream(store, OpenOptions::new().write(true).open(target)?).await?
    } else {
        to_file(store, target).await?
    };
    Ok((target.to_owned(), manifest))
}

async fn to_file(store: &Store, path: &Path) -> Result<Manifest> {
    let draft = DraftFile::new(path)?;
    let manifest = backup::write(store, draft.file()).await?;
    // A nightly backup must not put the empty database that follows a loss over the last good one.
    match File::open(path).map(|file| Manifest::of(&file)) {
        Ok(Ok(earlier)) if is_under_half(manifest.contents.plays, earlier.contents.plays) => bail!(
            "that backup holds {}, and the database only {}; if that is right, name another file",
            earlier.contents,
            manifest.contents
        ),
        Ok(Err(Fault::FromTheFuture)) => {
            bail!("a newer spinslip made that backup; name another file")
        }
        _ => {}
    }
    draft.replace()?;
    Ok(manifest)
}

/// Nothing is sent until the whole backup has been checked.
async fn to_stream(store: &Store, mut stream: impl Write) -> Result<Manifest> {
    let mut file = tempfile::tempfile()?;
    let manifest = backup::write(store, &file).await?;
    file.rewind()?;
    std::io::copy(&mut file, &mut stream)?;
    stream.flush()?;
    Ok(manifest)
}
