//! `logout` calls a play dropped only if the server does not have it and never will.

use super::support::*;

const DROPPED: &str = "Dropping (waiting)";
const UNCONFIRMED: &str = "Sent without a receipt";

/// Queues 150 plays, and returns a flush whose request for the first 100 is held.
async fn held_flush(rig: &Rig) -> Process {
    rig.machine.queue(0..150).await;
    rig.proxy.script([Answer::Hold]);
    let flush = Process::spawn(&mut rig.machine.command(&["flush"]));
    rig.proxy.until_requests(1).await;
    flush
}

#[tokio::test]
async fn it_lets_a_request_under_way_end_and_nothing_more_is_sent() {
    let rig = Rig::start().await;
    let mut flush = held_flush(&rig).await;
    let mut logout = rig.machine.begin_logout().await;
    rig.proxy.release();
    assert!(logout.wait().await.success());
    flush.wait().await;
    assert_eq!(logout.stdout().matches(DROPPED).count(), 50);
    assert_eq!((rig.stored().await, rig.proxy.batch_sizes()), (titles(0..100), vec![100]));
    assert!(rig.machine.files("spools/*").is_empty() && rig.machine.files("**/*.json").is_empty());
}

#[tokio::test]
async fn a_request_that_hangs_is_listed_as_unconfirmed() {
    let rig = Rig::start().await;
    let mut flush = held_flush(&rig).await;
    let logout = rig.machine.run(&["logout"]).await;
    assert_eq!([UNCONFIRMED, DROPPED].map(|it| logout.success().matches(it).count()), [100, 50]);
    rig.proxy.release();
    flush.wait().await;
    assert_eq!(rig.stored().await, titles(0..100));
    assert!(rig.machine.files("spools/*").is_empty() && rig.machine.files("**/*.json").is_empty());
}

#[tokio::test]
async fn a_lost_reply_stays_unconfirmed_and_a_clear_refusal_does_not() {
    let rig = Rig::start().await;
    rig.proxy.script([Answer::LoseReply, Answer::Status(503)]);
    let lost = rig.machine.post("Stored", &["--wait"]).await.stdout;
    let refused = rig.machine.post("Not stored", &["--wait"]).await.stdout;
    let logout = rig.machine.run(&["logout"]).await;
    let lines: Vec<_> = logout.success().lines().collect();
    assert!(lines[0].starts_with(UNCONFIRMED) && lines[0].contains(lost.trim()), "{logout:?}");
    assert!(lines[1].starts_with(DROPPED) && lines[1].contains(refused.trim()), "{logout:?}");
    assert_eq!(rig.stored().await, ["Stored"]);
}
