//! A state folder, and the binary run on it.

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use uuid::Uuid;

use super::{Finished, Process, feed, scratch_dir, spinslip, titles, until};

/// Dropping it deletes the credential, on which any drainer left over exits.
pub struct Machine(TempDir);

impl Machine {
    pub fn new() -> Self {
        Self(scratch_dir())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(&self, contents: impl AsRef<[u8]>) -> String {
        let path = self.path(&Uuid::new_v4().to_string());
        fs::write(&path, contents).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// A command that starts no drainer.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = spinslip(arguments);
        command.env("SPINSLIP_STATE_DIR", self.path("state")).env("SPINSLIP_NO_DRAIN", "1");
        command
    }

    /// A command as a user runs it, drainers and all.
    pub fn draining(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(arguments);
        command.env_remove("SPINSLIP_NO_DRAIN");
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Finished {
        Process::run(&mut self.command(arguments)).await
    }

    pub fn login(&self, url: &str, token: &str) -> Command {
        let mut command = self.command(&["login", "--server", url, "--token-stdin"]);
        command.stdin(File::open(self.file(format!("{token}\n"))).unwrap());
        command
    }

    /// Runs `login` with a secret and these flags alone.
    pub async fn login_again(&self, secret: &str, flags: &[&str]) -> Finished {
        let mut command = self.command(&["login"]);
        command.args(flags).stdin(File::open(self.file(secret)).unwrap());
        Process::run(&mut command).await
    }

    /// Starts a `logout`, and returns once it keeps new requests from starting, or has ended.
    pub async fn begin_logout(&self) -> Process {
        let mut logout = Process::spawn(&mut self.command(&["logout"]));
        let lock = self.path("state/accounts.lock");
        until("the logout begins", async || is_locked(&lock) || logout.exit_status().is_some())
            .await;
        logout
    }

    pub async fn post(&self, title: &str, flags: &[&str]) -> Finished {
        Process::run(self.command(&["post", "--artist", "A", "--title", title]).args(flags)).await
    }

    pub async fn post_and_drain(&self, title: &str, flags: &[&str]) -> Finished {
        Process::run(self.draining(&["post", "--artist", "A", "--title", title]).args(flags)).await
    }

    pub async fn sync(&self, feed: &Value, flags: &[&str]) -> Finished {
        let file = self.file(feed.to_string());
        Process::run(self.command(&["sync", "--feed", &file]).args(flags)).await
    }

    /// Queues many plays in two commands.
    pub async fn queue(&self, numbers: Range<usize>) {
        self.sync(&feed(["before"]), &["--no-drain"]).await.success();
        self.sync(&feed(titles(numbers).iter().rev()), &["--no-drain"]).await.success();
    }

    /// Waiting, failed, expired and dropped, seen without printing a notice or saving a limit.
    pub fn counts(&self) -> [usize; 4] {
        ["queue", "failed", "expired", "dropped"].map(|state| self.entry_files(state).len())
    }

    /// Lists the entry files in one state of every spool, in order.
    pub fn entry_files(&self, state: &str) -> Vec<PathBuf> {
        self.files(&format!("spools/*/{state}/*"))
    }

    pub fn files(&self, pattern: &str) -> Vec<PathBuf> {
        let pattern = self.path("state").join(pattern);
        glob::glob(pattern.to_str().unwrap()).unwrap().flatten().collect()
    }

    /// Waits until a drainer has flushed, and none is left.
    pub async fn until_drainer_has_gone(&self) {
        until("the drainer exits", async || {
            let logs = self.files("spools/*/log.jsonl");
            logs.iter().any(|log| fs::read_to_string(log).unwrap().contains("drainer"))
                && !self.files("spools/*/drainer.lock").iter().any(|lock| is_locked(lock))
        })
        .await;
    }
}

fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}
