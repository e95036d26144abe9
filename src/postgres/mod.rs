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
mod supervisor;
mod version;

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use anyhow::{Result, bail};
use sqlx::postgres::PgConnectOptions;
use tokio::time::{Instant, sleep};

pub use self::cluster::IfMissing;
use self::folder::{DataFolder, Lock};
use self::supervisor::Supervisor;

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
}

impl PrivatePostgres {
    /// Starts it for the server, which shares it with commands.
    pub async fn for_server(data_dir: &Path, binaries: Option<PathBuf>) -> Result<Self> {
        let folder = DataFolder::open(data_dir)?;
        let (options, started) = (folder.connect_options(), Instant::now());
        loop {
            let (locks, if_missing) = (&[Lock::Owner, Lock::Server], IfMissing::CreateFirst);
            let supervisor =
                Supervisor::try_start(&folder, locks, binaries.clone(), if_missing).await?;
            if supervisor.is_some() {
                return Ok(Self { options, supervisor });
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
    pub async fn for_command(
        data_dir: &Path,
        binaries: Option<PathBuf>,
        if_missing: IfMissing,
    ) -> Result<Self> {
        if_missing.check(data_dir)?;
        let folder = DataFolder::open(data_dir)?;
        let (options, started) = (folder.connect_options(), Instant::now());
        loop {
            let supervisor =
                Supervisor::try_start(&folder, &[Lock::Owner], binaries.clone(), if_missing)
                    .await?;
            // Another command's is never borrowed: it could stop at any moment.
            if supervisor.is_some()
                || (folder.is_locked(Lock::Server)? && postmaster::is_ready(&options).await)
            {
                return Ok(Self { options, supervisor });
            }
            wait_for_owner(&folder, started).await?;
        }
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        self.options.clone()
    }

    /// Shuts it down cleanly, if this process started it.
    pub async fn stop(self) {
        if let Some(supervisor) = self.supervisor {
            supervisor.stop().await;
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
