//! Keeping the private PostgreSQL running, also through the loss and restore of its folder.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::sleep;

use super::cluster::{Cluster, IfMissing};
use super::folder::{DataFolder, Lock};
use super::postmaster::Postmaster;

const WATCH_INTERVAL: Duration = Duration::from_secs(1);

pub struct Supervisor {
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

/// A cluster, with the locks that make it this process's to run.
struct LockedCluster {
    cluster: Cluster,
    chosen_binaries: Option<PathBuf>,
    kinds: &'static [Lock],
    locks: Vec<File>,
}

impl Supervisor {
    /// `None` if another process holds one of the locks.
    pub async fn try_start(
        folder: &DataFolder,
        kinds: &'static [Lock],
        chosen_binaries: Option<PathBuf>,
        if_missing: IfMissing,
    ) -> Result<Option<Self>> {
        let locked = LockedCluster::try_new(folder, kinds, chosen_binaries, if_missing).await?;
        let Some(locked) = locked else { return Ok(None) };
        let postmaster = Postmaster::start(&locked.cluster).await?;
        let (stop, stopped) = oneshot::channel();
        Ok(Some(Self { stop, task: tokio::spawn(locked.supervise(postmaster, stopped)) }))
    }

    pub async fn stop(self) {
        drop(self.stop);
        let _ = self.task.await;
    }
}

impl LockedCluster {
    async fn try_new(
        folder: &DataFolder,
        kinds: &'static [Lock],
        chosen_binaries: Option<PathBuf>,
        if_missing: IfMissing,
    ) -> Result<Option<Self>> {
        let mut locks = Vec::new();
        for kind in kinds {
            let Some(lock) = folder.try_lock(*kind)? else { return Ok(None) };
            locks.push(lock);
        }
        let cluster = Cluster::prepare(folder.reopen()?, chosen_binaries.as_deref(), if_missing);
        Ok(Some(Self { cluster: cluster.await?, chosen_binaries, kinds, locks }))
    }

    async fn supervise(mut self, mut postmaster: Postmaster, mut stop: oneshot::Receiver<()>) {
        loop {
            tokio::select! {
                _ = &mut stop => break,
                status = postmaster.exited() => {
                    tracing::error!(status, "the private PostgreSQL stopped; starting it again");
                }
                () = self.until_out_of_reach() => {
                    tracing::error!("the private PostgreSQL's socket has gone; starting it again");
                    postmaster.stop().await;
                }
            }
            postmaster = tokio::select! {
                _ = &mut stop => return,
                restarted = self.restart() => restarted,
            };
        }
        postmaster.stop().await;
        // Succeeds only for a folder that held nothing but the socket.
        let _ = std::fs::remove_dir(self.cluster.folder.socket_dir());
    }

    /// A cleaner of `/tmp` can remove the socket, and PostgreSQL would run on with no way in.
    async fn until_out_of_reach(&self) {
        while self.cluster.folder.socket().exists() && self.is_in_place() {
            sleep(WATCH_INTERVAL).await;
        }
    }

    /// Whether the folder is still the one that was locked, with a cluster in it.
    fn is_in_place(&self) -> bool {
        let folder = &self.cluster.folder;
        let held = self.locks.first().and_then(|lock| lock.metadata().ok());
        let named = folder.lock_path(self.kinds[0]).metadata().ok();
        held.zip(named).is_some_and(|(held, named)| held.ino() == named.ino())
            && folder.has_cluster()
    }

    async fn restart(&mut self) -> Postmaster {
        let mut delay = Duration::from_millis(100);
        loop {
            sleep(delay).await;
            let start = async {
                self.wait_for_folder().await?;
                Postmaster::start(&self.cluster).await
            };
            match start.await {
                Ok(postmaster) => {
                    tracing::info!("the private PostgreSQL is back");
                    return postmaster;
                }
                Err(error) => tracing::error!("{error:#}"),
            }
            delay = (delay * 2).min(Duration::from_secs(10));
        }
    }

    /// No empty database is made in place of a lost one. The locks are let go, so that a restore can run.
    async fn wait_for_folder(&mut self) -> Result<()> {
        if !self.is_in_place() {
            self.locks.clear();
            tracing::error!(
                "the database in {} has gone; waiting until it is put back, or `spinslip restore` has run",
                self.cluster.folder
            );
        }
        while self.locks.is_empty() {
            sleep(WATCH_INTERVAL).await;
            let (folder, binaries) = (&self.cluster.folder, self.chosen_binaries.clone());
            if folder.has_cluster()
                && let Some(back) =
                    Self::try_new(folder, self.kinds, binaries, IfMissing::Refuse).await?
            {
                *self = back;
            }
        }
        Ok(())
    }
}
