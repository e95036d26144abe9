//! The cap, expiry, damage and clocks.

use std::fs;
use std::path::Path;

use super::support::*;

const YEAR_SECONDS: i64 = 365 * 86_400;

/// Renames an entry as if the clock had been `seconds` ahead when it was queued.
fn shift(entry: &Path, seconds: i64) {
    let name = entry.file_name().unwrap().to_str().unwrap();
    let [position, queued_at, rest] = name.splitn(3, '_').collect::<Vec<_>>()[..] else { panic!() };
    let position = position.parse::<i64>().unwrap() + seconds * 1_000_000;
    let queued_at = queued_at.parse::<i64>().unwrap() + seconds;
    fs::rename(entry, entry.with_file_name(format!("{position}_{queued_at}_{rest}"))).unwrap();
}

#[tokio::test]
async fn past_the_cap_the_oldest_are_set_aside_and_retried_ones_are_exempt() {
    let rig = Rig::start().await;
    let post = async |n| rig.machine.post(&format!("Track {n}"), &["--spool-max-items=2"]).await;
    for n in 0..3 {
        assert_eq!(post(n).await.stderr, "");
    }
    assert_eq!(rig.machine.counts(), [2, 0, 0, 1]);
    rig.machine.run(&["retry"]).await.success();
    assert!(post(3).await.stderr.starts_with("notice: 1 entry set aside in dropped/"));
    rig.machine.run(&["flush"]).await.success();
    assert_eq!(rig.stored().await, ["Track 0", "Track 2", "Track 3"]);
}

#[tokio::test]
async fn an_old_entry_expires_only_under_a_limit_and_retry_makes_it_young() {
    let rig = Rig::start().await;
    rig.machine.queue(0..2).await;
    shift(&rig.machine.entry_files("queue")[0], -YEAR_SECONDS);
    rig.proxy.script([Answer::Close]);
    rig.machine.run(&["flush"]).await.assert_error("no answer");
    let status = rig.machine.run(&["status", "--json"]).await.json();
    assert!(status["waiting"] == 2 && status["oldest_age_seconds"].as_i64() >= Some(YEAR_SECONDS));

    let flush = ["flush", "--spool-max-age=3600"];
    rig.machine.run(&flush).await.success();
    let status = rig.machine.run(&["status", "--json"]).await;
    assert!(status.json()["expired"] == 1 && status.stderr.contains("set aside in expired/"));
    rig.machine.run(&["retry"]).await.success();
    rig.machine.run(&flush).await.success();
    assert_eq!(rig.stored().await, titles(0..2));
}

#[tokio::test]
async fn a_clock_that_steps_back_reorders_nothing() {
    let rig = Rig::start().await;
    rig.machine.post("First", &[]).await.success();
    shift(&rig.machine.entry_files("queue")[0], YEAR_SECONDS);
    rig.machine.post("Second", &[]).await.success();
    rig.machine.run(&["flush", "--spool-max-age=3600"]).await.success();
    let plays = &rig.proxy.requests()[0].1["plays"];
    assert_eq!([&plays[0]["title"], &plays[1]["title"]], ["First", "Second"]);
}

#[tokio::test]
async fn damaged_entries_are_set_aside_and_those_around_them_drain() {
    let rig = Rig::start().await;
    rig.machine.queue(0..5).await;
    let queue = rig.machine.entry_files("queue");
    for (n, from, to) in
        [(1, "}}}", ""), (2, "Track", "Trick"), (3, "\"format\":1", "\"format\":9")]
    {
        fs::write(&queue[n], fs::read_to_string(&queue[n]).unwrap().replace(from, to)).unwrap();
    }
    fs::write(queue[0].with_file_name("stray"), "").unwrap();

    rig.machine.run(&["flush"]).await.success();
    assert_eq!(rig.stored().await, ["Track 0", "Track 4"]);
    assert_eq!(rig.machine.counts(), [0, 4, 0, 0]);
    let notices = rig.machine.run(&["status"]).await.stderr;
    assert_eq!(notices.matches("is damaged").count(), 3, "{notices}");
    assert!(notices.contains("format 9, which needs a newer spinslip"), "{notices}");
}

#[tokio::test]
async fn the_pace_holds_from_one_process_to_the_next() {
    let rig = Rig::start().await;
    rig.machine.post("First", &["--wait", "--spool-pace=1"]).await.success();
    rig.machine.post("Second", &[]).await.success();
    let mut paced = Process::spawn(&mut rig.machine.command(&["flush", "--spool-pace=1"]));
    // Only an absence can show a wait. A slow machine makes this pass, never fail.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    assert_eq!((paced.exit_status(), rig.proxy.requests().len()), (None, 1));
    drop(paced);
    assert_eq!(rig.machine.run(&["flush", "--spool-pace=2"]).await.success(), "1 new, 0 dup");
}
