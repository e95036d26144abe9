//! The setting that says where the automatic backups are.

use std::path::PathBuf;

use anyhow::Result;

use super::database::DatabaseArgs;
use crate::backup::BackupFolder;

#[derive(clap::Args)]
pub struct BackupFolderArg {
    /// Where the daily backups are kept, best on another disk [default: `backups` in the data folder]
    #[arg(long, value_name = "DIR", env = "SPINSLIP_BACKUP_DIR")]
    pub backup_dir: Option<PathBuf>,
}

impl BackupFolderArg {
    pub fn find(&self, database: &DatabaseArgs) -> Result<Option<BackupFolder>> {
        let by_default = database.data_folder().map(|folder| folder.join("backups"));
        let path = self.backup_dir.clone().or(by_default);
        Ok(path.as_deref().map(BackupFolder::new).transpose()?)
    }
}
