//! A folder of backups, each named by its time. Any other file in it is left alone.

use std::fmt;
use std::fs::{self, DirBuilder, DirEntry, File};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};
use nix::sys::statvfs::statvfs;

use super::file::{CheckedBackup, Manifest, write};
use super::retention::{Candidate, kept};
use crate::draft_file::{DRAFT_PREFIX, DraftFile, give_to_owner_of};
use crate::store::Store;
use crate::words::Size;

/// The time is in UTC.
const FILE_NAME: &str = "spinslip-%Y-%m-%d-%H%M%S.backup";

/// A draft that has not grown for this long was left by a process that was killed.
const DRAFT_LIFETIME: Duration = Duration::from_secs(15 * 60);

#[derive(Clone)]
pub struct BackupFolder(PathBuf);

pub struct StoredBackup {
    pub name: String,
    pub path: PathBuf,
    pub made_at: DateTime<Utc>,
    pub size: Size,
    /// `None` if the file cannot be read as a backup.
    pub plays: Option<i64>,
}

impl BackupFolder {
    pub fn new(path: &Path) -> std::io::Result<Self> {
        std::path::absolute(path).map(Self)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Newest first, and then any that a wrong clock has dated in the future.
    pub fn list(&self) -> std::io::Result<Vec<StoredBackup>> {
        let mut backups: Vec<_> = self.entries()?.iter().filter_map(StoredBackup::of).collect();
        backups
            .sort_by_key(|backup| (backup.is_from_the_future(), std::cmp::Reverse(backup.made_at)));
        Ok(backups)
    }

    /// Makes a backup, and returns its path. It blocks.
    pub async fn add(&self, store: &Store) -> Result<(PathBuf, Manifest)> {
        if !self.0.exists() {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
            give_to_owner_of(&self.0.join(".."), &File::open(&self.0)?)?;
        }
        self.remove_abandoned_drafts()?;
        // The database may be on this disk too, and takes no plays once it is full.
        let last_size = self.list()?.first().map_or(0, |last| last.size.0);
        let free = free_bytes(&self.0)?;
        ensure!(free.0 >= 2 * last_size, "its disk has only {free} free");

        let path = self.0.join(Utc::now().format(FILE_NAME).to_string());
        let draft = DraftFile::for_owner_of_folder(&path)?;
        let manifest = write(store, draft.file()).await?;
        draft.replace()?;
        Ok((path, manifest))
    }

    /// Removes the backups that others of about their age make needless.
    pub(super) fn thin(&self) -> std::io::Result<()> {
        let (backups, candidates): (Vec<_>, Vec<_>) = (self.list()?.into_iter())
            .filter(|it| !it.is_from_the_future())
            .filter_map(|it| Some((it.path, Candidate { made_at: it.made_at, plays: it.plays? })))
            .unzip();
        let marked: Vec<_> = backups.iter().zip(kept(&candidates)).collect();
        // Each run is a backup that is kept, and the older ones that it stands for.
        for run in marked.chunk_by(|_, (_, is_kept)| !is_kept).filter(|run| run.len() > 1) {
            let is_whole =
                |path| File::open(path).is_ok_and(|file| CheckedBackup::new(&file).is_ok());
            for (path, _) in run.iter().skip_while(|(path, _)| !is_whole(path)).skip(1) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    fn remove_abandoned_drafts(&self) -> std::io::Result<()> {
        for entry in self.entries()? {
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX)
                && age().is_some_and(|age| age > DRAFT_LIFETIME)
            {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }

    fn entries(&self) -> std::io::Result<Vec<DirEntry>> {
        match fs::read_dir(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries?.collect(),
        }
    }
}

impl fmt::Display for BackupFolder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(formatter)
    }
}

impl StoredBackup {
    pub fn is_from_the_future(&self) -> bool {
        self.made_at > Utc::now() + TimeDelta::hours(1)
    }

    fn of(entry: &DirEntry) -> Option<Self> {
        let (name, path) = (entry.file_name().into_string().ok()?, entry.path());
        let made_at = NaiveDateTime::parse_from_str(&name, FILE_NAME).ok()?.and_utc();
        let size = Size(entry.metadata().ok().filter(|found| found.is_file())?.len());
        let manifest = File::open(&path).ok().and_then(|file| Manifest::of(&file).ok());
        Some(Self { name, path, made_at, size, plays: manifest.map(|it| it.contents.plays) })
    }
}

/// What is left on a folder's disk for a user other than root.
#[allow(clippy::useless_conversion, reason = "both numbers have 32 bits on some systems")]
pub fn free_bytes(folder: &Path) -> std::io::Result<Size> {
    let disk = statvfs(folder)?;
    Ok(Size(u64::from(disk.blocks_available()) * u64::from(disk.fragment_size())))
}
