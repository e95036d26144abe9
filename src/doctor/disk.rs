//! Whether there is room for plays and for backups.

use std::path::Path;

use super::{Findings, Installation, Status};
use crate::backup::free_bytes;
use crate::words::Size;

/// PostgreSQL's log of writes grows 16 MB at a time, and to a gigabyte during an import.
const NEARLY_FULL: Size = Size(200_000_000);
const FILLING_UP: Size = Size(1_000_000_000);

pub(super) fn check(installation: &Installation) -> Findings {
    let mut findings = Findings::of("disk");
    match &installation.data_folder {
        Some(folder) => check_room(folder, "No play can be stored once it is full.", &mut findings),
        None => findings.add(
            Status::NotChecked,
            "The disk of your own PostgreSQL cannot be seen from here.",
            "Watch its free space where it runs.",
        ),
    }
    if let Some(folder) = &installation.backup_folder
        && installation.data_folder.as_ref().is_none_or(|data| !folder.path().starts_with(data))
    {
        check_room(folder.path(), "No backup can be made once it is full.", &mut findings);
    }
    findings
}

fn check_room(folder: &Path, consequence: &str, findings: &mut Findings) {
    // A folder that is yet to be made will be on the disk of the one above it.
    let free = folder.ancestors().chain([Path::new(".")]).find_map(|it| free_bytes(it).ok());
    let Some(free) = free else { return };
    let message = format!("{free} is free for {}.", folder.display());
    let advice = format!("Free some space, or move the folder to a larger disk. {consequence}");
    if free < NEARLY_FULL {
        findings.add(Status::Problem, format!("Only {message}"), advice);
    } else if free < FILLING_UP {
        findings.add(Status::Warning, format!("Only {message}"), advice);
    } else {
        findings.add_ok(message);
    }
}
