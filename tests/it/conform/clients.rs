//! Our client, the example client, and that example broken in one way at a time.

use std::io::Write;
use std::process::Command;

use serde_json::json;

use super::{assert_caught, with_outcome};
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
    assert_eq!(with_outcome(&report, "warning"), ["extra/portal"], "{report}");
    assert_eq!(with_outcome(&report, "pass").len(), report["cases"].as_array().unwrap().len() - 1);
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
        ("row/200", "cat $batch", &wrong_zone, "T02:46:40.000Z did"),
        ("row/200", "curl -s", "curl -X PUT -s", "PUT /v1/ingest"),
        ("row/200", "$CONFORM_URL", "$CONFORM_URL/plays", "POST /v1/ingest/plays"),
        ("tray/overlap", "200) rm -f $batch", by_count, LOST),
    ];
    for (case, right, wrong, seen) in broken {
        assert!(TRAY.contains(right), "{right}");
        assert_caught(&judge(&TRAY.replace(right, wrong), &["--case", case]).await, case, seen);
    }
}

#[tokio::test]
async fn without_a_command_a_person_is_told_when_to_sync() {
    let mut command = spinslip(&["conform", "client", "--format", "json", "--case", "row/401"]);
    let (keyboard, mut person) = std::io::pipe().unwrap();
    let (mut tester, tray) = (Process::spawn(command.stdin(keyboard)), scratch_dir());
    for (prompts, heard) in [(1, json!([])), (2, json!(plays(0..3))), (3, json!([]))] {
        until("the next prompt", async || tester.stderr().matches("Enter").count() == prompts)
            .await;
        let said = tester.stderr();
        let mut settings = said.split_whitespace().skip_while(|word| !word.starts_with("http://"));
        let mut app = Command::new("sh");
        app.args(["-c", &format!("printf %s \"$0\" | {{\n{TRAY}}}"), &heard.to_string()]);
        app.env("CONFORM_URL", settings.next().unwrap()).env("CONFORM_STATE_DIR", tray.path());
        Process::run(app.env("CONFORM_TOKEN", settings.next().unwrap())).await;
        writeln!(person).unwrap();
    }
    assert!(tester.wait().await.success(), "{}", tester.stdout());
    assert!(tester.stdout().contains("3 arrived later"), "{}", tester.stdout());
}
