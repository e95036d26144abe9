//! Our client, the example client, and that example broken in one way at a time.

use super::assert_caught;
use crate::harness::*;

const TRAY: &str = include_str!("../../../docs/examples/conform-tray.sh");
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
        let report = judge(OURS, &["--case", case["id"].as_str().unwrap()]).await.json();
        assert_eq!(report["cases"][0]["outcome"], "pass", "{report}");
    }
}

#[tokio::test]
async fn trusting_a_captive_portal_is_only_a_warning() {
    let report = judge(TRAY, &[]).await.json();
    let others: Vec<_> = report["cases"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|case| case["outcome"] != "pass")
        .collect();
    assert!(
        matches!(others[..], [case] if case["id"] == "extra/portal" && case["outcome"] == "warning"),
        "{report}"
    );
}

#[tokio::test]
async fn a_client_that_sends_nothing_is_not_tested() {
    assert_eq!(judge("true", &[]).await.status.code(), Some(2));
}

#[tokio::test]
async fn each_broken_client_fails_its_case() {
    let broken = [
        ("row/401", "401) exit", "401) rm -f $batch; exit"),
        ("tray/backlog", "401) exit", "401) rm -f $batch; exit"),
        ("row/401", "401) exit 1", "401) continue"),
        ("row/429", "5??) exit", "5??) rm -f $batch; exit"),
        ("row/5xx", "5??) exit", "5??) rm -f $batch; exit"),
        ("row/silence", " *) exit", " *) rm -f $batch; exit"),
        ("row/4xx", ">&2; rm -f $batch", ">&2"),
        ("row/4xx", ">&2; rm -f $batch", ">&2; rm -f $batch; exit"),
        ("tray/batches", "head -n 100", "head -n 101"),
        ("tray/batches", "ls | head", "ls -r | head"),
        (
            "tray/stable-ids",
            "cat $batch",
            r#"cat $batch | sed "s/\"id\":\"......../\"id\":\"$(printf %08x $$)/""#,
        ),
        (
            "tray/overlap",
            "200) rm -f $batch",
            r#"200) rm -f $(ls | head -n $(echo "$batch" | wc -l))"#,
        ),
    ];
    for (case, right, wrong) in broken {
        assert!(TRAY.contains(right), "{right}");
        assert_caught(&judge(&TRAY.replace(right, wrong), &["--case", case]).await, case);
    }
}
