//! A credential is checked before it is stored, is encrypted, and goes only where it was meant for.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[tokio::test]
async fn a_request_that_the_service_would_not_accept_stores_nothing_and_says_why() {
    let app = Fixture::start().await;
    let listenbrainz = StandIn::<Listenbrainz>::start().await.request("out");
    let lastfm = StandIn::<Lastfm>::start().await.request();
    let apple = StandIn::<AppleMusic>::start().await.request();
    let other = StandIn::<Ntfy>::start().await.url;
    for (request, field, value, reason) in [
        (&listenbrainz, "kind", json!(null), "kind must be"),
        (&listenbrainz, "direction", json!(null), "direction must be in"),
        (&listenbrainz, "token", json!(" "), "the token is missing"),
        (&listenbrainz, "token", json!("two\nlines"), "one word"),
        (&listenbrainz, "token", json!("x".repeat(9000)), "over 8192 bytes"),
        (&listenbrainz, "password", json!("x"), "has only token"),
        (&listenbrainz, "url", json!("file:///etc"), "must start with http"),
        (&listenbrainz, "url", json!(other), "does not answer as ListenBrainz does"),
        (&lastfm, "direction", json!("in"), "can only be out"),
        (&lastfm, "api_secret", json!("wrong"), "error 13"),
        (&lastfm, "session_key", json!("wrong"), "error 9"),
        (&lastfm, "session_key", json!(null), "the session key is missing"),
        (&lastfm, "url", json!(other), "does not answer as Last.fm does"),
        (&apple, "every_seconds", json!(0), "every_seconds must be from 1"),
        (&apple, "private_key", json!("a note"), "not a MusicKit private key"),
        (&apple, "team_id", json!("TEAM000002"), "HTTP 401"),
        (&apple, "developer_token", json!("expired"), "HTTP 401"),
        (&apple, "user_token", json!("wrong"), "HTTP 403"),
    ] {
        let error = app
            .server
            .admin
            .post(CONNECTIONS, with(request.clone(), field, value))
            .await
            .error(400);
        assert!(error.contains(reason), "{field}: {error}");
    }
    assert_eq!(app.database.count("spinslip.connections").await, 0);
}

#[tokio::test]
async fn no_secret_is_in_the_database_a_reply_a_page_the_log_or_the_export() {
    let app = Fixture::with_flags(&["--log-level", "debug"]).await;
    let (listenbrainz, apple) =
        (StandIn::<Listenbrainz>::start().await, StandIn::<AppleMusic>::start().await);
    let requests =
        [listenbrainz.request("out"), StandIn::<Lastfm>::start().await.request(), apple.request()];
    let (owner, mut seen, mut connections) = (Owner::sign_in(&app).await, Vec::new(), Vec::new());
    for request in &requests {
        connections.push(Connection::make(&app.server, request.clone()).await);
    }
    listenbrainz.with(|it| it.token = "another".to_owned());
    app.phone.send_plays(&plays(0..1)).await.json(200);
    connections[0].until("state", "needs_sign_in").await;
    for connection in &connections {
        seen.push(owner.page(&format!("connect?id={}", connection.id())).await.text);
    }
    seen.extend(
        app.database
            .column("SELECT it::text || encode(secrets, 'escape') FROM spinslip.connections it")
            .await,
    );
    seen.extend([
        app.server.admin.get(CONNECTIONS).await.text,
        json!(problems(&app).await).to_string(),
        owner.page("connections").await.text,
        app.run(&["export"]).await.success().to_owned(),
        app.server.process.stderr(),
    ]);
    let fields = ["token", "api_key", "api_secret", "session_key", "user_token", "private_key"];
    let secrets =
        requests.iter().flat_map(|request| fields.map(|field| request[field].as_str())).flatten();
    let secrets: Vec<_> =
        secrets.map(|it| it.lines().find(|line| !line.starts_with('-')).unwrap()).collect();
    assert_eq!(secrets.len(), 6);
    for secret in secrets {
        assert_eq!(seen.iter().find(|text| text.contains(secret)), None, "{secret}");
    }
}

#[tokio::test]
async fn a_stored_credential_never_goes_to_a_new_address() {
    let (app, service, connection) = relaying_to_listenbrainz().await;
    let other = StandIn::<Listenbrainz>::start().await;
    assert!(
        connection
            .change(json!({"url": other.url}))
            .await
            .error(400)
            .contains("the token is missing")
    );
    app.database.execute(&format!("UPDATE spinslip.connections SET url = '{}'", other.url)).await;
    app.phone.send_plays(&plays(0..1)).await.json(200);
    connection.until("state", "needs_sign_in").await;
    assert!(other.calls().is_empty());

    connection.change(other.request("out")).await.json(200);
    connection.drained().await;
    assert_eq!([service.titles(), other.titles()], [vec![], tracks(0..1)]);
}

#[tokio::test]
async fn a_lost_key_means_a_sign_in_and_loses_nothing() {
    let (database, folder) = (Database::create().await, scratch_dir());
    let start = async |flags: &[&str]| {
        let mut command = Server::command();
        command.env("DATABASE_URL", database.url.as_str()).env_remove("SPINSLIP_SECRET_KEY");
        Server::start(command.args(flags)).await
    };
    let (service, in_folder) =
        (StandIn::<Listenbrainz>::start().await, ["--data-dir", folder.path().to_str().unwrap()]);
    let server = start(&["--require-database-url"]).await;
    assert!(
        server
            .admin
            .post(CONNECTIONS, service.request("out"))
            .await
            .error(409)
            .contains("SPINSLIP_SECRET_KEY")
    );
    let server = start(&in_folder).await;
    let mut connection = Connection::make(&server, service.request("out")).await;
    server.stop().await;
    let (key, elsewhere) = (folder.path().join("secret.key"), folder.path().join("moved"));
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    for (count, is_found_again) in [(1, true), (2, false)] {
        std::fs::rename(&key, &elsewhere).unwrap();
        let server = start(&in_folder).await;
        connection.admin = server.admin.clone();
        server.phone("me").await.send_plays(&[play(count - 1)]).await.json(200);
        let listed = connection.listed().await;
        assert_eq!(json!([listed["state"], listed["waiting"]]), json!(["needs_sign_in", 1]));
        if is_found_again {
            std::fs::rename(&elsewhere, &key).unwrap();
        } else {
            connection.change(service.request("out")).await.json(200);
        }
        assert_eq!(connection.drained().await["state"], "ok");
        assert_eq!(service.titles(), tracks(0..count));
        server.stop().await;
    }
}
