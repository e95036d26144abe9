//! The shipped hooks, run as a player runs them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::time::Duration;

use serde_json::json;
use tokio::time::{sleep, timeout};

use super::support::*;
use crate::harness::listen;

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

/// A track of so many seconds, as cmus reports it.
async fn cmus(rig: &Rig, status: &str, title: &str, seconds: u32) {
    let track = format!("file /a.flac artist A title '{title}' duration {seconds}");
    run_captured(&rig.machine, &format!("./cmus-hook.sh status {status} {track} 3>&1 7>&2")).await;
}

async fn until_playing(rig: &Rig, title: Option<&str>) {
    until("the card says what is playing", async || {
        rig.app.server.visitor.get("/now.json").await.json(200)["now_playing"]["title"].as_str()
            == title
    })
    .await;
}

#[tokio::test]
async fn a_hook_returns_and_the_play_is_kept_though_the_server_never_answers() {
    let rig = Rig::start().await;
    rig.proxy.script([Answer::Hold]);
    cmus(&rig, "playing", "T", 1).await;
    rig.proxy.until_requests(1).await;
    assert_eq!(rig.machine.counts(), [1, 0, 0, 0]);
    assert_eq!(rig.proxy.requests()[0].1["plays"][0]["duration_ms"], 1000);
    rig.proxy.release();
    rig.until_stored(&["T"]).await;
}

#[tokio::test]
async fn the_cmus_hook_says_what_is_playing_and_leaves_out_a_skip() {
    let rig = Rig::start().await;
    for (status, title, is_shown) in [
        ("playing", "Skipped", true),
        ("paused", "Skipped", false),
        ("playing", "Skipped", true),
        ("playing", "-$(id)", true),
        ("exiting", "-$(id)", false),
    ] {
        cmus(&rig, status, title, 3600).await;
        until_playing(&rig, is_shown.then_some(title)).await;
    }
    run_captured(&rig.machine, "./cmus-hook.sh status playing file /untagged.wav").await;
    cmus(&rig, "playing", "Heard", 1).await;
    rig.until_stored(&["Heard"]).await;
}

#[tokio::test]
async fn the_server_hands_out_the_shipped_hooks() {
    let rig = Rig::start().await;
    for hook in ["cmus-hook.sh", "playerctl-hook.sh"] {
        let shipped =
            fs::read_to_string(format!("{}/docs/examples/{hook}", env!("CARGO_MANIFEST_DIR")));
        assert_eq!(
            rig.app.server.visitor.get(&format!("/admin/{hook}")).await.text,
            shipped.unwrap()
        );
    }
}

#[tokio::test]
async fn a_hooks_stop_leaves_another_players_notice() {
    let rig = Rig::start().await;
    let (server, hook) = (&rig.app.server, &rig.app.player);
    let other = server.visitor.as_player(&server.new_token("me").await.0);
    other.submit_listens("playing_now", &[listen("Elsewhere", 0)]).await.json(200);
    for (sender, title) in [(hook, json!("Elsewhere")), (&other, json!(null))] {
        sender.post("/1/playing-now/delete", json!({"client": "spinslip"})).await.json(200);
        assert_eq!(server.visitor.get("/now.json").await.json(200)["now_playing"]["title"], title);
    }
}

#[tokio::test]
async fn the_cmus_hook_counts_a_repeat_but_not_a_resume() {
    let rig = Rig::start().await;
    cmus(&rig, "playing", "T", 1).await;
    rig.until_stored(&["T"]).await;
    cmus(&rig, "playing", "T", 1).await;
    rig.until_stored(&["T", "T"]).await;
    cmus(&rig, "paused", "T", 1).await;
    cmus(&rig, "playing", "T", 1).await;
    sleep(Duration::from_secs(1)).await;
    cmus(&rig, "playing", "U", 1).await;
    rig.until_stored(&["T", "T", "U"]).await;
}

#[tokio::test]
async fn a_late_stop_ends_nothing_and_a_fresh_start_after_a_pause_is_a_repeat() {
    let rig = Rig::start().await;
    let playing = "playing --artist=A --title=T --duration-ms=2";
    for (event, queued) in [
        (format!("{playing} --sequence=11"), 0),
        ("stopped --sequence=10".to_owned(), 1),
        ("paused".to_owned(), 1),
        (playing.to_owned(), 1),
        ("paused".to_owned(), 1),
        (format!("{playing} --at-start"), 1),
        ("stopped".to_owned(), 2),
    ] {
        rig.machine
            .run(&Vec::from_iter(["player"].into_iter().chain(event.split(' '))))
            .await
            .success();
        assert_eq!(rig.machine.counts(), [queued, 0, 0, 0], "{event}");
    }
}

#[tokio::test]
async fn with_nothing_in_the_background_the_next_event_queues_the_track() {
    let rig = Rig::start().await;
    let playing = ["player", "playing", "--artist=A", "--title=T", "--duration-ms=2"];
    rig.machine.run(&playing).await.success();
    assert_eq!(rig.machine.counts(), [0; 4]);
    for _again in 0..2 {
        rig.machine.run(&["player", "stopped"]).await.success();
        assert_eq!(rig.machine.counts(), [1, 0, 0, 0]);
    }

    rig.machine.run(&playing).await.success();
    rig.machine.run(&["logout"]).await.success();
    rig.login(&rig.app.token, &[]).await.success();
    rig.machine.run(&["player", "stopped"]).await.success();
    assert_eq!(rig.machine.counts(), [0; 4]);
}

#[tokio::test]
async fn the_playerctl_hook_counts_each_track_once_and_leaves_out_a_skip() {
    let rig = Rig::start().await;
    let event =
        |status, title, ms| format!("\x1f{status}\x1fA\x1f{title}\x1f\x1f\x1f{ms}000\x1e\n");
    let events = [
        event("Playing", "T", 2),
        event("Playing", "T", 3),
        event("Paused", "T", 3),
        event("Playing", "T", 3),
        event("Playing", "Skipped", 3_600_000),
        event("Playing", "a\n\n`b`", 2),
        "\n".to_owned(),
        event("Playing", "a\n\n`b`", 2),
    ];
    let playerctl = rig.machine.path("playerctl");
    fs::write(&playerctl, format!("#!/bin/sh\ncat {}", rig.machine.file(events.concat()))).unwrap();
    fs::set_permissions(playerctl, fs::Permissions::from_mode(0o700)).unwrap();
    run_captured(&rig.machine, "./playerctl-hook.sh").await;
    rig.until_stored(&["T", "a\n\n`b`", "a\n\n`b`"]).await;
}
