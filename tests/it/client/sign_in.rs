//! Signing in and out never loses a play in silence, nor sends one to the wrong account.

use std::fs;
use std::io::{PipeWriter, Write, pipe};

use axum::http::StatusCode;
use tokio::net::TcpListener;

use super::support::*;

/// A first sign-in that waits for its token, with one play posted meanwhile.
async fn post_during_sign_in(rig: &Rig) -> (Process, PipeWriter) {
    let (reader, token) = pipe().unwrap();
    let login = Process::spawn(rig.machine.login(&rig.proxy.url, "").stdin(reader));
    until("post is taken", async || rig.machine.post("Early", &[]).await.status.success()).await;
    (login, token)
}

#[tokio::test]
async fn what_is_posted_during_a_first_sign_in_waits_for_it() {
    let rig = Rig::signed_out().await;
    let (mut login, mut token) = post_during_sign_in(&rig).await;
    assert_eq!(rig.machine.run(&["status", "--json"]).await.json()["waiting"], 1);
    rig.login(&rig.app.token, &[]).await.assert_error("another sign-in");
    writeln!(token, "{}", rig.app.token).unwrap();
    assert!(login.wait().await.success());
    rig.machine.run(&["flush"]).await.success();
    assert_eq!(rig.stored().await, ["Early"]);
}

#[tokio::test]
async fn a_declined_or_abandoned_sign_in_drops_it_with_one_notice() {
    let rig = Rig::signed_out().await;
    for is_declined in [true, false] {
        let (mut login, mut token) = post_during_sign_in(&rig).await;
        if is_declined {
            writeln!(token, "wrong").unwrap();
            assert!(!login.wait().await.success());
        }
        drop(login);
        let notice = rig.machine.run(&["status"]).await.stderr;
        assert!(notice.starts_with("notice: dropped 1 entry") && notice.lines().count() == 1);
        rig.machine.post("Late", &[]).await.assert_error("not signed in");
        assert_eq!(rig.machine.counts(), [0; 4]);
    }
}

#[tokio::test]
async fn a_failed_sign_in_changes_nothing() {
    let rig = Rig::start().await;
    rig.machine.post("T", &[]).await.success();
    rig.login("wrong", &[]).await.assert_error("HTTP 401");
    rig.login("", &[]).await.assert_error("the token is empty");
    rig.login("two words", &[]).await.assert_error("one word");
    rig.machine.run(&["login", "--server", &rig.proxy.url]).await.assert_error("--token-stdin");
    rig.machine.run(&["login", "--server", "localhost:1"]).await.assert_error("http://");
    assert_eq!(rig.machine.run(&["flush"]).await.success(), "1 new, 0 dup");
}

#[tokio::test]
async fn the_ingest_url_names_the_same_spool() {
    let rig = Rig::start().await;
    rig.machine.post("T", &[]).await.success();
    let url = format!("{}/functions/v1/ingest/", rig.proxy.url);
    Process::run(&mut rig.machine.login(&url, &rig.app.token)).await.success();
    assert_eq!(rig.machine.run(&["flush"]).await.success(), "1 new, 0 dup");
}

#[tokio::test]
async fn waiting_plays_go_to_another_account_only_with_move_spool() {
    let rig = Rig::start().await;
    let other = rig.app.server.new_account("other").await;
    let (token, _) = rig.app.server.new_token("other").await;
    rig.machine.post("T", &[]).await.success();
    rig.login(&token, &[]).await.assert_error("--move-spool");
    rig.login(&token, &["--move-spool"]).await.success();
    rig.machine.run(&["flush"]).await.success();
    assert_eq!((other.stored_plays().await.len(), rig.stored().await.len()), (1, 0));
    assert_eq!(rig.machine.counts(), [0; 4]);
}

#[tokio::test]
async fn login_remembers_the_server() {
    let mut rig = Rig::signed_out().await;
    let stdin = ["--token-stdin"];
    rig.machine.login_again(&rig.app.token, &stdin).await.assert_error("--server");
    rig.login(&rig.app.token, &[]).await.success();
    let token = rig.rotate_token().await;
    rig.machine.login_again(&token, &["--password-stdin"]).await.assert_error("--handle");
    let again = rig.machine.login_again(&token, &stdin).await;
    assert_eq!(again.success(), format!("Signed in as me at {}.", rig.proxy.url));
    rig.machine.post("T", &["--wait"]).await.success();
    assert_eq!(rig.stored().await, ["T"]);
}

#[tokio::test]
async fn a_wrong_url_is_named_and_a_wrong_token_is_too() {
    let rig = Rig::signed_out().await;
    let login = async |url: &str| Process::run(&mut rig.machine.login(url, &rig.app.token)).await;
    for path in ["/plays", "/admin", "/now", "/v1", "/u/me"] {
        let url = format!("{}{path}", rig.proxy.url);
        login(&url)
            .await
            .assert_error(&format!("{url} does not answer as a spinslip server; check the URL"));
    }
    for (status, body) in [(200, "<h1>My blog</h1>"), (401, "Staff only"), (404, ""), (301, "")] {
        let site = axum::Router::new()
            .fallback(async move || (StatusCode::from_u16(status).unwrap(), body));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, site).into_future());
        login(&url).await.assert_error("check the URL");
    }
    login(&rig.proxy.url.replace("http:", "https:")).await.assert_error("check the URL");
    let as_pds = ["--pds", &rig.proxy.url, "--handle", "me.test", "--password-stdin"];
    rig.machine.login_again("secret", &as_pds).await.assert_error("as a PDS; check the URL");
    rig.login("wrong", &[]).await.assert_error("refused the token");
}

#[tokio::test]
async fn a_token_that_may_only_send_signs_in_and_repo_says_why_it_cannot_list() {
    let rig = Rig::signed_out().await;
    let token = async |scope| rig.app.run(&["token", "create", "--scope", scope]).await.stdout;
    rig.login(token("read").await.trim(), &[]).await.assert_error("may only read");
    rig.login(token("send").await.trim(), &[]).await.success();
    rig.machine.run(&["repo"]).await.assert_error("HTTP 401: this token may only send");
    assert_eq!(rig.machine.post("T", &["--wait"]).await.stderr, "");
    assert_eq!(rig.stored().await, ["T"]);
}

#[tokio::test]
async fn logout_leaves_a_spool_that_another_profile_shares() {
    let rig = Rig::start().await;
    rig.login(&rig.app.token, &["--profile", "second"]).await.success();
    rig.machine.post("T", &[]).await.success();
    rig.machine.run(&["logout"]).await.success();
    assert_eq!(rig.machine.run(&["flush", "--profile", "second"]).await.success(), "1 new, 0 dup");
}

#[tokio::test]
async fn an_unreadable_credential_is_an_error_and_not_a_logout() {
    let rig = Rig::start().await;
    rig.machine.post("T", &[]).await.success();
    fs::write(rig.machine.path("state/profiles/default/credential.json"), "{").unwrap();
    for command in ["flush", "status", "logout"] {
        rig.machine.run(&[command]).await.assert_error("credential cannot be read");
    }
    rig.login(&rig.app.token, &[]).await.success();
    assert_eq!(rig.machine.run(&["flush"]).await.success(), "1 new, 0 dup");
}

#[tokio::test]
async fn logout_keeps_the_plays_of_a_profile_whose_credential_is_unreadable() {
    let rig = Rig::start().await;
    let second = ["--profile", "second"];
    rig.login(&rig.app.token, &second).await.success();
    rig.machine.post("T", &second).await.success();
    fs::write(rig.machine.path("state/profiles/second/credential.json"), "{").unwrap();
    rig.machine.run(&["logout"]).await.success();
    let notice = rig.machine.run(&["status"]).await.stderr;
    assert!(notice.starts_with("notice: logout kept 1 entry that may belong to profile second"));
    rig.login(&rig.app.token, &second).await.success();
    assert_eq!(rig.machine.run(&["flush", "--profile", "second"]).await.success(), "1 new, 0 dup");
}

#[tokio::test]
async fn plays_left_behind_by_an_unreadable_credential_get_a_notice() {
    let rig = Rig::start().await;
    rig.app.server.new_account("other").await;
    let (token, _) = rig.app.server.new_token("other").await;
    rig.machine.post("T", &[]).await.success();
    fs::write(rig.machine.path("state/profiles/default/credential.json"), "{").unwrap();
    rig.login(&token, &["--move-spool"]).await.success();
    let notice = rig.machine.run(&["status"]).await.stderr;
    assert!(notice.starts_with("notice: 1 entry in ") && notice.contains("cannot be sent until"));
    rig.login(&rig.app.token, &[]).await.success();
    assert_eq!(rig.machine.run(&["flush"]).await.success(), "1 new, 0 dup");
}
