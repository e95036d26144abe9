//! The commands that manage accounts, tokens and rejected batches, and completing them.

use std::process::Command;

use insta::{assert_json_snapshot, assert_snapshot};
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn accounts_are_managed_beside_a_running_server() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    let created = app.run(&["account", "create", "other", "--private", "--json"]).await.json();
    assert_json_snapshot!("created_account", created);
    app.run(&["account", "create", "other"]).await.assert_error("already exists");
    app.run(&["account", "create", "Other"]).await.assert_error("lower-case");

    app.run(&["account", "set", "other", "--public", "--time-zone", "Asia/Tokyo"]).await.success();
    assert_eq!(app.server.visitor.get("/u/other/now").await.status, 200);
    assert_snapshot!("account_list", app.run(&["account", "list"]).await.success());

    app.run(&["account", "delete", "other"]).await.assert_error("--yes");
    app.run(&["account", "delete", "other", "--yes"]).await.success();
    assert_eq!(
        app.run(&["account", "list", "--json"]).await.json()["accounts"].as_array().unwrap().len(),
        1
    );
}

#[tokio::test]
async fn a_token_is_created_rotated_and_revoked() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    let status_with =
        async |token: &str| app.server.visitor.with_token(token).send_plays(&[]).await.status;
    let created = app.run(&["token", "create", "--label", "laptop"]).await;
    assert_eq!(status_with(created.success()).await, 200);

    let listed = app.run(&["token", "list", "--json"]).await.json()["tokens"][1].take();
    assert_eq!(listed["label"], "laptop");
    let rotated =
        app.run(&["token", "rotate", listed["id"].as_str().unwrap(), "--json"]).await.json();
    assert_json_snapshot!("rotated_token", rotated);
    let (id, token) = (rotated["id"].as_str().unwrap(), rotated["token"].as_str().unwrap());
    assert_eq!((status_with(created.success()).await, status_with(token).await), (401, 200));

    app.server.new_account("other").await;
    app.run(&["token", "revoke", id, "--account", "other"]).await.assert_error("there is no token");
    app.run(&["token", "revoke", id]).await.success();
    assert_eq!(status_with(token).await, 401);
    app.run(&["token", "list", "--account", "nobody"])
        .await
        .assert_error("no account named nobody");
}

#[tokio::test]
async fn a_rejected_batch_is_listed_shown_and_replayed() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    assert_eq!(app.run(&["rejected", "list"]).await.success(), "No rejected batches.");
    let body = json!({"plays": [play(1), with(play(2), "artist", "")]}).to_string() + "\r\n";
    app.phone.ingest_bytes(body.clone()).await.error(400);

    let listed = app.run(&["rejected", "list", "--json"]).await.json();
    let id = listed["rejected"][0]["id"].as_str().unwrap();
    assert_snapshot!("rejected_list", app.run(&["rejected", "list"]).await.success());
    assert_eq!(app.run(&["rejected", "show", id]).await.stdout, body);
    assert_eq!(app.run(&["rejected", "show", id, "--json"]).await.json()["body"], body);
    assert_eq!(
        app.run(&["rejected", "replay", id]).await.success(),
        "1 new, 0 dup, 0 song stats, 1 skipped"
    );
    assert_eq!(app.server.visitor.card("/now.json", "title").await, ["Track 1"]);

    app.run(&["rejected", "delete", id]).await.success();
    app.run(&["rejected", "replay", id]).await.assert_error("there is no rejected batch");
}

#[tokio::test]
async fn a_shell_completes_commands_and_flags() {
    let script = Process::run(&mut spinslip(&["completions", "bash"])).await;
    let press_tab = r#"
        COMP_WORDS=(spinslip "$@") COMP_CWORD=$#
        _spinslip spinslip "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
        echo "${COMPREPLY[*]}""#;
    let folder = scratch_dir();
    let file = folder.path().join("complete.bash");
    std::fs::write(&file, script.success().to_owned() + press_tab).unwrap();
    for (typed, completed) in [("tok", "token"), ("token rotate --gr", "--grace-seconds")] {
        let run = Process::run(Command::new("bash").arg(&file).args(typed.split(' '))).await;
        assert_eq!(run.success(), completed);
    }

    for shell in ["zsh", "fish"] {
        let script = Process::run(&mut spinslip(&["completions", shell])).await;
        assert!(script.success().contains("grace-seconds"), "{shell}");
    }
    Process::run(&mut spinslip(&["completions", "csh"])).await.assert_error("bash");
}
