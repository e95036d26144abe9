//! Our client, the example client, and that example broken in one way at a time.

use super::example_client::{self, Edit, TRAY};
use super::{assert_caught, with_outcome};
use crate::harness::*;

const OURS: &str = include_str!("../../../docs/examples/conform-spinslip.sh");

async fn judge(script: &str, flags: &[&str]) -> Finished {
    let mut command = spinslip(&["conform", "client", "--format", "json", "--exec", script]);
    Process::run(command.args(flags).env("SPINSLIP", env!("CARGO_BIN_EXE_spinslip"))).await
}

#[tokio::test]
async fn our_client_passes_every_case() {
    // One run for each case keeps a loaded machine within the harness's patience.
    let list = Process::run(&mut spinslip(&["conform", "client", "--list", "--format", "json"]))
        .await
        .json();
    assert!(!list["cases"].as_array().unwrap().is_empty());
    for case in list["cases"].as_array().unwrap() {
        let id = case["id"].as_str().unwrap();
        let timeout = if id == "row/timeout" { 3 } else { 30 };
        let script = format!("export SPINSLIP_HTTP_TIMEOUT={timeout}\n{OURS}");
        let report = judge(&script, &["--case", id]).await.json();
        assert_eq!(report["cases"][0]["outcome"], "pass", "{report}");
    }
}

#[tokio::test]
async fn the_example_client_passes_every_case() {
    let report = judge(&example_client::with_timeout(TRAY, 5), &[]).await.json();
    let passed = with_outcome(&report, "pass");
    assert_eq!(passed.len(), report["cases"].as_array().unwrap().len(), "{report}");
    assert!(passed.contains(&"row/timeout"), "{report}");
}

#[tokio::test]
async fn trusting_a_captive_portal_is_only_a_warning() {
    let script = example_client::edited(example_client::TRUSTS_ANY_200);
    let report = judge(&script, &["--case", "extra/portal"]).await.json();
    assert_eq!(with_outcome(&report, "warning"), ["extra/portal"], "{report}");
}

#[tokio::test]
async fn a_client_that_sends_nothing_is_not_tested() {
    assert_eq!(judge("true", &[]).await.status.code(), Some(2));
}

#[tokio::test]
async fn each_broken_client_fails_its_case() {
    const LOST: &str = "never arrived";
    let new_ids = r#"cat $batch | sed "s/\"id\":\"......../\"id\":\"$(printf %08x $$)/""#;
    let rewritten = |rule| format!("cat $batch | sed 's/{rule}/'");
    let one_id = rewritten(r#""id":"[^"]*/"id":"00000000-0000-4000-8000-000000000000"#);
    let (no_artist, wrong_zone) = (rewritten("artist/band"), rewritten(r#"Z"/-01:00""#));
    let by_count = r#"200) rm -f $(ls | head -n $(echo "$batch" | wc -l))"#;
    // A case, the example's text, what replaces it, and part of what the case must say it saw.
    let broken = [
        ("row/401", "401) exit", "401) rm -f $batch; exit", LOST),
        ("tray/backlog", "401) exit", "401) rm -f $batch; exit", LOST),
        ("row/401", "401) exit 1", "401) continue", "more requests"),
        ("row/429", "5??) exit", "5??) rm -f $batch; exit", LOST),
        ("row/5xx", "5??) exit", "5??) rm -f $batch; exit", LOST),
        ("row/silence", " *) exit", " *) rm -f $batch; exit", LOST),
        ("tray/lost-reply", " *) exit", " *) rm -f $batch; exit", LOST),
        ("row/4xx", ">&2; rm -f $batch", ">&2", "resent"),
        ("row/4xx", ">&2; rm -f $batch", ">&2; rm -f $batch; exit", LOST),
        ("row/200", "200) rm -f $batch", "200) rm -f $batch; exit", LOST),
        ("tray/batches", "head -n 100", "head -n 101", "[101]"),
        ("tray/batches", "ls | head", "ls -r | head", "a newer play ahead"),
        ("tray/stable-ids", "cat $batch", new_ids, "-"),
        ("row/401", "401) exit 1", "401) rm -f $batch", LOST),
        ("row/4xx", "401) exit", "401 | 403) exit", "resent"),
        ("row/200", "cat $batch", &one_id, "one id"),
        ("row/200", "cat $batch", &no_artist, "plays[0].artist"),
        ("row/200", "cat $batch", &wrong_zone, ":40.000Z did"),
        ("row/200", "curl -s", "curl -X PUT -s", "PUT /v1/ingest"),
        ("row/200", "$CONFORM_URL", "$CONFORM_URL/plays", "POST /v1/ingest/plays"),
        ("tray/overlap", "200) rm -f $batch", by_count, LOST),
    ];
    for (case, right, wrong, seen) in broken {
        let script = example_client::edited((right, wrong));
        assert_caught(&judge(&script, &["--case", case]).await, case, seen);
    }
}

async fn assert_fails(flaw: Edit<'_>, case: &str, seen: &str) {
    assert_caught(&judge(&example_client::edited(flaw), &["--case", case]).await, case, seen);
}

#[tokio::test]
async fn dropping_a_batch_on_any_5xx_fails() {
    assert_fails(example_client::DROPS_ON_RARE_5XX, "row/5xx", "got 504").await;
    let only_the_last = ("401) exit", "599) rm -f $batch; exit 1 ;; 401) exit");
    assert_fails(only_the_last, "row/5xx", "got 599").await;
}

#[tokio::test]
async fn dropping_a_batch_on_a_429_without_retry_after_fails() {
    assert_fails(example_client::NEEDS_RETRY_AFTER, "row/429", "got 429 with no Retry-After").await;
}

#[tokio::test]
async fn dropping_a_batch_on_a_refused_connection_fails() {
    assert_fails(example_client::DROPS_WHEN_REFUSED, "row/refused", "3 never arrived").await;
}

#[tokio::test]
async fn dropping_a_batch_on_a_timeout_fails() {
    let script = example_client::edited(example_client::DROPS_ON_TIMEOUT);
    let run = judge(&example_client::with_timeout(&script, 3), &["--case", "row/timeout"]).await;
    assert_caught(&run, "row/timeout", "got a timeout");
}

#[tokio::test]
async fn giving_up_after_a_few_tries_fails() {
    assert_fails(example_client::GIVES_UP_AFTER_SIX, "tray/retries", "after try 6 got").await;
    let counts_only_silence =
        (" *) exit", " *) echo >> ../n; [ $(wc -l < ../n) != 10 ] || rm -f $batch; exit");
    assert_fails(counts_only_silence, "tray/retries", "after try 46 got no reply").await;
}

#[tokio::test]
async fn emptying_the_tray_before_sending_fails() {
    assert_fails(example_client::EMPTIES_TRAY_FIRST, "tray/killed", "got a kill").await;
}

#[tokio::test]
async fn mangling_text_outside_ascii_fails() {
    let to_ascii = ("cat $batch", r"cat $batch | LC_ALL=C tr '\200-\377' '[?*]'");
    assert_fails(to_ascii, "tray/unicode", r#"but "??"#).await;
    let no_emoji = ("cat $batch", "cat $batch | sed s/🌊/-/g");
    assert_fails(no_emoji, "tray/unicode", r#"but "- 𠮷""#).await;
}
