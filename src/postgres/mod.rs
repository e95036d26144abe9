//! The private PostgreSQL: found or downloaded, started as a child, and watched.
//!
//! Whoever holds the owner lock runs it: the server for as long as it is up, and otherwise each
//! command for as long as it takes.

mod binaries;
mod cluster;
mod download;
mod folder;
mod leftovers;
mod postmaster;
mod runner;
mod version;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use anyhow::{Result, bail};
use sqlx::postgres::PgConnectOptions;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use self::cluster::Cluster;
use self::folder::{DataFolder, Lock};
use self::postmaster::Postmaster;

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// How long to wait for a command, or a server that is starting or stopping, to let go.
const OWNER_PATIENCE: Duration = Duration::from_secs(120);

/// How long a new server waits for one that was just told to stop.
const HANDOVER_PATIENCE: Duration = Duration::from_secs(3);

/// Where the data lives unless the user says otherwise.
pub fn default_data_dir() -> Option<PathBuf> {
    // PostgreSQL will not run as root, and no other user can enter root's home.
    if nix::unistd::geteuid().is_root() {
        return Some(PathBuf::from("/var/lib/spinslip"));
    }
    dirs::data_local_dir().map(|folder| folder.join("spinslip"))
}

/// A running private PostgreSQL.
pub struct PrivatePostgres {
    options: PgConnectOptions,
    /// Absent when another process, the server, runs it.
    supervisor: Option<Supervisor>,
    _locks: Vec<File>,
}

struct Supervisor {
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl PrivatePostgres {
    /// Starts it for the server, which shares it with commands.
    pub async fn for_server(data_dir: &Path, binaries: Option<&Path>) -> Result<Self> {
        let folder = DataFolder::open(data_dir)?;
        let started = Instant::now();
        loop {
            if let Some(owner) = folder.try_lock(Lock::Owner)?
                && let Some(server) = folder.try_lock(Lock::Server)?
            {
                return Self::start(folder, binaries, vec![server, owner]).await;
            }
            if started.elapsed() > HANDOVER_PATIENCE && folder.is_locked(Lock::Server)? {
                bail!(
                    "another spinslip server is using {folder}; stop it or choose another --data-dir"
                );
            }
            wait_for_owner(&folder, started).await?;
        }
    }

    /// Borrows the server's if that is up, and otherwise starts it.
    pub async fn for_command(data_dir: &Path, binaries: Option<&Path>) -> Result<Self> {
        let folder = DataFolder::open(data_dir)?;
        let started = Instant::now();
        loop {
            if let Some(owner) = folder.try_lock(Lock::Owner)? {
                return Self::start(folder, binaries, vec![owner]).await;
            }
            // Another command's is never borrowed: it could stop at any moment.
            let options = folder.connect_options();
            if folder.is_locked(Lock::Server)? && postmaster::is_ready(&options).await {
                return Ok(Self { options, supervisor: None, _locks: Vec::new() });
            }
            wait_for_owner(&folder, started).await?;
        }
    }

    async fn start(folder: DataFolder, binaries: Option<&Path>, locks: Vec<File>) -> Result<Self> {
        let options = folder.connect_options();
        let cluster = Cluster::prepare(folder, binaries).await?;
        let postmaster = Postmaster::start(&cluster).await?;
        let (stop, stopped) = oneshot::channel();
        let task = tokio::spawn(supervise(cluster, postmaster, stopped));
        Ok(Self { options, supervisor: Some(Supervisor { stop, task }), _locks: locks })
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        self.options.clone()
    }

    /// Shuts it down cleanly, if this process started it.
    pub async fn stop(self) {
        if let Some(Supervisor { stop, task }) = self.supervisor {
            drop(stop);
            let _ = task.await;
        }
    }
}

async fn wait_for_owner(folder: &DataFolder, since: Instant) -> Result<()> {
    if since.elapsed() > OWNER_PATIENCE {
        bail!("another spinslip process is using {folder}; try again when it has finished");
    }
    if since.elapsed() > 2 * HANDOVER_PATIENCE {
        static SAID: Once = Once::new();
        SAID.call_once(|| {
            tracing::warn!("waiting for another spinslip process to finish with {folder}")
        });
    }
    sleep(POLL_INTERVAL).await;
    Ok(())
}

async fn supervise(cluster: Cluster, mut postmaster: Postmaster, mut stop: oneshot::Receiver<()>) {
    loop {
        tokio::select! {
            _ = &mut stop => break,
            status = postmaster.exited() => {
                tracing::error!(status, "the private PostgreSQL stopped; starting it again");
            }
            () = socket_removed(&cluster.folder) => {
                tracing::error!("the private PostgreSQL's socket has gone; starting it again");
                postmaster.stop().await;
            }
        }
        postmaster = tokio::select! {
            _ = &mut stop => return,
            restarted = restart(&cluster) => restarted,
        };
    }
    postmaster.stop().await;
    // Succeeds only for a folder that held nothing but the socket.
    let _ = std::fs::remove_dir(cluster.folder.socket_dir());
}

/// A cleaner of `/tmp` can do this, and PostgreSQL would run on with no way in.
async fn socket_removed(folder: &DataFolder) {
    while folder.socket().exists() {
        sleep(Duration::from_secs(2)).await;
    }
}

async fn restart(cluster: &Cluster) -> Postmaster {
    let mut delay = Duration::from_millis(100);
    loop {
        sleep(delay).await;
        match Postmaster::start(cluster).await {
            Ok(postmaster) => {
                tracing::info!("the private PostgreSQL is back");
                return postmaster;
            }
            Err(error) => tracing::error!("{error:#}"),
        }
        delay = (delay * 2).min(Duration::from_secs(10));
    }
}
