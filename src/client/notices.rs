//! What a person should hear once, left by processes that have nobody to tell.

use std::io;
use std::path::PathBuf;

use uuid::Uuid;

use super::disk::{self, TempFolder};

#[derive(Clone)]
pub struct Notices {
    pub(super) folder: PathBuf,
    pub(super) temp_folder: TempFolder,
}

impl Notices {
    /// A notice that cannot be written stops nothing: `status` still counts what was set aside.
    pub(super) fn leave(&self, text: &str) {
        self.leave_as(&Uuid::now_v7().to_string(), text);
    }

    /// Leaves one that can be withdrawn by its name, should it stop being true unheard.
    pub(super) fn leave_as(&self, name: &str, text: &str) {
        let _ = self.temp_folder.replace(&self.folder.join(name), text.as_bytes());
    }

    pub(super) fn withdraw(&self, name: &str) {
        let _ = disk::remove(&self.folder.join(name));
    }

    /// Hands over each notice, oldest first. Of two callers, the one that removes it gets it.
    pub fn take(&self, mut show: impl FnMut(&str)) -> io::Result<()> {
        let mut names = disk::names(&self.folder)?;
        names.sort();
        for path in names.iter().map(|name| self.folder.join(name)) {
            if let Some(text) = disk::read(&path)?
                && disk::remove(&path)?
            {
                show(&String::from_utf8_lossy(&text));
            }
        }
        Ok(())
    }
}

/// "1 entry", "2 entries".
pub(super) fn entries(count: usize) -> String {
    format!("{count} {}", if count == 1 { "entry" } else { "entries" })
}
