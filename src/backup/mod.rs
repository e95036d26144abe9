//! Backups: the file, a folder of them, and making one every day.

mod daily;
mod file;
mod folder;
mod retention;

pub use self::daily::{DailyBackups, INTERVAL};
pub use self::file::{CheckedBackup, Manifest, write};
pub use self::folder::{BackupFolder, StoredBackup, free_bytes};
