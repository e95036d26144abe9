//! One run of the `postgres` process, which cannot outlive us.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStdin};
use tokio::time::{sleep, timeout};

use super::cluster::Cluster;
use super::folder::{DataFolder, PORT, open_for_append};
use super::{POLL_INTERVAL, leftovers};

/// Forks a watchdog, then becomes PostgreSQL. The watchdog reads a pipe from us. The end of the
/// pipe, which also comes when we are killed, stops PostgreSQL cleanly; a line dismisses the
/// watchdog. It is forked twice, since PostgreSQL takes an unknown child's exit for a crash.
const WATCHED_EXEC: &str = r#"
exec 3<&0
( (read -r _ <&3 || kill -INT $$) >/dev/null 2>&1 & )
exec "$@" </dev/null 3<&-
"#;

/// Given on the command line, where no configuration file can overrule them.
const SETTINGS: &[&str] = &[
    "fsync=on",
    "synchronous_commit=on",
    "full_page_writes=on",
    // On macOS, plain fsync leaves data in the drive's cache.
    #[cfg(target_os = "macos")]
    "wal_sync_method=fsync_writethrough",
    "listen_addresses=",
    "logging_collector=off",
    "log_checkpoints=off",
    "log_min_error_statement=panic",
];

const STOP_PATIENCE: Duration = Duration::from_secs(30);
const MAX_LOG_BYTES: u64 = 4 * 1024 * 1024;

pub struct Postmaster {
    process: Child,
    lifeline: ChildStdin,
    /// Where this run's lines begin in the log.
    log_start: usize,
}

impl Postmaster {
    /// Returns once it is ready, however long its crash recovery needs.
    pub async fn start(cluster: &Cluster) -> Result<Self> {
        let mut postmaster = Self::spawn(cluster).await?;
        let options = cluster.folder.connect_options();
        let ready = async {
            while !is_ready(&options).await && !is_ready_without_socket(&cluster.folder) {
                sleep(POLL_INTERVAL).await;
            }
        };
        tokio::select! {
            () = ready => Ok(postmaster),
            status = postmaster.exited() => {
                let log = cluster.folder.log();
                let reason = last_complaint(&log, postmaster.log_start).unwrap_or(status);
                bail!("the private PostgreSQL did not start: {reason} (see {})", log.display())
            }
        }
    }

    async fn spawn(cluster: &Cluster) -> Result<Self> {
        let folder = &cluster.folder;
        let socket_dir = folder.socket_dir();
        folder.make_private(&socket_dir)?;
        let inherited_lock = leftovers::clear(folder).await?;

        let log = folder.log();
        if fs::metadata(&log).is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            fs::rename(&log, log.with_extension("log.old"))?;
        }

        let mut command = folder.runner.command("/bin/sh");
        command.args(["-c", WATCHED_EXEC, "spinslip-watchdog"]);
        command.arg(cluster.binaries.join("postgres")).arg("-D").arg(folder.cluster());
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        // The setting is a list, so a path with a comma or a space needs quotes.
        let quoted_socket_dir =
            format!("\"{}\"", socket_dir.to_string_lossy().replace('"', "\"\""));
        command.args(["-k", &quoted_socket_dir, "-p", &PORT.to_string()]);
        // The lock file is passed as stdout, which is unused, so that
        // every child inherits the lock.
        command.stdin(Stdio::piped()).stdout(inherited_lock).stderr(open_for_append(&log)?);

        let log_start = fs::metadata(&log)?.len() as usize;
        let mut process = command.spawn().context("cannot start the private PostgreSQL")?;
        let lifeline = process.stdin.take().expect("standard input is piped");
        Ok(Self { process, lifeline, log_start })
    }

    /// Waits for it to end by itself, and says how it did.
    pub async fn exited(&mut self) -> String {
        let status = self.process.wait().await;
        // Its id is free for reuse now, and must not be signalled.
        let _ = self.lifeline.write_all(b"\n").await;
        status.map_or_else(|error| error.to_string(), |status| status.to_string())
    }

    pub async fn stop(mut self) {
        if let Some(pid) = self.process.id() {
            let _ = kill(Pid::from_raw(pid.cast_signed()), Signal::SIGINT);
        }
        if timeout(STOP_PATIENCE, self.exited()).await.is_err() {
            tracing::warn!("the private PostgreSQL is still shutting down");
        }
    }
}

/// Also true when it refuses us for good, which opening the store will then report.
pub async fn is_ready(options: &PgConnectOptions) -> bool {
    match timeout(Duration::from_secs(5), PgConnection::connect_with(options)).await {
        Ok(Ok(connection)) => connection.close().await.is_ok(),
        Ok(Err(sqlx::Error::Database(refusal))) => !refusal.is_transient_in_connect_phase(),
        _ => false,
    }
}

/// If its socket was removed as it started, no connection will ever tell. A running server then starts
/// it again, and a first start fails. The pid file is this run's, since an earlier one is removed.
fn is_ready_without_socket(folder: &DataFolder) -> bool {
    let pid_file = fs::read_to_string(folder.pid_file()).unwrap_or_default();
    pid_file.lines().next_back().map(str::trim) == Some("ready") && !folder.socket().exists()
}

fn last_complaint(log: &Path, start: usize) -> Option<String> {
    let log = fs::read(log).ok()?;
    let log = String::from_utf8_lossy(log.get(start..)?);
    let mut recent_lines = log.lines().rev();
    let fatal =
        recent_lines.find_map(|line| line.split_once("FATAL:").or(line.split_once("PANIC:")));
    let complaint = fatal.map(|(_, complaint)| complaint).or(log.lines().next_back())?;
    Some(complaint.trim().to_owned())
}
