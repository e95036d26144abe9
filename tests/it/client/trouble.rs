//! The client says when plays are not getting through, and looking at it changes nothing.

use std::fs;

use super::support::*;

#[tokio::test]
async fn after_a_rotation_post_says_once_to_log_in() {
    let mut rig = Rig::start().await;
    let token = rig.rotate_token().await;
    rig.machine.post_and_drain("T", &[]).await.success();
    rig.machine.until_drainer_has_gone().await;
    let notice = rig.machine.post("U", &[]).await.stderr;
    assert!(
        notice.starts_with("notice: the sign-in as me at ")
            && notice.contains("(HTTP 401: ")
            && notice.ends_with("wait for `spinslip login`\n"),
        "{notice}"
    );
    rig.machine.post("V", &["--wait"]).await.assert_error("kept until `spinslip login`");
    rig.machine.sync(&feed(["X"]), &[]).await.assert_error("kept until `spinslip login`");

    rig.login(&token, &[]).await.success();
    assert_eq!(rig.machine.post("W", &["--wait"]).await.stderr, "");
    assert_eq!(rig.stored().await, ["T", "U", "V", "W"]);
}

#[tokio::test]
async fn the_notice_names_its_profile_and_goes_with_a_logout() {
    let rig = Rig::signed_out().await;
    let (second, wait) = (["--profile=second"], ["--profile=second", "--wait"]);
    rig.proxy.script(vec![Answer::Status(401); 2]);
    rig.login(&rig.app.token, &second).await.success();
    rig.machine.post("T", &wait).await.assert_error("HTTP 401");
    let notice = rig.machine.run(&["status"]).await.stderr;
    assert!(notice.contains("`spinslip login --profile second`"), "{notice}");

    rig.login(&rig.app.token, &second).await.success();
    rig.machine.post("U", &wait).await.assert_error("HTTP 401");
    rig.machine.run(&["logout", second[0]]).await.success();
    assert_eq!(rig.machine.run(&["status"]).await.stderr, "");
}

#[tokio::test]
async fn an_outage_error_says_that_the_plays_are_kept() {
    let rig = Rig::start().await;
    for answer in [Answer::Close, Answer::Status(503), Answer::Page("<h1>Hotel wifi</h1>")] {
        rig.proxy.script(vec![answer; 3]);
        rig.machine.post("T", &["--wait"]).await.assert_error("the plays are kept");
        rig.machine.run(&["flush"]).await.assert_error("the plays are kept");
        rig.machine.sync(&feed(["X"]), &[]).await.assert_error("the plays are kept");
    }
    assert!(rig.machine.run(&["status"]).await.success().contains("are kept"));
    assert_eq!(rig.machine.counts(), [3, 0, 0, 0]);
}

#[tokio::test]
async fn only_post_and_sync_reset_the_limits_that_a_hook_saved() {
    let rig = Rig::start().await;
    let limits = || fs::read_to_string(&rig.machine.files("spools/*/limits.json")[0]).unwrap();
    let defaults = limits();
    let hook = "--spool-pace=99 --spool-max-items=9000 --spool-max-age=7200 --spool-give-up=5 --http-timeout=77";
    let hook: Vec<_> = hook.split(' ').collect();
    rig.machine.post("T", &hook).await.success();
    let saved = limits();
    assert_ne!(saved, defaults);

    let stats = rig.machine.file("[]");
    for command in
        [&["status"][..], &["log"], &["repo"], &["retry"], &["flush"], &["stats", "push", &stats]]
    {
        rig.machine.run(command).await.success();
        assert_eq!(limits(), saved, "{command:?}");
    }
    rig.login(&rig.app.token, &[]).await.success();
    assert_eq!(limits(), saved);
    rig.machine.run(&["flush", "--spool-pace=3"]).await.success();
    assert!(limits().contains(r#""pace":3,"max_items":9000"#));

    rig.machine.post("U", &[]).await.success();
    assert_eq!(limits(), defaults);
    rig.machine.post("V", &hook).await.success();
    rig.machine.sync(&feed(["X"]), &[]).await.success();
    assert_eq!(limits(), defaults);
}

#[tokio::test]
async fn status_says_whether_a_drainer_runs() {
    let rig = Rig::start().await;
    let expect = async |is_running: bool, line: &str| {
        assert_eq!(
            rig.machine.run(&["status", "--json"]).await.json()["drainer_running"],
            is_running
        );
        assert!(rig.machine.run(&["status"]).await.success().contains(line), "{line}");
    };
    rig.machine.post("T", &[]).await.success();
    expect(false, "No drainer is running.").await;
    rig.proxy.script([Answer::Hold]);
    let status = Process::run(&mut rig.machine.draining(&["status"])).await;
    assert!(status.success().contains("one is being started"), "{status:?}");
    rig.proxy.until_requests(1).await;
    expect(true, "A drainer is running").await;
    rig.proxy.release();
    rig.machine.until_drainer_has_gone().await;
    expect(false, "No drainer is running.").await;
}
