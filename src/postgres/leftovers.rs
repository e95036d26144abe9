//! Clearing what an earlier PostgreSQL left behind: processes and lock files.
//!
//! A recorded process id may by now belong to anything, so it is signalled only if the socket
//! recorded beside it still answers.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::time::{Instant, sleep};

use super::POLL_INTERVAL;
use super::folder::{DataFolder, Lock};

const PATIENCE: Duration = Duration::from_secs(60);

/// Returns the lock for the next PostgreSQL to inherit.
pub async fn clear(folder: &DataFolder) -> Result<File> {
    let pid_file = folder.pid_file();
    let lock = wait_for_earlier_processes(folder, &pid_file).await?;
    if let Some(pid) = answering_postmaster(&pid_file) {
        bail!(
            "a PostgreSQL that spinslip did not start (process {pid}) is using {folder}; stop it"
        );
    }
    // PostgreSQL would refuse to start if another process had since been given the id in these.
    for stale in [pid_file, folder.socket().with_added_extension("lock")] {
        match fs::remove_file(&stale) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.with_context(|| format!("cannot remove {}", stale.display()))?,
        }
    }
    Ok(lock)
}

async fn wait_for_earlier_processes(folder: &DataFolder, pid_file: &Path) -> Result<File> {
    let started = Instant::now();
    loop {
        if let Some(lock) = folder.try_lock(Lock::Processes)? {
            return Ok(lock);
        }
        if let Some(orphan) = answering_postmaster(pid_file) {
            let _ = kill(orphan, Signal::SIGINT);
        }
        ensure!(started.elapsed() < PATIENCE, "an earlier PostgreSQL in {folder} does not stop");
        sleep(POLL_INTERVAL).await;
    }
}

fn answering_postmaster(pid_file: &Path) -> Option<Pid> {
    let contents = fs::read_to_string(pid_file).ok()?;
    let lines: Vec<&str> = contents.lines().collect();
    let [pid, _data_dir, _started_at, port, socket_dir, ..] = lines[..] else { return None };
    UnixStream::connect(format!("{socket_dir}/.s.PGSQL.{port}")).ok()?;
    pid.parse().ok().filter(|pid| *pid > 1).map(Pid::from_raw)
}
