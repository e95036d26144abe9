//! Our server under the tester, and the tester's manners towards any server.

use std::fs::{self, File};

use axum::http::Method;
use nix::sys::signal::Signal;
use serde_json::json;

use super::with_outcome;
use crate::harness::*;

fn service_key() -> String {
    jwt(&json!({"role": "service_role", "exp": 4_000_000_000u64}), JWT_SECRET)
}

fn tester(url: &str, flags: &[&str]) -> std::process::Command {
    let mut command = spinslip(&["conform", "server", "--url", url]);
    command.args(flags).env("SPINSLIP_ADMIN_TOKEN", service_key());
    command.env("SPINSLIP_JWT_SECRET", JWT_SECRET);
    command
}

pub async fn judge(url: &str, flags: &[&str]) -> Finished {
    let run = Process::run(&mut tester(url, flags)).await;
    assert!(!run.stdout.contains(&service_key()));
    run
}

pub async fn judge_with_token(url: &str, token: &str, flags: &[&str]) -> Finished {
    let folder = scratch_dir();
    let token_file = folder.path().join("token");
    fs::write(&token_file, token).unwrap();
    let mut command = tester(url, &["--token-stdin", "--allow-writes", "--format", "json"]);
    let run = Process::run(command.args(flags).stdin(File::open(token_file).unwrap())).await;
    assert!(!run.stdout.contains(token));
    run
}

#[tokio::test]
async fn our_server_conforms_and_keeps_no_trace() {
    let app = Fixture::start().await;
    let run = judge(&app.server.visitor.base_url, &[]).await;
    // The four are those that need `--heavy`.
    assert!(run.success().ends_with("0 failed, 0 warned, 4 skipped, 0 not tested"), "{run:?}");
    for row in [
        "101 delivered, 0 stayed, 0 discarded; the flush went on",
        "0 delivered, 101 stayed, 0 discarded; the flush stopped",
        "1 delivered, 0 stayed, 100 discarded; the flush went on",
    ] {
        assert!(run.stdout.contains(row), "{row} in {run:?}");
    }
    assert_eq!(app.database.count("spinslip.accounts").await, 1);
    for table in ["plays", "song_stats", "rejected_batches"] {
        assert_eq!(app.database.count(&format!("spinslip.{table}")).await, 0, "{table}");
    }
}

#[tokio::test]
async fn our_server_conforms_over_https() {
    let (database, folder) = (Database::create().await, scratch_dir());
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let [cert, key] = ["cert", "key"].map(|name| format!("{}/{name}", folder.path().display()));
    fs::write(&cert, issued.cert.pem()).unwrap();
    fs::write(&key, issued.signing_key.serialize_pem()).unwrap();
    let server = Server::on(&database, &["--tls-cert", &cert, "--tls-key", &key]).await;
    let url = format!("https://{}", server.address());

    let run = judge(&url, &["--ca-cert", &cert, "--format", "junit"]).await;
    let report = roxmltree::Document::parse(run.success()).unwrap();
    let count = |name| report.root_element().attribute(name).unwrap().parse::<u32>().unwrap();
    assert!(count("tests") > 50 && count("failures") + count("errors") == 0, "{run:?}");
    assert_eq!(judge(&url, &[]).await.status.code(), Some(2), "an unknown certificate");
}

#[tokio::test]
async fn a_rate_limit_is_judged_when_asked_for_and_otherwise_waited_out() {
    let database = Database::create().await;
    let mut command = Server::command();
    // Two fewer than `odd/long-text` sends.
    command.env("DATABASE_URL", database.url.as_str()).env("SPINSLIP_RATE_LIMIT", "10");
    let server = Server::start(&mut command).await;
    let flags = ["--case", "odd/long-text", "--case", "heavy/rate", "--format", "json"];
    let report = judge(&server.visitor.base_url, &flags).await.json();
    assert_eq!(with_outcome(&report, "pass"), ["odd/long-text", "heavy/rate"], "{report}");
}

#[tokio::test]
async fn with_only_a_token_it_asks_first_and_leaves_the_newest_play_on_top() {
    let app = Fixture::start().await;
    app.phone.send_plays(&[with(play(1), "title", "Mine")]).await.json(200);
    let url = format!("{}/functions/v1/ingest", app.server.visitor.base_url);
    judge(&url, &["--token-stdin"]).await.assert_error("--allow-writes");

    let report = judge_with_token(&url, &app.token, &[]).await.json();
    assert!(with_outcome(&report, "pass").contains(&"row/4xx"), "{report}");
    assert!(with_outcome(&report, "skipped").contains(&"admin/rotate"), "{report}");
    assert_eq!(app.server.visitor.card("/now.json?limit=1", "title").await, ["Mine"]);
}

#[tokio::test]
async fn deleting_the_plays_of_one_run_does_not_fail_the_next() {
    let app = Fixture::start().await;
    let visitor = &app.server.visitor;
    for _ in 0..2 {
        judge_with_token(&visitor.base_url, &app.token, &["--case", "ingest/stored"])
            .await
            .success();
        let list = visitor.request(Method::GET, "/v1/plays").bearer_auth(&app.token);
        let id = Reply::to(list).await.json(200)["plays"][0]["id"].as_str().unwrap().to_owned();
        let delete = visitor.request(Method::DELETE, &format!("/admin/v1/accounts/me/plays/{id}"));
        assert_eq!(Reply::to(delete.bearer_auth(service_key())).await.status, 204);
    }
}

#[tokio::test]
async fn an_interrupted_run_deletes_its_account_and_is_no_pass() {
    let app = Fixture::start().await;
    let mut run = Process::spawn(&mut tester(&app.server.visitor.base_url, &[]));
    until("a case runs", async || app.database.count("spinslip.accounts").await > 1).await;
    run.signal(Signal::SIGINT);
    assert_eq!(run.wait().await.code(), Some(2));
    assert_eq!(app.database.count("spinslip.accounts").await, 1);
}

#[tokio::test]
async fn an_unreachable_server_is_not_tested() {
    // Bound but not listening, so that nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let run = judge(&format!("http://{}", socket.local_addr().unwrap()), &[]).await;
    assert_eq!(run.status.code(), Some(2));
    assert!(run.stdout.contains("could not test: 0 passed"), "{run:?}");
}

#[tokio::test]
async fn every_case_has_its_own_id_and_cites_a_heading_of_the_manual() {
    let ingest_only = ["--token-stdin", "--allow-writes", "--ingest-only"];
    for (subject, flags) in [("server", &[][..]), ("server", &ingest_only), ("client", &[])] {
        let mut command = spinslip(&["conform", subject, "--list", "--format", "json"]);
        let list = Process::run(command.args(flags)).await.json();
        let mut ids = std::collections::HashSet::new();
        for case in list["cases"].as_array().unwrap() {
            assert!(ids.insert(case["id"].as_str().unwrap()), "{case}");
            let mut clause = case["clause"].as_str().unwrap().split('#');
            let page = format!("{}/{}", env!("CARGO_MANIFEST_DIR"), clause.next().unwrap());
            let page = fs::read_to_string(page).unwrap().to_lowercase().replace(' ', "-");
            assert!(clause.all(|anchor| page.contains(&format!("#-{anchor}\n"))), "{case}");
        }
        assert!(ids.contains("row/401"));
        let mut unknown = spinslip(&["conform", subject, "--case", "row/402"]);
        Process::run(&mut unknown).await.assert_error("there is no case");
    }
}
