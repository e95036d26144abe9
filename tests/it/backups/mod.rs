//! Backups, by command and by the day, and restoring them.

mod daily;
mod files;
mod lost_folder;
mod round_trip;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::*;

/// A backup's path in a folder of its own.
pub struct Backup {
    pub path: PathBuf,
    folder: TempDir,
}

impl Backup {
    pub async fn of(database: &Database) -> Self {
        let folder = scratch_dir();
        let backup = Self { path: folder.path().join("all.backup"), folder };
        database.run(&["backup", backup.name()]).await.success();
        backup
    }

    pub fn name(&self) -> &str {
        self.path.to_str().unwrap()
    }

    pub async fn restored(&self) -> Database {
        let database = Database::create().await;
        database.run(&["restore", self.name()]).await.success();
        database
    }
}

async fn with_plays(count: usize) -> Fixture {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..count)).await.json(200);
    app
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

pub async fn until_backed_up(folder: &Path) -> PathBuf {
    let newest = async || names_in(folder).into_iter().rfind(|name| name.ends_with(".backup"));
    folder.join(eventually("there is a backup", newest).await)
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}
