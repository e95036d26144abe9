//! Running the binary.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

use super::eventually;

/// Under `/tmp`, which PostgreSQL's user can reach when the tests run as root.
pub fn scratch_dir() -> TempDir {
    tempfile::Builder::new().prefix("spinslip-test-").tempdir_in("/tmp").unwrap()
}

/// The binary, out of reach of the settings of whoever runs the tests.
pub fn spinslip(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spinslip"));
    command
        .args(arguments)
        .env_clear()
        .envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
    command.env("SPINSLIP_LISTEN", "127.0.0.1:0").stdin(Stdio::null());
    command.env("SPINSLIP_COVER_HOSTS", "none");
    command.env("SPINSLIP_SECRET_KEY", "a test key for credentials");
    command.env("SPINSLIP_POSTGRES_BIN", super::database::postgres_binaries());
    command
}

/// Runs a command on the private PostgreSQL of a data folder.
pub async fn run_in(data_dir: &Path, arguments: &[&str]) -> Finished {
    Process::run(spinslip(arguments).env("SPINSLIP_DATA_DIR", data_dir)).await
}

/// Under root, the owner of a data folder is PostgreSQL's user.
pub fn as_owner_of<'a>(path: &Path, command: &'a mut Command) -> &'a mut Command {
    command.uid(path.metadata().unwrap().uid())
}

/// A zombie that nobody reaps counts as gone.
pub fn is_alive(pid: Pid) -> bool {
    match fs::read_to_string(format!("/proc/{pid}/stat")) {
        Ok(stat) => !stat.contains(") Z "),
        Err(_) => kill(pid, None).is_ok(),
    }
}

/// A child whose output goes to files. It is killed when dropped.
pub struct Process {
    child: Child,
    output: TempDir,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let output = scratch_dir();
        command.stdout(File::create(output.path().join("stdout")).unwrap());
        Self::spawn_logging_to(command, output)
    }

    /// For a command whose standard output is already set.
    pub fn spawn_logging_to(command: &mut Command, output: TempDir) -> Self {
        command.stderr(File::create(output.path().join("stderr")).unwrap());
        Self { child: command.spawn().unwrap(), output }
    }

    /// Runs a command to its end.
    pub async fn run(command: &mut Command) -> Finished {
        Self::spawn(command).finish().await
    }

    pub async fn finish(&mut self) -> Finished {
        let status = self.wait().await;
        Finished { status, stdout: self.stdout(), stderr: self.stderr() }
    }

    pub fn stdout(&self) -> String {
        fs::read_to_string(self.output.path().join("stdout")).unwrap()
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(self.output.path().join("stderr")).unwrap()
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().cast_signed())
    }

    pub fn signal(&self, signal: Signal) {
        kill(self.pid(), signal).unwrap();
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    pub async fn wait(&mut self) -> ExitStatus {
        eventually("the process exits", async || self.exit_status()).await
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let log = self.stderr();
            let last_lines: Vec<_> = log.lines().rev().take(20).collect();
            last_lines.iter().rev().for_each(|line| eprintln!("log: {line}"));
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn success(&self) -> &str {
        assert!(self.status.success(), "{self:?}");
        self.stdout.trim_end()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.success()).unwrap()
    }

    /// Asserts a failure reported in one line that holds `expected`.
    #[track_caller]
    pub fn assert_error(&self, expected: &str) {
        assert!(matches!(self.status.code(), Some(1 | 2)), "{self:?}");
        assert_eq!(self.stderr.lines().count(), 1, "{self:?}");
        assert!(self.stderr.starts_with("error: ") && self.stderr.contains(expected), "{self:?}");
    }
}
