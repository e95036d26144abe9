//! The server's automatic backups. The folder itself says when the last one was made, so each
//! instance that has a folder keeps it up to date, and a restart neither skips nor repeats one.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use chrono::{TimeDelta, Utc};
use tokio::runtime::Handle;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::folder::{BackupFolder, StoredBackup};
use crate::connections::KeySource;
use crate::store::Store;

pub const INTERVAL: TimeDelta = TimeDelta::days(1);

const CHECK_INTERVAL: Duration = Duration::from_secs(60);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(15 * 60);

/// A backup that hangs must end as a failure, or nobody would hear of it.
const TIME_LIMIT: Duration = Duration::from_secs(4 * 60 * 60);

/// It is cheap to clone.
#[derive(Clone)]
pub struct DailyBackups {
    store: Store,
    pub folder: BackupFolder,
    key: Arc<KeySource>,
    stop: CancellationToken,
    one_at_a_time: Arc<Mutex<()>>,
}

impl DailyBackups {
    pub fn new(
        store: Store,
        folder: BackupFolder,
        key: Arc<KeySource>,
        stop: CancellationToken,
    ) -> Self {
        Self { store, folder, key, stop, one_at_a_time: Arc::default() }
    }

    /// Makes a backup whenever one is due, until the server stops.
    pub async fn run(&self) {
        let forever = async {
            loop {
                let has_failed = self.is_due().await && self.back_up().await.is_err();
                sleep(if has_failed { PAUSE_AFTER_FAILURE } else { CHECK_INTERVAL }).await;
            }
        };
        self.stop.run_until_cancelled(forever).await;
    }

    /// Makes a backup now. A failure is an alert until one succeeds.
    pub async fn back_up(&self) -> Result<()> {
        let _turn = self.one_at_a_time.lock().await;
        // The time limit is kept out here, since a disk that hangs blocks the thread.
        let (this, stop) = (self.clone(), self.stop.child_token());
        let _ends_the_attempt = stop.clone().drop_guard();
        let attempt = spawn_blocking(move || {
            Handle::current().block_on(stop.run_until_cancelled(this.add_and_thin()))
        });
        let outcome = match timeout(TIME_LIMIT, attempt).await {
            Ok(ended) => ended?.context("the server is stopping")?,
            Err(_) => Err(anyhow!("it took too long")),
        };
        let failure = outcome.as_ref().err().map(|error| format!("{error:#}"));
        if let Some(reason) = &failure {
            tracing::error!(folder = %self.folder, "the backup failed: {reason}");
        }
        if let Err(error) =
            self.store.record_backup(&self.folder.to_string(), failure.as_deref()).await
        {
            tracing::warn!(%error, "cannot record how the backup went");
        }
        outcome
    }

    /// Newest first.
    pub async fn list(&self) -> std::io::Result<Vec<StoredBackup>> {
        let folder = self.folder.clone();
        spawn_blocking(move || folder.list()).await?
    }

    /// An empty database gets none, so the newest backup after a loss is still the one to restore.
    async fn is_due(&self) -> bool {
        let listens = self.store.counted_listens().await.unwrap_or_default();
        // A history that has just begun, or just been imported, must not wait a day.
        let is_recent = |it: &StoredBackup| {
            !it.is_from_the_future()
                && Utc::now() - it.made_at < INTERVAL
                && it.plays.is_some_and(|plays| plays >= listens - listens / 10)
        };
        let Ok(status) = self.store.backup_status().await else { return false };
        let folder = self.folder.to_string();
        // A restore leaves no folder on record.
        if status.folder.is_none() {
            let _ = self.store.set_backup_folder(Some(&folder)).await;
        }
        let has_failed = status.failure.is_some() && status.folder == Some(folder);
        let has_recent = self.list().await.is_ok_and(|backups| backups.iter().any(is_recent));
        (has_failed || !has_recent) && self.store.holds_data().await.unwrap_or(true)
    }

    async fn add_and_thin(&self) -> Result<()> {
        let (path, manifest) = self.folder.add(&self.store).await?;
        self.folder.thin().context("cannot remove old backups")?;
        self.key.copy_into(self.folder.path()).context("cannot copy the key to connections")?;
        tracing::info!(path = %path.display(), plays = manifest.contents.plays, "made a backup");
        Ok(())
    }
}
