//! The real client, on a spool of its own.

use std::fs::{self, File};
use std::process::Command;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::ledger::{Heard, Ledger};
use crate::harness::*;

/// A `post` is a process for each play, so the volume comes from `sync`.
const POSTS_PER_ROUND: usize = 3;

pub struct Client {
    home: TempDir,
    server_url: String,
}

impl Client {
    pub fn new(server_url: &str) -> Self {
        Self { home: scratch_dir(), server_url: server_url.to_owned() }
    }

    pub async fn sign_in(&self, token: &str) {
        let arguments = ["login", "--server", &self.server_url, "--token-stdin"];
        Process::run(self.command(&arguments).stdin(self.input(token))).await.success();
    }

    /// A first sync only remembers its list.
    pub async fn set_bookmark(&self) {
        Process::run(&mut self.sync(vec![json!({"id": "before"})])).await.success();
    }

    /// A sync that is killed has acknowledged nothing.
    pub async fn queue(&self, plays: Vec<Heard>, kill_after: Option<Duration>, ledger: &Ledger) {
        let (posted, listed) = plays.split_at(POSTS_PER_ROUND);
        for play in posted {
            let (seen_at, duration_ms) = (play.seen_at(), format!("{}000", play.duration_seconds));
            let mut post = self.command(&["post", "--title", &play.title, "--artist", play.artist]);
            post.args(["--album", play.album, "--duration-ms", &duration_ms, "--at", &seen_at]);
            let run = Process::run(&mut post).await;
            ledger.acknowledge("post", play, &[("id", run.success()), ("seen_at", &seen_at)]);
        }

        let mut sync = self.sync(listed.iter().map(feed_item).collect());
        match kill_after {
            Some(delay) if !succeeds_before(sleep(delay), &mut sync).await => return,
            Some(_) => {}
            None => drop(Process::run(&mut sync).await.success()),
        }
        for play in listed {
            ledger.acknowledge("sync", play, &[("track_id", &play.title)]);
        }
    }

    /// Whether the spool is empty afterwards.
    pub async fn flush(&self, kill: &CancellationToken) -> bool {
        succeeds_before(kill.cancelled(), &mut self.command(&["flush"])).await
    }

    fn sync(&self, list: Vec<Value>) -> Command {
        let mut command = self.command(&["sync", "--feed", "-", "--no-drain"]);
        command.stdin(self.input(&json!({"data": list}).to_string()));
        command
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = spinslip(arguments);
        command.env("SPINSLIP_STATE_DIR", self.home.path().join("state"));
        command.env("SPINSLIP_NO_DRAIN", "1").env("SPINSLIP_SPOOL_MAX_ITEMS", "10000");
        command
    }

    fn input(&self, text: &str) -> File {
        let path = self.home.path().join("input");
        fs::write(&path, text).unwrap();
        File::open(path).unwrap()
    }
}

fn feed_item(play: &Heard) -> Value {
    json!({"id": play.title, "attributes": {
        "name": play.title,
        "artistName": play.artist,
        "albumName": play.album,
        "durationInMillis": play.duration_seconds * 1000,
    }})
}

async fn succeeds_before(kill: impl Future<Output = ()>, command: &mut Command) -> bool {
    let mut process = Process::spawn(command);
    tokio::select! {
        status = process.wait() => return status.success(),
        () = kill => process.signal(Signal::SIGKILL),
    }
    process.wait().await.success()
}
