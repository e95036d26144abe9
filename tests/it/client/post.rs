//! What `post` takes, prints and refuses.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::support::*;

#[tokio::test]
async fn a_play_arrives_as_posted_under_the_key_that_was_printed() {
    let rig = Rig::start().await;
    let flags =
        "--wait --album Salt --track-id 7 --duration-ms 201000.4 --at 2024-05-01T12:00:00+02:00";
    let posted = rig.machine.post("--$(id) \u{1b}[2J", &flags.split(' ').collect::<Vec<_>>()).await;
    assert_eq!(posted.stderr, "");
    assert_eq!(
        rig.machine.run(&["repo", "--json"]).await.json()["plays"],
        json!([{
            "id": posted.success(), "title": "--$(id) \u{1b}[2J", "artist": "A", "album": "Salt",
            "track_id": "7", "duration_ms": 201_000, "seen_at": "2024-05-01T10:00:00Z",
            "artwork_url": null, "url": null, "isrc": null,
        }])
    );
    assert!(rig.machine.run(&["repo"]).await.success().ends_with(r"--$(id) \u{1b}[2J"));
}

#[tokio::test]
async fn a_tag_in_latin_1_and_an_empty_duration_do_not_cost_the_play() {
    let rig = Rig::start().await;
    let mut post =
        rig.machine.command(&["post", "--wait", "--duration-ms=", "--artist=A", "--title"]);
    Process::run(post.arg(OsStr::from_bytes(b"J\xf3ga"))).await.success();
    assert_eq!(rig.stored().await, ["J\u{fffd}ga"]);
}

#[tokio::test]
async fn wait_fails_unless_the_server_takes_the_play() {
    let rig = Rig::start().await;
    rig.proxy.script([Answer::Status(400), Answer::Status(503)]);
    rig.machine.post("Refused", &["--wait"]).await.assert_error("HTTP 400");
    rig.machine.run(&["status"]).await.success();
    let kept = rig.machine.post("Kept", &["--wait"]).await;
    kept.assert_error("HTTP 503");
    assert_eq!(rig.proxy.requests()[1].1["plays"][0]["id"], kept.stdout.trim());
    assert_eq!(rig.machine.counts(), [1, 1, 0, 0]);
}

#[tokio::test]
async fn bad_input_is_one_line_and_queues_nothing() {
    let rig = Rig::start().await;
    rig.machine.post(" ", &[]).await.assert_error("title must not be empty");
    rig.machine.post(&"é".repeat(4097), &[]).await.assert_error("at most 4096");
    rig.machine.post("T", &["--at", "1969-12-31T00:00:00Z"]).await.assert_error("1970 to 9999");
    rig.machine.post("T", &["--at", "yesterday"]).await.assert_error("RFC 3339");
    rig.machine.post("T", &["--profile", "../x"]).await.assert_error("lower-case letters");
    rig.machine.post("T", &["--profile", "other"]).await.assert_error("not signed in");
    for (variable, value, range) in [
        ("SPINSLIP_SPOOL_MAX_ITEMS", "0", "1 to 10000"),
        ("SPINSLIP_SPOOL_MAX_AGE", "59", "60 to 2592000"),
        ("SPINSLIP_SPOOL_GIVE_UP", "3601", "0 to 3600"),
        ("SPINSLIP_SPOOL_PACE", "-1", "0 to 10000"),
        ("SPINSLIP_HTTP_TIMEOUT", "soon", "1 to 3600"),
    ] {
        let mut post = rig.machine.command(&["post", "--artist", "A", "--title", "T"]);
        Process::run(post.env(variable, value))
            .await
            .assert_error(&format!("{range} ({variable})"));
    }
    assert_eq!(rig.machine.counts(), [0; 4]);
}

#[tokio::test]
async fn a_disk_that_takes_no_bytes_fails_the_post_and_keeps_what_it_had() {
    let rig = Rig::start().await;
    rig.machine.post("Earlier", &[]).await.success();
    let script = r#"trap '' XFSZ; ulimit -f 0; exec "$0" post --no-drain --artist A --title T"#;
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_spinslip")]).env_clear();
    let post = shell.env("SPINSLIP_STATE_DIR", rig.machine.path("state")).output().await.unwrap();
    assert!(post.stdout.is_empty() && post.stderr.starts_with(b"error: cannot write"), "{post:?}");
    assert_eq!((post.status.code(), rig.machine.counts()), (Some(1), [1, 0, 0, 0]));
}

#[tokio::test]
async fn only_the_owner_can_read_the_state_and_only_one_file_holds_the_token() {
    let rig = Rig::start().await;
    rig.machine.queue(0..1).await;
    let mut with_token = rig.machine.files("**/*");
    for path in &with_token {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    with_token.retain(|it| std::fs::read_to_string(it).is_ok_and(|it| it.contains(&rig.app.token)));
    assert_eq!(with_token, [rig.machine.path("state/profiles/default/credential.json")]);
}
