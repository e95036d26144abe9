//! `connection`, `sender` and `health`.

use std::fs::File;

use super::*;

async fn run_with_input(app: &Fixture, arguments: &[&str], input: Value) -> Finished {
    let folder = scratch_dir();
    std::fs::write(folder.path().join("input"), input.to_string()).unwrap();
    let mut command = spinslip(arguments);
    command.arg("--credential-stdin").stdin(File::open(folder.path().join("input")).unwrap());
    Process::run(command.env("DATABASE_URL", app.database.url.as_str())).await
}

#[tokio::test]
async fn a_connection_is_made_watched_mended_and_removed() {
    let (app, service) = (Fixture::start().await, StandIn::<Listenbrainz>::start().await);
    let add = [
        "connection",
        "add",
        "listenbrainz",
        "--direction",
        "out",
        "--url",
        &service.url,
        "--json",
    ];
    app.run(&add).await.assert_error("--credential-stdin");
    let mut other_key = spinslip(&add);
    other_key
        .env("DATABASE_URL", app.database.url.as_str())
        .env("SPINSLIP_SECRET_KEY", "x".repeat(32));
    Process::run(&mut other_key).await.assert_error("the server has another key");
    run_with_input(&app, &add, json!("a-bare-token")).await.assert_error("a JSON object");
    let id =
        run_with_input(&app, &add, json!({"token": "the-first-token-of-ada"})).await.json()["id"]
            .take();
    let (id, admin) = (text(&id), app.server.admin.clone());
    let connection = Connection { admin, path: format!("{CONNECTIONS}/{id}") };

    app.phone.send_plays(&[with(play(1), "artist", "Refused")]).await.json(200);
    connection.until("set_aside", 1).await;
    assert!(
        app.run(&["connection", "set-aside", id])
            .await
            .success()
            .contains("That artist is not allowed")
    );
    service.with(|it| it.token = "the-second-token".to_owned());
    assert_eq!(app.run(&["connection", "retry", id, "--json"]).await.json()["queued"], 1);
    connection.until("state", "needs_sign_in").await;
    assert!(app.run(&["connection", "list"]).await.success().contains("needs a sign-in"));
    assert!(app.run(&["health", "list"]).await.success().contains("needs you to sign in again"));
    app.run(&["connection", "remove", id]).await.assert_error("1 play would never be passed on");

    run_with_input(&app, &["connection", "sign-in", id], json!({"token": "the-second-token"}))
        .await
        .success();
    connection.until("set_aside", 1).await;
    assert_eq!(
        app.run(&["connection", "discard", id]).await.success(),
        "1 play will not be passed on."
    );
    assert_eq!(app.run(&["health", "list"]).await.success(), "All is well.");
    app.run(&["connection", "remove", id]).await.success();
    assert_eq!(app.run(&["connection", "list"]).await.success(), "No connections.");
}

#[tokio::test]
async fn without_a_session_key_lastfm_waits_for_the_approval() {
    let (app, service) = (Fixture::start().await, StandIn::<Lastfm>::start().await);
    let (add, key) = (
        ["connection", "add", "lastfm", "--url", &service.url],
        json!({"api_key": Lastfm::KEY, "api_secret": Lastfm::SECRET}),
    );
    let approve = async {
        service.until_more_calls(2).await;
        service.with(|it| it.is_approved = true);
    };
    let (added, ()) = tokio::join!(run_with_input(&app, &add, key), approve);
    assert!(
        added.success().contains("ada") && added.stderr.contains("/api/auth/?api_key="),
        "{added:?}"
    );
}

#[tokio::test]
async fn a_sender_shows_its_last_play_and_takes_a_limit() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..2)).await.json(200);
    problems(&app).await;
    let id = app.run(&["sender", "list", "--json"]).await.json()["senders"][0]["id"].take();
    app.run(&["sender", "set", text(&id), "--silent-after", "soon"])
        .await
        .assert_error("such as 3days");
    app.run(&["sender", "set", text(&id), "--silent-after", "1s"]).await.success();
    let list = app.run(&["sender", "list"]).await;
    assert!(
        list.success().contains("1 second") && list.stdout.contains("The Harbour Lights - Track 1")
    );
    assert_eq!(
        app.run(&["sender", "log", text(&id), "--json"]).await.json()["log"][0]["inserted"],
        2
    );

    let silent = eventually("it is silent", async || problems(&app).await.pop()).await;
    app.run(&["health", "dismiss", text(&silent["id"])]).await.success();
    assert!(problems(&app).await.is_empty());
}
