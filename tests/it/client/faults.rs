//! A crash, an I/O error and a full disk at each change that a command makes to the disk.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::support::*;

pub const KINDS: [&str; 3] = ["crash", "fail", "fill"];

/// Runs a command, and returns each change that it made or tried to: a verb and a path.
async fn traced(machine: &Machine, command: &mut Command) -> (Finished, Vec<(String, String)>) {
    let trace = machine.file("");
    let finished = Process::run(command.env("SPINSLIP_TEST_TRACE", &trace)).await;
    let trace = fs::read_to_string(trace).unwrap();
    let changes = trace.lines().map(|line| line.split_once('\t').unwrap());
    (finished, changes.map(|(verb, path)| (verb.to_owned(), path.to_owned())).collect())
}

/// `None` if the command ended before change number `at`.
pub async fn with_fault(
    machine: &Machine,
    mut command: Command,
    kind: &str,
    at: usize,
) -> Option<Finished> {
    assert!(at < 100, "the command never ends");
    command.env("SPINSLIP_TEST_FAULT", format!("{kind} {at}"));
    let (finished, changes) = traced(machine, &mut command).await;
    (changes.len() > at).then_some(finished)
}

#[tokio::test]
async fn a_post_is_whole_or_absent_and_present_if_its_key_was_printed() {
    let rig = Rig::start().await;
    rig.machine.post("Earlier", &[]).await.success();
    for kind in KINDS {
        for at in 0.. {
            let before = rig.machine.entry_files("queue");
            let post = rig.machine.command(&["post", "--artist", "A", "--title", "T"]);
            let Some(post) = with_fault(&rig.machine, post, kind, at).await else {
                assert_eq!((at, rig.machine.counts()[0]), (5, before.len() + 1));
                break;
            };
            assert!(!post.status.success() && post.stdout.is_empty(), "{kind} {at}: {post:?}");
            if kind == "fail" {
                post.assert_error("cannot");
                assert_eq!(rig.machine.entry_files("queue"), before);
            }
        }
    }
    let waiting = rig.machine.counts()[0];
    assert_eq!(rig.machine.run(&["flush"]).await.success(), format!("{waiting} new, 0 dup"));
    assert_eq!(rig.stored().await[0], "Earlier");
}

#[tokio::test]
async fn a_sync_stopped_anywhere_twice_over_costs_no_play_and_no_duplicate() {
    let rig = Rig::start().await;
    rig.machine.sync(&feed(["before"]), &[]).await.success();
    let mut played = 0;
    for kind in KINDS {
        for at in 0.. {
            played += 2;
            let file = rig.machine.file(feed(titles(played - 2..played).iter().rev()).to_string());
            let sync = || rig.machine.command(&["sync", "--feed", &file]);
            if with_fault(&rig.machine, sync(), kind, at).await.is_none() {
                assert!(at > 15);
                break;
            }
            with_fault(&rig.machine, sync(), kind, at / 2).await;
            Process::run(&mut sync()).await.success();
        }
    }
    let (mut stored, mut expected) = (rig.stored().await, titles(0..played));
    stored.sort();
    expected.sort();
    assert_eq!((stored, rig.machine.counts()), (expected, [0; 4]));
}

#[tokio::test]
async fn setting_aside_and_retrying_stopped_anywhere_lose_nothing() {
    let rig = Rig::start().await;
    rig.machine.queue(0..2).await;
    for kind in KINDS {
        for at in 0.. {
            rig.proxy.script(vec![Answer::Status(400); 2]);
            let flush = with_fault(&rig.machine, rig.machine.command(&["flush"]), kind, at).await;
            let retry = with_fault(&rig.machine, rig.machine.command(&["retry"]), kind, at).await;
            rig.machine.run(&["retry"]).await.success();
            assert_eq!(rig.machine.counts(), [2, 0, 0, 0], "{kind} {at}");
            if flush.is_none() && retry.is_none() {
                break;
            }
        }
    }
}

#[tokio::test]
async fn a_move_to_another_account_stopped_anywhere_leaves_the_play_with_the_profile() {
    let rig = Rig::start().await;
    rig.app.server.new_account("other").await;
    let (other, _) = rig.app.server.new_token("other").await;
    rig.machine.post("T", &[]).await.success();
    for at in 0.. {
        let mut login = rig.machine.login(&rig.proxy.url, &other);
        login.arg("--move-spool");
        let crashed = with_fault(&rig.machine, login, "crash", at).await;
        assert_eq!(rig.machine.run(&["status", "--json"]).await.json()["waiting"], 1, "{at}");
        if crashed.is_none() {
            break;
        }
        rig.login(&rig.app.token, &["--move-spool"]).await.success();
    }
}

/// A killed process keeps what the kernel has cached. A power cut keeps only what was synced, so
/// this replays the changes on a model of that.
#[tokio::test]
async fn nothing_is_named_or_acknowledged_that_a_power_cut_could_undo() {
    let rig = Rig::signed_out().await;
    let (first, second) = (feed(["X"]).to_string(), feed(["B", "A", "X"]).to_string());
    let sync =
        |list| rig.machine.command(&["sync", "--no-drain", "--feed", &rig.machine.file(list)]);
    let post =
        rig.machine.command(&["post", "--artist", "A", "--title", "T", "--spool-max-items=1"]);
    let login = rig.machine.login(&rig.proxy.url, &rig.app.token);
    for mut command in [login, sync(first), sync(second), post, rig.machine.command(&["retry"])] {
        let (finished, changes) = traced(&rig.machine, &mut command).await;
        finished.success();
        assert!(changes.iter().any(|(verb, _)| verb == "name"), "{changes:?}");
        let mut unsynced = BTreeSet::new();
        for (verb, path) in changes.iter().map(|(verb, path)| (verb.as_str(), Path::new(path))) {
            match verb {
                "write" => _ = unsynced.insert(path),
                "sync" => _ = unsynced.remove(path),
                "make" | "link" | "name" => {
                    // Only names in one and the same folder may share a sync.
                    let folder = path.parent().unwrap();
                    unsynced.insert(folder);
                    assert_eq!(unsynced, [folder].into(), "before {verb} {path:?}");
                }
                _ => {}
            }
        }
        assert!(unsynced.is_empty(), "{unsynced:?} after {changes:?}");
    }
}
