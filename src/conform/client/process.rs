//! Runs of the `--exec` command.

use std::fs::File;
use std::io::{Seek, Write, read_to_string};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::conform::poll::wait;

pub const SYNC_TIMEOUT: Duration = Duration::from_secs(60);

/// One run of the command. Dropping it while it runs kills its whole process group.
pub struct SyncProcess {
    child: Child,
    stderr: File,
}

impl SyncProcess {
    /// Input and errors go through files, because a pipe that nobody reads would block.
    pub fn start(exec: &str, url: &str, token: &str, tray: &Path, plays: &[Value]) -> Result<Self> {
        let (mut stdin, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(json!(plays).to_string().as_bytes())?;
        stdin.rewind()?;
        let child = Command::new("sh")
            .args(["-c", exec])
            .env("CONFORM_URL", url)
            .env("CONFORM_TOKEN", token)
            .env("CONFORM_STATE_DIR", tray)
            .process_group(0)
            .stdin(stdin)
            .stdout(Stdio::null())
            .stderr(stderr.try_clone()?)
            .spawn()?;
        Ok(Self { child, stderr })
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Returns its last line of standard error. The exit status is not judged.
    pub fn finish(mut self) -> Result<String> {
        ensure!(wait(SYNC_TIMEOUT, || self.has_ended()), "a sync ran for over a minute");
        self.stderr.rewind()?;
        let last_error = read_to_string(&self.stderr).unwrap_or_default();
        Ok(last_error.lines().last().unwrap_or_default().to_owned())
    }
}

impl Drop for SyncProcess {
    fn drop(&mut self) {
        if !self.has_ended() {
            let group = Pid::from_raw(self.child.id().cast_signed());
            let _ = killpg(group, Signal::SIGKILL);
            let _ = self.child.wait();
            // The next sync must not meet a lock that a dying process still holds. The wait is
            // short, because a zombie that nobody reaps stays in the group.
            wait(Duration::from_millis(500), || killpg(group, None).is_err());
        }
    }
}
