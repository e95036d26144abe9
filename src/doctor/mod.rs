//! Checks of what surrounds the server. Each finding that is not good says what to do.

mod backups;
mod clock;
mod database;
mod disk;
mod proxy;

use std::path::PathBuf;

use serde::Serialize;

use crate::backup::BackupFolder;
use crate::store::Checkup;

pub struct Installation {
    pub checkup: anyhow::Result<Checkup>,
    /// That of the private PostgreSQL, if there is one.
    pub data_folder: Option<PathBuf>,
    pub backup_folder: Option<BackupFolder>,
    pub public_url: Option<String>,
}

#[derive(Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub status: Status,
    pub message: String,
    pub advice: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    NotChecked,
    Warning,
    /// Plays are not being stored, or could be lost.
    Problem,
}

/// What a check has found so far.
struct Findings {
    check: &'static str,
    list: Vec<Finding>,
}

pub async fn examine(installation: Installation) -> Vec<Finding> {
    let checks = [
        database::check(&installation),
        disk::check(&installation),
        clock::check(installation.checkup.as_ref().ok()),
        backups::check(&installation),
        proxy::check(installation.public_url.as_deref()).await,
    ];
    checks.into_iter().flat_map(|findings| findings.list).collect()
}

impl Findings {
    fn of(check: &'static str) -> Self {
        Self { check, list: Vec::new() }
    }

    fn add(&mut self, status: Status, message: impl Into<String>, advice: impl Into<String>) {
        let (message, advice) = (message.into(), Some(advice.into()));
        self.list.push(Finding { check: self.check, status, message, advice });
    }

    fn add_ok(&mut self, message: String) {
        self.list.push(Finding { check: self.check, status: Status::Ok, message, advice: None });
    }

    /// Says that all is well, if nothing else has been found.
    fn or_ok(mut self, message: String) -> Self {
        if self.list.is_empty() {
            self.add_ok(message);
        }
        self
    }
}
