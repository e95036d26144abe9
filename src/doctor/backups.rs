//! Whether the last backup is recent, and would restore.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use chrono::Utc;

use super::{Findings, Installation, Status};
use crate::backup::{BackupFolder, CheckedBackup, INTERVAL, StoredBackup, is_under_half};
use crate::words::{Count, sentence, time_span};

pub(super) fn check(installation: &Installation) -> Findings {
    let mut findings = Findings::of("backups");
    let checkup = installation.checkup.as_ref().ok();
    let status = checkup.and_then(|it| it.backups.as_ref());
    if let Some(failure) = status.and_then(|it| it.failure.as_ref()) {
        findings.add(
            Status::Problem,
            sentence(&format!("The last automatic backup failed: {}", failure.reason)),
            "Give its folder room, and let the server's user write there. Then press “Back up now” on the Backups page.",
        );
    }
    let backups = installation.backup_folder.as_ref().map(|folder| (folder, folder.list()));
    let is_off = status.is_some_and(|it| it.folder.is_none());
    match backups {
        Some((folder, Err(error))) => findings.add(
            Status::Problem,
            format!("{folder} cannot be read: {error}."),
            "Check that it is a folder, and run this as the server's user.",
        ),
        Some((folder, Ok(backups))) if !backups.is_empty() => {
            if let Some(early) = backups.iter().find(|it| it.is_from_the_future()) {
                let advice = "If the clock is right now, move that file out of the folder.";
                findings.add(Status::Warning, format!("{} is dated in the future.", early.path.display()), advice);
            }
            check_last(&backups[0], folder, installation, &mut findings);
        }
        Some((folder, _)) if !is_off => {
            let message = format!("There is no backup in {folder}.");
            if checkup.and_then(|it| it.history.as_ref()).is_some_and(|it| it.plays == 0) {
                findings.add_ok(format!("{message} No play needs one yet."));
            } else {
                let advice = "A running server makes one within a minute. Or run `spinslip backup FILE`.";
                findings.add(Status::Problem, message, advice);
            }
        }
        _ => findings.add(
            Status::Warning,
            "No automatic backups are being made.",
            "Run the server with SPINSLIP_BACKUP_DIR set and without --no-backups, or run `spinslip backup FILE` every day.",
        ),
    }
    findings
}

fn check_last(
    last: &StoredBackup,
    folder: &BackupFolder,
    installation: &Installation,
    findings: &mut Findings,
) {
    let read = || anyhow::Ok(CheckedBackup::new(&File::open(&last.path)?)?.manifest);
    let (path, age) = (last.path.display(), Utc::now() - last.made_at);
    let contents = match read() {
        Ok(manifest) => manifest.contents,
        Err(error) => {
            return findings.add(
                Status::Problem,
                sentence(&format!("The last backup, {path}, would not restore: {error}")),
                format!("Check that disk, and make another with `spinslip backup {folder}`."),
            );
        }
    };
    let message = format!(
        "The last backup is {} old and whole, with {contents}: {path}.",
        time_span(age.abs())
    );
    let disk_of = |path: &Path| path.metadata().ok().map(|it| it.dev());
    let data_folder = installation.data_folder.as_deref();
    let plays = installation.checkup.as_ref().ok().and_then(|it| Some(it.history.as_ref()?.plays));
    if let Some(plays) = plays.filter(|plays| is_under_half(*plays, contents.plays)) {
        findings.add(
            Status::Problem,
            format!(
                "The database holds {}, and the last backup {contents}.",
                Count(plays).of("play")
            ),
            format!("If you did not remove them yourself, run `spinslip restore {path}`. If you did, run `spinslip backup {folder}`."),
        );
    } else if plays.is_some_and(|plays| is_under_half(contents.plays, plays)) {
        let advice = format!("Most of your plays came after it. Run `spinslip backup {folder}`.");
        findings.add(Status::Warning, message, advice);
    } else if age.abs() > INTERVAL * 2 {
        let advice =
            "One should be made every day. Check that the server is running, without --no-backups.";
        findings.add(Status::Problem, message, advice);
    } else if data_folder.is_some_and(|data| disk_of(data) == disk_of(folder.path())) {
        let advice = "It is on the same disk as your plays. Download one now and then, or set SPINSLIP_BACKUP_DIR to another disk.";
        findings.add(Status::Ok, message, advice);
    } else {
        findings.add_ok(message);
    }
}
