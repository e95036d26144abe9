//! The shipped hooks, run as a player runs them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use tokio::time::timeout;

use super::support::*;

/// Runs a shell command with `spinslip` on its path, and waits for every pipe to close.
async fn run_captured(machine: &Machine, script: &str) {
    let _ = symlink(env!("CARGO_BIN_EXE_spinslip"), machine.path("spinslip"));
    let path = format!("{}:{}", machine.path("").display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/examples"));
    shell.env_clear().env("PATH", path).env("HOME", machine.path(""));
    shell.env("SPINSLIP_STATE_DIR", machine.path("state")).env("SPINSLIP_HTTP_TIMEOUT", "3600");
    let output = tokio::process::Command::from(shell).output();
    let output = timeout(PATIENCE, output).await.expect("a pipe is still held").unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[tokio::test]
async fn a_hook_returns_and_the_play_is_kept_though_the_server_never_answers() {
    let rig = Rig::start().await;
    rig.proxy.script([Answer::Hold]);
    let hook = "./cmus-hook.sh status playing file /a.flac artist A title T duration 201 3>&1 7>&2";
    run_captured(&rig.machine, hook).await;
    rig.proxy.until_requests(1).await;
    assert_eq!(rig.machine.counts(), [1, 0, 0, 0]);
    assert_eq!(rig.proxy.requests()[0].1["plays"][0]["duration_ms"], 201_000);
    rig.proxy.release();
    rig.until_stored(&["T"]).await;
}

#[tokio::test]
async fn the_cmus_hook_counts_a_start_and_a_repeat_but_not_a_resume() {
    let rig = Rig::start().await;
    let calls = [
        ("playing", "T"),
        ("paused", "T"),
        ("playing", "T"),
        ("playing", "T"),
        ("stopped", "T"),
        ("playing", "-$(id)"),
    ];
    for (status, title) in calls {
        let hook = format!("./cmus-hook.sh status {status} file /a artist A title '{title}'");
        run_captured(&rig.machine, &hook).await;
    }
    run_captured(&rig.machine, "./cmus-hook.sh status playing file /untagged.wav").await;
    rig.until_stored(&["T", "T", "-$(id)"]).await;
}

#[tokio::test]
async fn the_playerctl_hook_counts_each_track_once() {
    let rig = Rig::start().await;
    let events = [
        ("Playing", "T"),
        ("Paused", "T"),
        ("Playing", "T"),
        ("Paused", "U"),
        ("Playing", "a\n`b`"),
    ];
    let events = events
        .map(|(status, title)| format!("\x1f{status}\x1fA\x1f{title}\x1f\x1f201000000\x1e\n\n"));
    let playerctl = rig.machine.path("playerctl");
    fs::write(&playerctl, format!("#!/bin/sh\ncat {}", rig.machine.file(events.concat()))).unwrap();
    fs::set_permissions(playerctl, fs::Permissions::from_mode(0o700)).unwrap();
    run_captured(&rig.machine, "./playerctl-hook.sh").await;
    rig.until_stored(&["T", "a\n`b`"]).await;
    assert_eq!(rig.app.phone.stored_plays().await[0]["duration_ms"], 201_000);
}
