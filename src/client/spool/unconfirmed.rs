//! The keys of entries that were sent and got no clear answer, so the destination may hold them.
//!
//! Only `logout` reads them, to word its list. A failure to save them therefore stops no request.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Spool;
use crate::client::{Entry, disk, stored};

/// One request. Its keys stay unconfirmed unless an outcome is reported, as after a crash.
pub(in crate::client) struct Attempt<'a> {
    spool: &'a Spool,
    earlier: BTreeSet<String>,
    keys: BTreeSet<String>,
}

impl Spool {
    /// The caller must hold the flush lock.
    pub(in crate::client) fn begin_attempt(&self, entries: &[Entry]) -> Attempt<'_> {
        let (earlier, keys) = (self.unconfirmed(), entries.iter().map(Entry::key).collect());
        self.save_unconfirmed(&(&earlier | &keys));
        Attempt { spool: self, earlier, keys }
    }

    pub(in crate::client) fn unconfirmed(&self) -> BTreeSet<String> {
        stored::load(&self.unconfirmed_file()).ok().flatten().unwrap_or_default()
    }

    fn save_unconfirmed(&self, keys: &BTreeSet<String>) {
        let file = self.unconfirmed_file();
        let _ = if keys.is_empty() {
            disk::remove(&file).map(drop)
        } else {
            stored::encode(keys).and_then(|it| self.state_dir.temp_folder().replace(&file, &it))
        };
    }

    fn unconfirmed_file(&self) -> PathBuf {
        self.folder.join("unconfirmed.json")
    }
}

impl Attempt<'_> {
    pub fn delivered(&self) {
        self.spool.save_unconfirmed(&(&self.earlier - &self.keys));
    }

    /// An earlier attempt with the same entries may still have stored them.
    pub fn stored_nothing(&self) {
        self.spool.save_unconfirmed(&self.earlier);
    }
}
