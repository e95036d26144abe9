//! Keys rise in the order of the queue, and the queue keeps to a PDS's limits.

use chrono::{DateTime, TimeDelta, Utc};

use super::support::*;

#[tokio::test]
async fn keys_rise_with_the_queue_while_the_clock_is_behind_the_last_one() {
    let rig = Rig::start().await;
    // To the next posts, the clock has stepped back a year and stands still.
    let ahead = Utc::now() + TimeDelta::days(365);
    let before = rig.post("Before", &[]).await;
    write_body(&rig.spool_file("last-key.json"), &json!(ahead.timestamp_micros()));
    let first = rig.post("First", &["--wait"]).await;

    let writer = async |numbers| {
        let mut uris = Vec::new();
        for title in titles(numbers) {
            uris.push(rig.post(&title, &[]).await);
        }
        assert!(uris.is_sorted(), "{uris:?}");
        uris
    };
    let (a, b, c) = tokio::join!(writer(0..4), writer(4..8), writer(8..12));
    let mut rest = [a, b, c].concat();
    rest.sort();
    rig.flush().await.success();

    let uris = [vec![before, first], rest].concat();
    assert_eq!(rig.published("/uri").await, uris);
    let sent: Vec<_> =
        rig.relay.calls("createRecord").into_iter().map(|mut it| it.body["rkey"].take()).collect();
    assert_eq!(sent, uris.iter().map(|uri| parts_of(uri)[2]).collect::<Vec<_>>());
}

#[tokio::test]
async fn five_writes_a_minute_holds_across_processes() {
    let rig = Rig::start().await;
    rig.machine.queue(0..7).await;
    let flush = Process::spawn(&mut rig.machine.command(&["flush"]));
    until("five have gone", async || rig.machine.counts()[0] == 2).await;
    drop(flush);

    // This one polls on instead of waiting, which shows that it found the minute's writes spent.
    let list = rig.machine.file(feed(titles(0..7).iter().rev()).to_string());
    let sync = Process::spawn(&mut rig.machine.command(&["sync", "--every=1s", "--feed", &list]));
    until("it has polled twice", async || {
        let log = std::fs::read_to_string(rig.spool_file("log.jsonl")).unwrap();
        log.matches("timer").count() >= 2
    })
    .await;
    drop(sync);
    assert_eq!(rig.relay.calls("createRecord").len(), 5);

    let pace = rig.spool_file("pace.json");
    let mut writes: Vec<DateTime<Utc>> = serde_json::from_value(read_body(&pace)).unwrap();
    let minute_ends = Utc::now() + TimeDelta::seconds(2);
    writes[..2].fill(minute_ends - TimeDelta::minutes(1));
    write_body(&pace, &json!(writes));
    Process::run(&mut rig.machine.draining(&["status"])).await.success();
    rig.machine.until_drainer_has_gone().await;
    assert!(rig.relay.calls("createRecord")[5].at >= minute_ends);
    assert_eq!(rig.published_titles().await, titles(0..7));
}

#[tokio::test]
async fn an_entry_expires_after_a_day_and_a_retry_keeps_its_uri() {
    let rig = Rig::start().await;
    let uri = rig.post("T", &[]).await;
    let limits = read_body(&rig.spool_file("limits.json"));
    assert_eq!(json!([limits["max_items"], limits["max_age_seconds"]]), json!([1000, 86_400]));
    rig.age_the_queue();
    rig.flush().await.success();
    assert_eq!(rig.machine.counts(), [0, 0, 1, 0]);
    rig.machine.run(&["retry"]).await.success();
    rig.flush().await.success();
    assert_eq!(rig.published("/uri").await, [uri]);
}
