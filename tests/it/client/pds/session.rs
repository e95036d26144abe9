//! Tokens run out and sign-ins end, and no entry goes with them.

use std::fs;
use std::io::{Write, pipe};

use super::support::Mishap::*;
use super::support::*;

#[tokio::test]
async fn an_expired_access_token_is_renewed_and_nothing_is_discarded() {
    let rig = Rig::start().await;
    rig.expire_access_token();
    let uris = [rig.post("T", &[]).await, rig.post("U", &[]).await];
    for mishap in [Close, Portal, Error(503, ""), LoseReply] {
        rig.relay.script("refreshSession", [mishap]);
        assert_eq!(
            (rig.flush().await.status.code(), rig.machine.counts()),
            (Some(1), [2, 0, 0, 0])
        );
    }
    assert_eq!(rig.flush().await.success(), "2 new, 0 dup");
    assert_eq!(
        rig.relay.errors(),
        [["createRecord 400 ExpiredToken", "getRecord 400 RecordNotFound"]; 5].concat()
    );
    assert_eq!(rig.published("/uri").await, uris);
    assert_eq!(rig.machine.run(&["status"]).await.stderr, "");
}

#[tokio::test]
async fn a_dead_sign_in_pauses_the_spool_with_one_notice_until_the_next() {
    let mut rig = Rig::start().await;
    rig.as_owner("server.revokeAppPassword", Some(json!({"name": "cli"}))).await;
    rig.expire_access_token();
    let uri = rig.machine.post_and_drain("T", &[]).await.success().to_owned();
    rig.machine.until_drainer_has_gone().await;
    assert_eq!(rig.relay.errors().last().unwrap(), "refreshSession 400 ExpiredToken");

    rig.age_the_queue();
    rig.flush().await.assert_error("entries wait for `spinslip login`");
    let notice = rig.machine.run(&["status"]).await.stderr;
    assert!(
        notice.starts_with("notice: the sign-in as listener.test") && notice.lines().count() == 1
    );
    assert_eq!(rig.machine.counts(), [1, 0, 0, 0]);

    rig.create_app_password().await;
    rig.login(&[]).await.success();
    assert_eq!(rig.flush().await.success(), "1 new, 0 dup");
    assert_eq!(rig.published("/uri").await, [uri]);
}

#[tokio::test]
async fn a_deactivated_account_keeps_its_entries_until_it_is_back() {
    let rig = Rig::start().await;
    rig.as_owner("server.deactivateAccount", Some(json!({}))).await;
    rig.post("T", &[]).await;
    rig.flush().await.assert_error("AccountDeactivated");
    assert_eq!(
        rig.relay.errors()[..2],
        ["createRecord 401 AccountDeactivated", "getRecord 400 InvalidRequest"]
    );
    rig.as_owner("server.activateAccount", None).await;
    let flushed = rig.flush().await;
    assert_eq!((flushed.success(), flushed.stderr.as_str()), ("1 new, 0 dup", ""));
    assert_eq!(rig.machine.run(&["status"]).await.stderr, "");
}

#[tokio::test]
async fn a_failed_sign_in_changes_nothing_and_no_secret_is_shown_or_password_kept() {
    let rig = Rig::signed_out().await;
    let signed_in =
        format!("Signed in as {HANDLE} at {}. What is posted there is public.", rig.url);
    assert_eq!(rig.login(&[]).await.success(), signed_in);
    rig.post("T", &[]).await;
    for (password, reason) in
        [("wrong", "HTTP 401: AuthenticationRequired"), ("", "password is empty")]
    {
        Process::run(rig.login_command(password).args(["--pds", &rig.url]))
            .await
            .assert_error(reason);
    }
    rig.relay.script("createSession", [Portal]);
    rig.login(&[]).await.assert_error("does not answer as a PDS");
    assert_eq!(rig.flush().await.success(), "1 new, 0 dup");

    for file in rig.machine.files("**/*").iter().filter(|path| path.is_file()) {
        let text = fs::read_to_string(file).unwrap();
        assert!(!text.contains(&rig.app_password), "{file:?}");
        assert_eq!(text.contains(&rig.saved_token("access")), file.ends_with("credential.json"));
    }
}

#[tokio::test]
async fn a_logout_during_a_renewal_is_not_undone_by_it() {
    let rig = Rig::start().await;
    let uri = rig.post("T", &[]).await;
    rig.expire_access_token();
    let refresh_token = rig.saved_token("refresh");
    rig.relay.script("refreshSession", [Hold]);
    // The PDS goes on renewing, so only the client can stop the write.
    rig.relay.script("deleteSession", [Close]);
    let mut flush = Process::spawn(&mut rig.machine.command(&["flush"]));
    rig.relay.until_calls("refreshSession", 1).await;

    let logout = rig.machine.run(&["logout"]).await;
    assert!(
        logout.success().starts_with(&format!("Dropping (waiting): {} A - T", parts_of(&uri)[2]))
    );
    assert!(logout.stderr.starts_with("warning: the PDS did not end the session"));
    assert_eq!(rig.relay.calls("deleteSession")[0].token, Some(refresh_token));
    rig.relay.release();
    flush.wait().await;
    assert!(rig.machine.files("**/*.json").is_empty() && rig.published_titles().await.is_empty());

    rig.login(&[]).await.success();
    assert_eq!(rig.machine.run(&["logout"]).await.stderr, "");
}

#[tokio::test]
async fn logout_does_not_list_as_dropped_a_record_that_the_pds_then_stores() {
    let rig = Rig::start().await;
    let uris = [rig.post("On its way", &[]).await, rig.post("Waiting", &[]).await];
    rig.relay.script("createRecord", [Hold]);
    let mut flush = Process::spawn(&mut rig.machine.command(&["flush"]));
    rig.relay.until_calls("createRecord", 1).await;
    let mut logout = rig.machine.begin_logout().await;
    rig.relay.release();
    assert!(logout.wait().await.success());
    flush.wait().await;

    let listed = logout.stdout();
    let dropped: Vec<_> = listed.lines().filter(|line| line.starts_with("Dropping")).collect();
    assert_eq!(dropped, [format!("Dropping (waiting): {} A - Waiting", parts_of(&uris[1])[2])]);
    assert_eq!(rig.published_titles().await, ["On its way"]);
}

#[tokio::test]
async fn login_remembers_the_handle_and_the_pds() {
    let rig = Rig::start().await;
    rig.machine.login_again("token", &["--token-stdin"]).await.assert_error("--server");
    let again = rig.machine.login_again(&rig.app_password, &["--password-stdin"]).await;
    assert!(again.success().starts_with(&format!("Signed in as {HANDLE} at {}.", rig.url)));
}

#[tokio::test]
async fn what_is_posted_during_a_first_sign_in_is_named_by_the_handle() {
    let rig = Rig::signed_out().await;
    let (reader, mut password) = pipe().unwrap();
    let mut login = Process::spawn(rig.login_command("").args(["--pds", &rig.url]).stdin(reader));
    let uri = eventually("post is taken", async || {
        let post = rig.machine.post("Early", &[]).await;
        post.status.success().then(|| post.success().to_owned())
    })
    .await;
    writeln!(password, "{}", rig.app_password).unwrap();
    assert!(login.wait().await.success());
    rig.flush().await.success();
    assert_eq!(rig.published("/uri").await, [uri.replace(HANDLE, &rig.did)]);
}

#[tokio::test]
async fn plays_move_between_a_server_and_a_pds_only_with_move_spool() {
    let (rig, server) = (Rig::signed_out().await, ServerRig::signed_out().await);
    let to_server = || rig.machine.login(&server.proxy.url, &server.app.token);
    Process::run(&mut to_server()).await.success();
    rig.post_record(NOTES, "{}", &[]).await.assert_error("signed in to a PDS");
    let too_long = "x".repeat(257);
    for title in [&too_long, "To the PDS"] {
        rig.post(title, &[]).await;
    }
    rig.login(&[]).await.assert_error("--move-spool");
    rig.login(&["--move-spool"]).await.success();
    assert!(rig.flush().await.success().starts_with("1 new, 0 dup, 1 refused (title"));
    assert_eq!(rig.published_titles().await, ["To the PDS"]);

    rig.post("To the server", &[]).await;
    rig.post_record(NOTES, "{}", &[]).await.success();
    Process::run(to_server().arg("--move-spool")).await.success();
    rig.machine.run(&["retry"]).await.success();
    assert_eq!(rig.flush().await.success(), "2 new, 0 dup, 1 refused (a server takes only plays)");
    assert_eq!(server.stored().await, [&too_long, "To the server"]);
}
