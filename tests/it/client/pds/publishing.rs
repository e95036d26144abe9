//! A record appears once, at the URI that was printed, whatever becomes of the write.

use super::support::Mishap::*;
use super::support::*;

#[tokio::test]
async fn a_play_posted_while_the_pds_is_stopped_appears_at_the_printed_uri() {
    let mut rig = Rig::start().await;
    rig.stop_pds();
    let flags = [UNPACED, "--album=Salt", "--duration-ms=200600", "--at=2026-07-27T20:04:05+02:00"];
    let posted = rig.machine.post_and_drain("Low Tide", &flags).await;
    let uri = posted.success();
    assert_eq!((&parts_of(uri)[..2], posted.stderr.as_str()), (&[rig.did.as_str(), PLAYS][..], ""));
    rig.relay.until_calls("createRecord", 1).await;

    rig.start_pds().await;
    until("the drainer is done", async || rig.machine.counts() == [0; 4]).await;
    assert_eq!(rig.published("/uri").await, [uri]);
    assert_eq!(
        rig.record_at(uri).await,
        json!({
            "$type": PLAYS, "trackName": "Low Tide", "artists": [{"artistName": "A"}],
            "releaseName": "Salt", "duration": 201, "playedTime": "2026-07-27T18:04:05.000Z",
        })
    );
}

#[tokio::test]
async fn a_lost_reply_leaves_one_record_and_nothing_failed() {
    let rig = Rig::start().await;
    rig.relay.script("createRecord", [LoseReply]);
    let first = rig.post("Read back at once", &["--wait"]).await;
    assert_eq!(rig.relay.calls("createRecord").len(), 1);

    rig.relay.script("createRecord", [LoseReply]);
    rig.relay.script("getRecord", [Close]);
    let second = rig.post("Written twice", &[]).await;
    rig.flush().await.assert_error("no answer");
    assert_eq!(rig.flush().await.success(), "0 new, 1 dup");
    assert_eq!(rig.relay.errors(), ["createRecord 500 InternalServerError"]);
    assert_eq!((rig.published("/uri").await, rig.machine.counts()), (vec![first, second], [0; 4]));
}

#[tokio::test]
async fn a_key_that_holds_another_record_is_not_overwritten_and_blocks_nothing() {
    let rig = Rig::start().await;
    let uri = rig.post("Ours", &[]).await;
    rig.post("Next", &[]).await;
    let [repo, collection, rkey] = parts_of(&uri);
    let record = json!({"$type": PLAYS, "trackName": "Theirs"});
    let theirs = json!({"repo": repo, "collection": collection, "rkey": rkey, "record": record});
    rig.as_owner("repo.createRecord", Some(theirs)).await;

    assert_eq!(
        rig.flush().await.success(),
        format!("1 new, 0 dup, 1 refused (another record at {uri})")
    );
    assert_eq!(rig.published_titles().await, ["Theirs", "Next"]);
    assert_eq!(rig.machine.counts(), [0, 1, 0, 0]);
    assert!(rig.machine.run(&["status"]).await.stderr.contains("1 entry set aside in failed/"));
}

#[tokio::test]
async fn an_entry_is_refused_for_good_only_when_the_read_back_finds_its_key_free() {
    let rig = Rig::start().await;
    rig.post("T", &[]).await;
    for refusal in [Error(400, "InvalidRequest"), Error(413, "PayloadTooLargeError")] {
        for unclear in [Close, Portal, Error(400, "InvalidRequest"), Error(404, ""), Error(502, "")]
        {
            rig.relay.script("createRecord", [refusal]);
            rig.relay.script("getRecord", [unclear]);
            rig.flush().await.assert_error("HTTP 4");
            assert_eq!(rig.machine.counts(), [1, 0, 0, 0]);
        }
        rig.relay.script("createRecord", [refusal]);
        assert!(rig.flush().await.success().contains("1 refused"));
        assert_eq!(rig.machine.run(&["retry"]).await.success(), "1 queued again");
    }
    assert_eq!(rig.relay.errors(), ["getRecord 400 RecordNotFound"; 2]);
    assert_eq!(rig.flush().await.success(), "1 new, 0 dup");
}

#[tokio::test]
async fn any_other_failure_is_read_back_and_keeps_the_entry() {
    let rig = Rig::start().await;
    let uri = rig.post("T", &[]).await;
    let failures = [
        (Error(429, "RateLimitExceeded"), "HTTP 429: RateLimitExceeded"),
        (Error(500, "InternalServerError"), "HTTP 500"),
        (Error(400, "NotYetInvented"), "HTTP 400"),
        (Error(404, ""), "HTTP 404"),
        (Error(307, ""), "HTTP 307"),
        (Portal, "not a receipt"),
        (Close, "no answer"),
    ];
    for (earlier, (mishap, reason)) in failures.into_iter().enumerate() {
        rig.relay.script("createRecord", [mishap]);
        rig.flush().await.assert_error(reason);
        assert_eq!(
            (rig.machine.counts(), rig.relay.calls("getRecord").len()),
            ([1, 0, 0, 0], earlier + 1)
        );
    }
    rig.flush().await.success();
    assert_eq!(rig.published("/uri").await, [uri]);
}

#[tokio::test]
async fn any_record_is_published_as_given_and_recognised_when_read_back() {
    let rig = Rig::start().await;
    let mut record = json!({
        "text": "Å\u{0}\u{1b}[2J 🎵", "z": [null, true, -9_007_199_254_740_991_i64],
        "nested": {"longer": {}, "b": [], "data": {"$bytes": "YWJj"}},
    });
    rig.relay.script("createRecord", [LoseReply]);
    let uri = rig.post_record(NOTES, &record, &["--wait"]).await.success().to_owned();
    record["$type"] = NOTES.into();
    assert_eq!(rig.record_at(&uri).await, record);

    let listed = rig.machine.run(&["repo", "--collection", NOTES]).await;
    assert!(listed.success().contains(&uri) && !listed.stdout.contains('\u{1b}'), "{listed:?}");
    assert_eq!(rig.machine.run(&["repo"]).await.success(), format!("No records in {PLAYS}."));
}

#[tokio::test]
async fn repo_lists_every_page_newest_first() {
    let rig = Rig::start().await;
    rig.machine.queue(0..103).await;
    assert_eq!(rig.flush().await.success(), "103 new, 0 dup");
    let all = rig.machine.run(&["repo", "--json"]).await.json();
    let listed = all["records"].as_array().unwrap().iter().rev();
    assert_eq!(
        listed.map(|it| it["value"]["trackName"].as_str().unwrap()).collect::<Vec<_>>(),
        titles(0..103)
    );

    let newest = rig.machine.run(&["repo", "--limit=1"]).await;
    assert!(newest.success().ends_with("A - Track 102") && newest.stdout.lines().count() == 2);
    rig.relay.script("listRecords", [Portal]);
    rig.machine.run(&["repo"]).await.assert_error("does not answer as a PDS");
}
