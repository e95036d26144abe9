//! The drainer: when it starts, how long it tries and when it stops.

use std::time::Duration;

use nix::sys::signal::Signal;

use super::support::*;

#[tokio::test]
async fn a_play_posted_in_an_outage_reaches_the_card_unaided() {
    let rig = Rig::start().await;
    rig.proxy.script(vec![Answer::Close; 100]);
    let posted = rig.machine.post_and_drain("Low Tide", &[]).await;
    assert_eq!((posted.success().len(), posted.stderr.as_str()), (36, ""));
    rig.proxy.until_requests(1).await;
    rig.proxy.script([]);
    let visitor = &rig.app.server.visitor;
    until("the card shows it", async || visitor.card("/now.json", "title").await == ["Low Tide"])
        .await;
}

#[tokio::test]
async fn retry_after_is_honoured_until_a_flush_gets_through() {
    let rig = Rig::start().await;
    rig.proxy.script([Answer::RetryAfter(2), Answer::RetryAfter(200)]);
    rig.machine.post_and_drain("T", &[]).await.success();
    rig.proxy.until_requests(2).await;
    let requests = rig.proxy.requests();
    assert!(requests[1].0 - requests[0].0 >= Duration::from_secs(2));
    assert_eq!(rig.machine.run(&["flush"]).await.success(), "1 new, 0 dup");
    rig.machine.post_and_drain("U", &[]).await.success();
    rig.until_stored(&["T", "U"]).await;
}

#[tokio::test]
async fn it_exits_on_a_401_or_after_giving_up_and_the_entry_waits() {
    for (status, give_up) in [(401, "--spool-give-up=600"), (503, "--spool-give-up=0")] {
        let rig = Rig::start().await;
        rig.proxy.script([Answer::Status(status)]);
        rig.machine.post_and_drain("T", &[give_up]).await.success();
        rig.machine.until_drainer_has_gone().await;
        assert_eq!((rig.machine.counts(), rig.proxy.requests().len()), ([1, 0, 0, 0], 1));
    }
}

#[tokio::test]
async fn a_sign_in_during_a_doomed_request_is_not_missed() {
    let mut rig = Rig::start().await;
    let token = rig.rotate_token().await;
    rig.proxy.script([Answer::Hold]);
    rig.machine.post_and_drain("T", &[]).await.success();
    rig.proxy.until_requests(1).await;
    rig.login(&token, &[]).await.success();
    rig.proxy.release();
    rig.until_stored(&["T"]).await;
}

#[tokio::test]
async fn any_profiles_command_recovers_every_spool() {
    let rig = Rig::start().await;
    rig.machine.post("T", &[]).await.success();
    Process::run(&mut rig.machine.draining(&["status", "--profile", "other"])).await.success();
    rig.until_stored(&["T"]).await;
}

#[tokio::test]
async fn plays_posted_at_once_as_drainers_come_and_go_all_arrive_once() {
    let rig = Rig::start().await;
    let writer = async |numbers| {
        for title in titles(numbers) {
            rig.machine.post_and_drain(&title, &[]).await.success();
        }
    };
    tokio::join!(writer(0..10), writer(10..20), writer(20..30));
    until("the queue is empty", async || rig.machine.counts() == [0; 4]).await;
    assert_eq!(rig.stored().await.len(), 30);
    assert_eq!(rig.proxy.batch_sizes().iter().sum::<usize>(), 30);
}

#[tokio::test]
async fn a_flush_killed_in_mid_request_frees_its_lock_and_loses_nothing() {
    let rig = Rig::start().await;
    rig.machine.queue(0..101).await;
    rig.proxy.script([Answer::Forward, Answer::Hold]);
    let flush = Process::spawn(&mut rig.machine.command(&["flush"]));
    rig.proxy.until_requests(2).await;
    flush.signal(Signal::SIGKILL);
    assert_eq!(rig.machine.run(&["flush"]).await.success(), "1 new, 0 dup");
    assert_eq!(rig.stored().await, titles(0..101));
}
