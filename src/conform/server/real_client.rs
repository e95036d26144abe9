//! This binary's own client, on a spool of its own and out of reach of the user's settings.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

use crate::conform::samples::ARTIST;

pub struct RealClient {
    folder: TempDir,
}

#[derive(Deserialize)]
pub struct Status {
    pub waiting: usize,
    pub failed: usize,
}

impl RealClient {
    /// The proxy at `url` holds the real token, so that none is written to disk.
    pub fn signed_in_at(url: &str) -> Result<Self> {
        let client = Self { folder: tempfile::tempdir()? };
        client.succeed(&["login", "--server", url, "--token-stdin"], "stand-in")?;
        Ok(client)
    }

    /// A first sync only remembers its list. All of a second, unrelated one is new.
    pub fn queue(&self, count: usize) -> Result<()> {
        for numbers in [0..=0, 1..=count] {
            let track = |n| {
                let attributes = json!({"name": format!("Track {n}"), "artistName": ARTIST});
                json!({"id": format!("conform-{n}"), "attributes": attributes})
            };
            let feed = json!({"data": numbers.map(track).collect::<Vec<_>>()});
            self.succeed(&["sync", "--feed", "-", "--no-drain"], &feed.to_string())?;
        }
        Ok(())
    }

    /// Returns what the client complained of, if anything.
    pub fn flush(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(&["flush"], "")?.stderr).into_owned())
    }

    pub fn status(&self) -> Result<Status> {
        Ok(serde_json::from_slice(&self.succeed(&["status", "--json"], "")?)?)
    }

    fn succeed(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
        let Output { status, stdout, stderr } = self.run(arguments, input)?;
        let complaint = String::from_utf8_lossy(&stderr);
        ensure!(status.success(), "`spinslip {}` failed: {complaint}", arguments[0]);
        Ok(stdout)
    }

    fn run(&self, arguments: &[&str], input: &str) -> Result<Output> {
        let mut child = Command::new(std::env::current_exe()?)
            .args(arguments)
            .env_clear()
            .env("SPINSLIP_STATE_DIR", self.folder.path().join("state"))
            .env("SPINSLIP_NO_DRAIN", "1")
            // Leaves the proxy time to wait out a rate limit.
            .env("SPINSLIP_HTTP_TIMEOUT", "240")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        child.stdin.take().expect("standard input is piped").write_all(input.as_bytes())?;
        Ok(child.wait_with_output()?)
    }
}
