//! A PDS checks nothing against the lexicon, so the client does before it queues.

use super::support::*;

#[tokio::test]
async fn a_name_may_be_256_bytes_and_a_longer_one_costs_no_other_play() {
    let rig = Rig::start().await;
    let (longest, too_long) = ("é".repeat(128), "é".repeat(128) + "x");
    rig.machine
        .post(&too_long, &[])
        .await
        .assert_error("title (trackName) must be text of 1 to 256 bytes");
    rig.machine.post("T", &["--album", &too_long]).await.assert_error("album");
    rig.machine.post(" ", &[]).await.assert_error("title");
    rig.machine.run(&["post", "--title=T", "--artist", &too_long]).await.assert_error("artist");
    assert_eq!(rig.machine.counts(), [0; 4]);

    rig.machine.sync(&feed(["X"]), &[]).await.success();
    let sync = rig.machine.sync(&feed(["C", &too_long, &longest, "X"]), &[]).await;
    assert!(sync.stderr.starts_with("skipped: ") && sync.stderr.contains("256 bytes"), "{sync:?}");
    assert_eq!(rig.published_titles().await, [&longest, "C"]);
}

#[tokio::test]
async fn a_record_is_refused_unless_a_pds_would_keep_it_unchanged() {
    let rig = Rig::start().await;
    let of_bytes = |bytes: usize| {
        let empty = json!({"$type": NOTES, "text": ""});
        json!({"text": "x".repeat(bytes - empty.to_string().len())}).to_string()
    };
    let nested = |depth| "{\"a\":".repeat(depth) + "1" + &"}".repeat(depth);
    for (record, reason) in [
        ("{", "not valid JSON"),
        ("[]", "a JSON object"),
        (r#"{"$type":"test.example.other"}"#, "$type must be"),
        (r#"{"a":[0.5]}"#, "integers"),
        (r#"{"a":9007199254740992}"#, "integers"),
        (&nested(33), "32 deep"),
        (&of_bytes(990_001), "990000 bytes"),
    ] {
        rig.post_record(NOTES, record, &[]).await.assert_error(reason);
    }
    rig.post_record("notes", "{}", &[]).await.assert_error("NSID");
    for record in [nested(32), of_bytes(990_000)] {
        rig.post_record(NOTES, record, &["--usage-until=2099-01-01T00:00:00Z"]).await.success();
    }
    assert_eq!(rig.flush().await.success(), "2 new, 0 dup");
}

#[tokio::test]
async fn a_play_given_as_a_record_meets_the_lexicon_too() {
    let rig = Rig::start().await;
    for (field, value) in [
        ("trackName", json!(null)),
        ("artists", json!("A")),
        ("artists", json!([{"artistName": ""}])),
        ("duration", json!("201")),
        ("playedTime", json!("yesterday")),
        ("originUri", json!("no scheme")),
        ("isrc", json!(null)),
        ("submissionClientAgent", json!("x".repeat(257))),
        ("trackDiscriminant", json!("x".repeat(129))),
    ] {
        let mut record = json!({"trackName": "T"});
        record[field] = value;
        rig.post_record(PLAYS, record, &[]).await.assert_error(field.trim_end_matches('s'));
    }
    rig.post_record(PLAYS, json!({"trackName": "T", "mood": 1}), &["--wait"]).await.success();
    assert_eq!(rig.published_titles().await, ["T"]);
}

#[tokio::test]
async fn an_entry_stays_in_the_collection_that_it_was_posted_to() {
    let rig = Rig::start().await;
    let (alpha, page) = ("fm.teal.alpha.feed.play", "https://music.test/song?i=1");
    let mut post = rig.machine.command(&["post", "--artist=A", "--title=T", "--url", page]);
    let posted = Process::run(post.env("SPINSLIP_PDS_COLLECTION", alpha)).await;
    rig.flush().await.success();
    let record = rig.record_at(posted.success()).await;
    assert_eq!([&record["$type"], &record["originUrl"]], [alpha, page]);
    assert!(rig.published_titles().await.is_empty());
}

#[tokio::test]
async fn only_a_web_page_is_published_as_the_origin() {
    let rig = Rig::start().await;
    for (url, is_published) in [
        ("https://music.test/song", true),
        ("file:///home/me/song.flac", false),
        ("https://me:secret@music.test/stream", false),
    ] {
        let uri = rig.post("T", &["--url", url, "--wait"]).await;
        assert_eq!(rig.record_at(&uri).await["originUri"].as_str(), is_published.then_some(url));
    }
}
