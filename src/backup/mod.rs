//! Backups: the file, a folder of them, and making one every day.

mod daily;
mod file;
mod folder;
mod retention;

pub use self::daily::{DailyBackups, INTERVAL};
pub use self::file::{CheckedBackup, Fault, Manifest, write};
pub use self::folder::{BackupFolder, StoredBackup, free_bytes};

/// So large a drop is likelier to be a lost database than anybody's wish.
pub fn is_under_half(plays: i64, of: i64) -> bool {
    2 * plays < of
}
