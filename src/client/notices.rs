//! Background processes have no terminal, so they leave notices for a later command to print.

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

    /// Leaves a named notice, which can be withdrawn if it stops being true before it is printed.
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

/// Formats a count as "1 entry" or "2 entries".
pub(super) fn entries(count: usize) -> String {
    format!("{count} {}", if count == 1 { "entry" } else { "entries" })
}
