//! What each answer does to the batch and to the flush.

use super::support::*;

#[tokio::test]
async fn a_backlog_under_a_rotated_token_stays_and_then_drains_in_hundreds() {
    let mut rig = Rig::start().await;
    let token = rig.rotate_token().await;
    rig.machine.queue(0..250).await;

    let flush = rig.machine.run(&["flush"]).await;
    assert_eq!((flush.status.code(), flush.stderr.as_str()), (Some(1), "error: HTTP 401\n"));
    assert_eq!(rig.proxy.batch_sizes(), [100]);
    let status = rig.machine.run(&["status", "--json"]).await.json();
    assert_eq!((&status["waiting"], &status["last_error"]), (&250.into(), &"HTTP 401".into()));

    rig.login(&token, &[]).await.success();
    assert_eq!(rig.machine.run(&["flush"]).await.success(), "250 new, 0 dup");
    assert_eq!(rig.proxy.batch_sizes(), [100, 100, 100, 50]);
    assert_eq!(rig.proxy.requests()[1].1["plays"][0]["title"], "Track 0");
    assert_eq!(rig.stored().await, titles(0..250));
    assert!(rig.machine.run(&["status", "--json"]).await.json()["last_error"].is_null());
}

#[tokio::test]
async fn whatever_is_neither_receipt_nor_refusal_keeps_the_batch_and_stops() {
    let rig = Rig::start().await;
    rig.machine.queue(0..101).await;
    let answers = [
        (Answer::Status(429), "HTTP 429"),
        (Answer::Status(503), "HTTP 503"),
        (Answer::Status(307), "redirects are not followed"),
        (Answer::Close, "no answer"),
        (Answer::Page("<h1>Hotel wifi</h1>"), "not a receipt"),
        (Answer::Page(r#"{"inserted":99,"duplicates":0}"#), "not a receipt"),
        (Answer::Page(r#"{"inserted":18446744073709551615,"duplicates":101}"#), "not a receipt"),
    ];
    for (earlier, (answer, reason)) in answers.into_iter().enumerate() {
        rig.proxy.script([answer]);
        rig.machine.run(&["flush"]).await.assert_error(reason);
        assert_eq!(
            (rig.machine.counts(), rig.proxy.requests().len()),
            ([101, 0, 0, 0], earlier + 1)
        );
    }
    rig.proxy.script([Answer::Hold]);
    rig.machine.run(&["flush", "--http-timeout", "1"]).await.assert_error("timed out");
    assert_eq!(rig.machine.counts(), [101, 0, 0, 0]);
}

/// 1xx is never a final answer, so only the unit test of the verdicts has those.
#[tokio::test]
async fn every_status_keeps_or_sets_aside_as_the_table_says() {
    let rig = Rig::start().await;
    let (refusing, keeping): (Vec<u16>, Vec<u16>) =
        (200..=599).partition(|status| matches!(status, 400 | 402..=428 | 430..=499));
    rig.machine.queue(0..refusing.len()).await;
    rig.proxy.script([Answer::Status(400)]);
    rig.machine.run(&["flush"]).await.success();
    // From now on they go singly, so one flush meets every refusal.
    rig.machine.run(&["retry"]).await.success();

    for status in keeping {
        rig.proxy.script([Answer::Status(status)]);
        rig.machine.run(&["flush"]).await.assert_error(&format!("HTTP {status}"));
    }
    assert_eq!(rig.machine.counts(), [refusing.len(), 0, 0, 0]);
    rig.proxy.script(refusing.iter().copied().map(Answer::Status));
    rig.machine.run(&["flush"]).await.success();
    assert_eq!(rig.machine.counts(), [0, refusing.len(), 0, 0]);
    assert_eq!(rig.proxy.requests().len(), 1 + 400);
}

#[tokio::test]
async fn a_reply_lost_after_the_commit_adds_no_row_even_across_a_rotation() {
    let mut rig = Rig::start().await;
    rig.machine.queue(0..3).await;
    rig.proxy.script([Answer::LoseReply]);
    rig.machine.run(&["flush"]).await.assert_error("no answer");
    assert_eq!(rig.machine.counts(), [3, 0, 0, 0]);

    let token = rig.rotate_token().await;
    rig.login(&token, &[]).await.success();
    assert_eq!(rig.machine.run(&["flush"]).await.success(), "0 new, 3 dup");
    assert_eq!(rig.stored().await, titles(0..3));
}

#[tokio::test]
async fn two_flushes_at_once_set_aside_only_the_refused_batch() {
    let rig = Rig::start().await;
    rig.machine.queue(0..200).await;
    rig.proxy.script([Answer::Status(400)]);
    let (first, second) = tokio::join!(rig.machine.run(&["flush"]), rig.machine.run(&["flush"]));
    assert!(first.status.success() && second.status.success());
    assert_eq!(rig.proxy.batch_sizes(), [100, 100]);
    assert_eq!((rig.stored().await, rig.machine.counts()), (titles(100..200), [0, 100, 0, 0]));
}

#[tokio::test]
async fn a_refused_batch_is_noticed_once_and_on_retry_only_the_bad_entry_fails() {
    let rig = Rig::start().await;
    rig.machine.queue(0..3).await;
    rig.proxy.script([Answer::Status(400), Answer::Forward, Answer::Status(400)]);
    assert_eq!(rig.machine.run(&["flush"]).await.success(), "0 new, 0 dup, 3 refused (HTTP 400)");
    let notice = rig.machine.run(&["status"]).await.stderr;
    assert!(notice.starts_with("notice: 3 entries set aside in failed/"), "{notice}");
    assert_eq!(rig.machine.run(&["status"]).await.stderr, "");

    assert_eq!(rig.machine.run(&["retry"]).await.success(), "3 queued again");
    rig.machine.run(&["flush"]).await.success();
    assert_eq!(rig.proxy.batch_sizes(), [3, 1, 1, 1]);
    assert_eq!(rig.stored().await, ["Track 0", "Track 2"]);
    assert_eq!(rig.machine.counts(), [0, 1, 0, 0]);
}

#[tokio::test]
async fn a_batch_is_cut_short_of_four_mebibytes() {
    let rig = Rig::start().await;
    let mut list = feed(titles(0..100));
    for item in list["data"].as_array_mut().unwrap() {
        // Each takes six bytes in JSON.
        item["attributes"]["artistName"] = "\u{1}".repeat(4096).into();
        item["attributes"]["albumName"] = "\u{1}".repeat(4096).into();
    }
    rig.machine.sync(&feed(["before"]), &[]).await.success();
    assert_eq!(rig.machine.sync(&list, &[]).await.success(), "100 found\n100 new, 0 dup");
    assert_eq!(rig.proxy.batch_sizes(), [84, 16]);
}
