//! `spinslip restore`

use std::fs::File;
use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use chrono::TimeDelta;
use serde_json::json;

use super::backup_folder::BackupFolderArg;
use super::database::{DatabaseArgs, Purpose};
use super::output::{Output, progress_bar, show_progress, time};
use crate::backup::{BackupFolder, CheckedBackup, Manifest, StoredBackup, is_under_half};
use crate::connections::KeySource;
use crate::store::{BackupError, Store};

const MAKE_ROOM: &str = "to go back to the backup, and lose any newer plays, stop the server, move the folder `postgres` out of the data folder, and restore again";

/// A loss is noticed well within this. An older, larger backup is from before an undo or the like.
const RECENT: TimeDelta = TimeDelta::days(60);

#[derive(clap::Args)]
pub struct Args {
    /// The backup: a file, a folder for the newest in it, or `-` for standard input
    #[arg(value_name = "FILE")]
    source: PathBuf,
    #[command(flatten)]
    backups: BackupFolderArg,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: DatabaseArgs,
}

pub async fn run(Args { source, backups, output, database }: Args) -> Result<()> {
    let path = if source.is_dir() { newest_in(&source)? } else { source };
    let cannot_restore = || format!("cannot restore {}", path.display());
    let key = database.key_source()?;
    // The file is checked first, so that a bad one does not even make a data folder.
    let file = open(&path).with_context(cannot_restore)?;
    let backup = CheckedBackup::new(&file).with_context(cannot_restore)?;
    let Manifest { contents, made_at, .. } = &backup.manifest;
    let key_folders = [
        path.parent().map(Path::to_owned),
        backups.find(&database)?.map(|it| it.path().to_owned()),
    ];

    let restore = async |store: &Store| {
        match backup.restore(store).await {
            Err(error @ BackupError::HoldsData(_)) => bail!(
                "{error}, and was left as it is; {}",
                if database.is_private() { MAKE_ROOM } else { "name an empty one in DATABASE_URL" }
            ),
            outcome => outcome?,
        }
        recover_key(&key, &contents.key_ids, &key_folders);
        for account in store.accounts().await?.accounts {
            let bar = progress_bar().with_message("Counting");
            store.try_to_count(account.id, &show_progress(&bar)).await;
            bar.finish_and_clear();
        }
        Ok(())
    };
    database.with_store_for(Purpose::Restore, restore).await.with_context(cannot_restore)?;

    let has_key = contents.key_ids.iter().all(|id| key.id() == Some(*id));
    let result = json!({
        "made_at": made_at, "plays": contents.plays, "accounts": contents.accounts(), "connections_need_sign_in": !has_key,
    });
    output.print(
        &result,
        format!(
            "Restored {contents} into {}. Passwords and tokens too are as they were at {}.",
            database.describe()?,
            time(*made_at)
        ),
    )?;
    if !has_key {
        output.note(
            "The key to your connections is missing, or is another. Put secret.key back in the data folder, set \
             SPINSLIP_SECRET_KEY as it was, or sign each in again. Their listens wait meanwhile.",
        );
    }
    Ok(())
}

/// A server that was used after a loss has made newer backups, of next to nothing.
fn newest_in(folder: &Path) -> Result<PathBuf> {
    let backups = BackupFolder::new(folder)?.list();
    let backups = backups.with_context(|| format!("cannot read {}", folder.display()))?;
    let newest =
        backups.first().with_context(|| format!("there is no backup in {}", folder.display()))?;
    if let Some(other) = backups[1..].iter().find(|it| it.is_from_the_future()) {
        bail!(
            "{} is dated in the future, so the clock is or was wrong; name the backup that you want",
            other.path.display()
        );
    }
    let is_far_larger = |it: &&StoredBackup| {
        newest.made_at - it.made_at < RECENT
            && newest
                .plays
                .zip(it.plays)
                .is_some_and(|(newest, older)| is_under_half(newest, older))
    };
    if let Some(larger) = backups.iter().find(is_far_larger) {
        bail!(
            "the newest backup, {}, holds far fewer plays than {}; name the one that you want",
            newest.path.display(),
            larger.path.display()
        );
    }
    Ok(newest.path.clone())
}

/// The backup is read twice, so what comes from a pipe is kept in a file first.
fn open(path: &Path) -> Result<File> {
    let mut pipe: Box<dyn std::io::Read> = if path == Path::new("-") {
        ensure!(!stdin().is_terminal(), "nothing is piped in; name a file");
        Box::new(stdin())
    } else if path.metadata()?.is_file() {
        return Ok(File::open(path)?);
    } else {
        Box::new(File::open(path)?)
    };
    let mut file = tempfile::tempfile()?;
    std::io::copy(&mut pipe, &mut file)?;
    Ok(file)
}

/// The plays are back by now, so a failure here must not read as a failed restore.
fn recover_key(key: &KeySource, ids: &[i64], folders: &[Option<PathBuf>]) {
    for id in ids {
        for folder in folders.iter().flatten() {
            if let Err(error) = key.recover(*id, folder) {
                tracing::warn!(%error, "cannot put the key to connections back");
            }
        }
    }
}
