//! Noting what each sender delivers. The notes are gathered in memory, so that they cost a batch
//! nothing. A crash loses the last few, and no play.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use chrono::Utc;

use super::Ingest;
use crate::mutex::lock;
use crate::store::{AccountId, StoreError, SyncEntry};
use crate::wire::Receipt;

#[derive(Clone, Default)]
pub struct SyncLog {
    unsaved: Arc<Mutex<HashMap<(AccountId, String), SyncEntry>>>,
    saving: Arc<tokio::sync::Mutex<()>>,
}

impl SyncLog {
    pub(super) fn note_request(&self, account: AccountId, sender: &str, receipt: &Receipt) {
        self.change(account, sender, |entry| {
            entry.requests += 1;
            entry.inserted += receipt.inserted as i64;
            entry.duplicates += receipt.duplicates as i64;
        });
    }

    pub(super) fn note_rejection(&self, account: AccountId, sender: &str) {
        self.change(account, sender, |entry| entry.rejected += 1);
    }

    fn change(&self, account: AccountId, sender: &str, change: impl FnOnce(&mut SyncEntry)) {
        let mut unsaved = lock(&self.unsaved);
        let entry = unsaved.entry((account, sender.to_owned())).or_default();
        entry.at = Utc::now();
        change(entry);
    }
}

impl Ingest {
    /// Once this returns, the database has every note that this process made before the call.
    pub async fn save_sync_log(&self) -> Result<(), StoreError> {
        let _saving = self.sync_log.saving.lock().await;
        let entries = Vec::from_iter(lock(&self.sync_log.unsaved).drain());
        if entries.is_empty() { Ok(()) } else { self.store.add_to_sync_log(&entries).await }
    }
}
