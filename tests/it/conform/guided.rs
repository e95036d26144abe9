//! The tester without `--exec`. The test plays the person, and the example client is their app.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::sys::signal::{Signal, killpg};
use serde_json::{Value, json};

use super::example_client::{self, Edit, TRAY};
use super::with_outcome;
use crate::harness::*;

struct Session {
    prompts: Vec<String>,
    exit_code: Option<i32>,
    report: Value,
}

/// Does what each prompt says. The first request for new plays gets `backlog` of them.
async fn follow_prompts(app: &str, backlog: usize, flags: &[&str]) -> Session {
    let mut command = spinslip(&["conform", "client", "--format", "json"]);
    let (keyboard, mut person) = std::io::pipe().unwrap();
    let (mut tester, tray) = (Process::spawn(command.args(flags).stdin(keyboard)), scratch_dir());
    let (mut prompts, mut played) = (Vec::new(), 0);
    while let Some(prompt) = next_prompt(&mut tester, prompts.len()).await {
        let before = played;
        if prompt.contains("Play a few tracks") {
            played += if played == 0 { backlog } else { 3 };
        }
        let timeout = if prompt.contains("time out") { 3 } else { 30 };
        let script = example_client::with_timeout(app, timeout);
        let heard = json!(plays(before..played)).to_string();
        let said = tester.stderr();
        let mut settings = said.split_whitespace().skip_while(|word| !word.starts_with("http://"));
        let mut sync = Command::new("sh");
        sync.args(["-c", &format!("printf %s \"$0\" | {{\n{script}}}"), &heard]).process_group(0);
        sync.env("CONFORM_URL", settings.next().unwrap()).env("CONFORM_STATE_DIR", tray.path());
        let mut sync = Process::spawn(sync.env("CONFORM_TOKEN", settings.next().unwrap()));
        if prompt.contains("force-quit") {
            let is_told = || tester.stderr().contains("Force-quit the app now");
            until("the sync hangs or ends", async || is_told() || sync.exit_status().is_some())
                .await;
            if is_told() {
                killpg(sync.pid(), Signal::SIGKILL).unwrap();
            }
        }
        sync.wait().await;
        prompts.push(prompt);
        writeln!(person).unwrap();
    }
    let exit_code = tester.wait().await.code();
    Session { prompts, exit_code, report: serde_json::from_str(&tester.stdout()).unwrap() }
}

/// Returns `None` once the tester has exited.
async fn next_prompt(tester: &mut Process, answered: usize) -> Option<String> {
    eventually("the next prompt", async || {
        let said = tester.stderr();
        let prompts: Vec<_> = said.split("press Enter").collect();
        if prompts.len() > answered + 1 {
            return Some(Some(prompts[answered].to_owned()));
        }
        tester.exit_status().map(|_| None)
    })
    .await
}

#[tokio::test]
async fn a_person_is_asked_for_twelve_numbered_syncs() {
    let Session { prompts, exit_code, report } = follow_prompts(TRAY, 101, &[]).await;
    assert_eq!(prompts.len(), 12, "{prompts:#?}");
    for (index, prompt) in prompts.iter().enumerate() {
        assert!(prompt.contains(&format!("Step {} of 12: ", index + 1)), "{prompt}");
    }
    assert_eq!(exit_code, Some(0), "{report}");
    assert_eq!(with_outcome(&report, "skipped"), ["tray/unicode", "tray/overlap"], "{report}");
    assert_eq!(with_outcome(&report, "pass").len(), report["cases"].as_array().unwrap().len() - 2);
    assert!(report["notes"].to_string().contains("any 5xx but 507"), "{report}");
}

#[tokio::test]
async fn one_case_takes_only_its_own_steps() {
    let Session { prompts, report, .. } = follow_prompts(TRAY, 3, &["--case", "row/401"]).await;
    assert!(matches!(&prompts[..], [_, last] if last.contains("Step 2 of 2")), "{prompts:#?}");
    assert_eq!(report["cases"][0]["note"], "the batch stayed; 3 arrived later", "{report}");
}

#[tokio::test]
async fn an_app_that_sends_nothing_is_not_tested() {
    let mute = example_client::edited(("cd tray", "exit; cd tray"));
    let Session { prompts, exit_code, .. } = follow_prompts(&mute, 3, &[]).await;
    assert_eq!((prompts.len(), exit_code), (2, Some(2)), "{prompts:#?}");
}

async fn assert_fails(flaw: Edit<'_>, cases: &[&str], seen: &str) {
    let Session { report, .. } = follow_prompts(&example_client::edited(flaw), 3, &[]).await;
    assert_eq!(with_outcome(&report, "fail"), cases, "{report}");
    assert!(report.to_string().contains(seen), "{seen} in {report}");
}

#[tokio::test]
async fn a_loss_is_blamed_on_the_step_that_caused_it() {
    use example_client::*;
    // Any loss in the first seven steps also fails this case.
    const RETRIES: &str = "tray/retries";
    // The apps run at once, because each one idles through a timeout.
    tokio::join!(
        assert_fails(NEEDS_RETRY_AFTER, &["row/429", RETRIES], "got 429 with no Retry-After"),
        assert_fails(DROPS_ON_RARE_5XX, &["row/5xx", RETRIES], "got 507"),
        assert_fails(DROPS_ON_TIMEOUT, &["row/timeout", RETRIES], "got a timeout"),
        assert_fails(EMPTIES_TRAY_FIRST, &[RETRIES, "tray/killed"], "got a kill"),
        assert_fails(DROPS_WHEN_REFUSED, &["row/refused", RETRIES], "after a refused connection"),
        // The sixth try that this app counts is the refused one, as it is killed in the fifth.
        assert_fails(GIVES_UP_AFTER_SIX, &["row/refused", RETRIES], "after try 6"),
        assert_fails(("401) exit", "400 | 401) exit"), &["row/4xx"], "3 plays resent"),
    );
}
