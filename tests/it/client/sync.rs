//! From a recently-played list to the server, and into the log.

use std::fs;

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use super::support::*;

#[tokio::test]
async fn new_plays_are_sent_a_second_apart_and_nothing_else_is() {
    let rig = Rig::start().await;
    assert!(rig.machine.sync(&feed(["A", "X"]), &[]).await.success().starts_with("First sync"));
    for list in [&[][..], &["A", "X"], &["A", "B", "X"], &["A", "B", "X"]] {
        rig.machine.sync(&feed(list), &[]).await.success();
    }
    assert_eq!(rig.stored().await, ["B", "A"]);
    let plays = rig.app.phone.stored_plays().await;
    let time = |n: usize| plays[n]["seen_at"].as_str().unwrap().parse::<DateTime<Utc>>().unwrap();
    assert_eq!(time(0) - time(1), TimeDelta::seconds(1));
}

#[tokio::test]
async fn a_bad_item_is_skipped_and_logged_and_costs_no_other() {
    let rig = Rig::start().await;
    rig.machine.sync(&feed(["X"]), &["--trigger", "wake"]).await.success();
    let mut list = feed(["C", "B", "A", "X"]);
    list["data"][1]["attributes"]["artistName"] = " ".into();
    let skipped = "B \"B\": artist must not be empty";
    assert_eq!(rig.machine.sync(&list, &[]).await.stderr, format!("skipped: {skipped}\n"));
    rig.machine.sync(&list, &[]).await.success();
    assert_eq!(rig.stored().await, ["A", "C"]);

    let run = rig.machine.run(&["log", "--json"]).await.json()["runs"][1].take();
    assert_eq!(
        json!([run["trigger"], run["found"], run["sent"], run["outcome"], run["skipped"]]),
        json!(["manual", 2, 2, "ok", [skipped]])
    );
    let triggers =
        rig.machine.run(&["log", "--by-trigger", "--json"]).await.json()["triggers"].take();
    assert_eq!((&triggers[0]["runs"], &triggers[0]["found"]), (&json!(2), &json!(2)));
    assert_eq!(
        triggers[1],
        json!({"trigger": "wake", "runs": 1, "found": 0, "median_gap_seconds": null})
    );
}

#[tokio::test]
async fn syncs_at_once_find_each_play_once() {
    let rig = Rig::start().await;
    rig.machine.sync(&feed(["X"]), &[]).await.success();
    let list = feed(["B", "A", "X"]);
    for sync in futures_util::future::join_all([(); 4].map(|()| rig.machine.sync(&list, &[]))).await
    {
        sync.success();
    }
    assert_eq!(rig.stored().await, ["A", "B"]);
}

#[tokio::test]
async fn a_file_that_is_no_list_moves_nothing() {
    let rig = Rig::start().await;
    rig.machine.sync(&feed(["X"]), &[]).await.success();
    rig.machine.sync(&json!({"errors": []}), &[]).await.assert_error("no \"data\" array");
    rig.machine
        .run(&["sync", "--feed", &rig.machine.file("{")])
        .await
        .assert_error("not valid JSON");
    rig.machine.run(&["sync", "--feed", "no\nfile"]).await.assert_error("cannot read");
    let with_mark = rig.machine.file(format!("\u{feff}{}\r\n", feed(["A", "X"])));
    rig.machine.run(&["sync", "--feed", &with_mark]).await.success();
    assert_eq!(rig.stored().await, ["A"]);
}

/// A full list, whose newest track has this number.
fn window(top: usize) -> Vec<String> {
    titles(top - 29..top + 1).into_iter().rev().collect()
}

/// Syncs each list in turn, and returns what the server then holds.
async fn stored_after(lists: &[Vec<String>]) -> Vec<String> {
    let rig = Rig::start().await;
    for list in lists {
        rig.machine.sync(&feed(list), &[]).await.success();
    }
    rig.stored().await
}

#[tokio::test]
async fn a_stale_reply_invents_nothing() {
    assert_eq!(stored_after(&[30, 31, 30, 31].map(window)).await, ["Track 31"]);
}

#[tokio::test]
async fn a_list_cut_to_ten_invents_nothing() {
    let lists = [window(30), window(30)[..10].to_vec(), window(30), window(31)];
    assert_eq!(stored_after(&lists).await, ["Track 31"]);
}

#[tokio::test]
async fn a_list_that_lacks_an_entry_once_invents_nothing() {
    let mut lists = vec![window(30)];
    for place in [0, 14, 29] {
        let mut gappy = window(30);
        gappy.remove(place);
        lists.extend([gappy, window(30)]);
    }
    lists.push(window(31));
    assert_eq!(stored_after(&lists).await, ["Track 31"]);
}

#[tokio::test]
async fn a_malformed_reply_does_not_become_the_bookmark() {
    let rig = Rig::start().await;
    rig.machine.sync(&feed(window(30)), &[]).await.success();
    let album =
        json!({"id": "1", "type": "albums", "attributes": {"name": "Salt", "artistName": "A"}});
    let bare_ids: Value = window(31).iter().map(|id| json!({"id": id})).collect();
    for data in [json!([{}, null, 7, "text"]), json!([album]), bare_ids] {
        rig.machine.sync(&json!({"data": data}), &[]).await.assert_error("names no track");
    }
    let mut with_junk = feed(window(31));
    with_junk["data"].as_array_mut().unwrap().insert(15, Value::Null);
    rig.machine.sync(&with_junk, &[]).await.success();
    assert_eq!(rig.stored().await, ["Track 31"]);
}

#[tokio::test]
async fn a_damaged_bookmark_starts_afresh_with_a_notice() {
    let rig = Rig::start().await;
    fs::write(rig.machine.path("state/profiles/default/bookmark.json"), "").unwrap();
    assert!(rig.machine.sync(&feed(["X"]), &[]).await.success().starts_with("First sync"));
    assert!(rig.machine.run(&["status"]).await.stderr.contains("bookmark.json is damaged"));
}

#[tokio::test]
async fn the_log_is_bounded_and_survives_a_torn_line() {
    let rig = Rig::start().await;
    rig.machine.run(&["flush"]).await.success();
    let log = &rig.machine.files("spools/*/log.jsonl")[0];
    let line = fs::read_to_string(log).unwrap();
    for _ in 0..2 {
        fs::write(log, line.repeat(3000)).unwrap();
        rig.machine.run(&["flush"]).await.success();
    }
    fs::write(log, &line[..20]).unwrap();
    rig.machine.run(&["flush"]).await.success();
    assert_eq!(rig.machine.run(&["log"]).await.success().matches("flush").count(), 3001);
}
