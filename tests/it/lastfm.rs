//! The Last.fm API: signing in, scrobbling and reading back, in JSON and XML.

use insta::assert_json_snapshot;
use md5::{Digest, Md5};
use serde_json::{Value, json};

use crate::harness::*;

async fn call(server: &Server, method: &str, parameters: &[(&str, &str)]) -> Reply {
    server.visitor.post_form(&format!("/2.0/?format=json&method={method}"), parameters).await
}

async fn session_key(server: &Server, token: &str) -> String {
    let session = call(server, "auth.getMobileSession", &[("username", "me"), ("password", token)])
        .await
        .json(200);
    assert_eq!(session["session"]["name"], "me");
    session["session"]["key"].as_str().unwrap().to_owned()
}

fn scrobble(key: &str) -> [(&str, &str); 4] {
    [
        ("sk", key),
        ("artist", "THE HARBOUR LIGHTS"),
        ("track", "Low Tide"),
        ("timestamp", "1704067200"),
    ]
}

#[tokio::test]
async fn a_session_key_survives_a_restart_and_ends_with_its_token() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    let key = session_key(&app.server, &app.token).await;
    app.server.visitor.with_token(&key).get("/v1/me").await.error(401);
    assert!(!app.database.column("SELECT tokens FROM spinslip.tokens").await[0].contains(&key));
    app.server.stop().await;

    let server = Server::on(&app.database, &[]).await;
    assert_json_snapshot!(
        "scrobbled",
        call(&server, "Track.Scrobble", &scrobble(&key)).await.json(200)
    );
    server.admin.delete(&format!("/admin/v1/accounts/me/tokens/{}", app.token_id)).await;
    assert_eq!(call(&server, "track.scrobble", &scrobble(&key)).await.json(401)["error"], 9);
    assert_eq!(
        call(&server, "auth.getMobileSession", &[("password", &app.token)]).await.json(401)["error"],
        4
    );
}

#[tokio::test]
async fn the_hashed_sign_in_works_only_for_a_token_that_asked_for_it() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    let sign_in = async |token: &str| {
        let proof = hex::encode(Md5::digest(format!("Me{}", hex::encode(Md5::digest(token)))));
        call(&app.server, "auth.getMobileSession", &[("username", "Me"), ("authToken", &proof)])
            .await
    };
    let tokens = "/admin/v1/accounts/me/tokens";
    let legacy = app.server.admin.post(tokens, json!({"legacy_auth": true})).await.json(201);
    assert_json_snapshot!("hashed_sign_in_refused", sign_in(&app.token).await.json(401));

    let rotated = app
        .server
        .admin
        .post(&format!("{tokens}/{}/rotate", legacy["id"].as_str().unwrap()), json!({}))
        .await
        .json(201);
    let token = rotated["token"].as_str().unwrap();
    let signed_in = sign_in(token).await.json(200);
    assert_json_snapshot!("signed_in", signed_in);
    assert_eq!(signed_in["session"]["key"], session_key(&app.server, token).await);
    assert_eq!(sign_in(legacy["token"].as_str().unwrap()).await.status, 401);
}

#[tokio::test]
async fn a_play_sent_by_both_protocols_is_stored_once() {
    let app = Fixture::start().await;
    app.player.submit_listens("single", &[listen("Low Tide", 0)]).await.json(200);
    call(&app.server, "track.scrobble", &scrobble(&app.token)).await.json(200);
    assert_eq!(app.phone.stored_plays().await.len(), 1);
}

#[tokio::test]
async fn a_bad_scrobble_is_ignored_and_kept_and_the_rest_are_stored() {
    let app = Fixture::start().await;
    let key = session_key(&app.server, &app.token).await;
    let mut form =
        vec![("method".to_owned(), "track.scrobble".to_owned()), ("sk".to_owned(), key.clone())];
    for n in 0..50 {
        let artist = if n == 12 { "" } else { "R&B <\u{1}>" };
        let fields = [
            ("artist", artist),
            ("track", &format!("Track {n}")),
            ("timestamp", "1704067200"),
            ("duration", "?"),
        ];
        form.extend(fields.map(|(name, value)| (format!("{name}[{n}]"), value.to_owned())));
    }
    let reply = app.server.visitor.post_form("/2.0/2.0", &form).await;

    let xml = roxmltree::Document::parse(&reply.text).unwrap();
    let scrobbles = xml.root_element().first_element_child().unwrap();
    assert_eq!(xml.root_element().attribute("status"), Some("ok"));
    assert_eq!(
        [scrobbles.attribute("accepted"), scrobbles.attribute("ignored")],
        [Some("49"), Some("1")]
    );
    let named = |name: &'static str| xml.descendants().filter(move |node| node.has_tag_name(name));
    assert_eq!(
        named("ignoredMessage").position(|node| node.attribute("code") == Some("1")),
        Some(12)
    );
    assert_eq!(named("artist").next().unwrap().text(), Some("R&B < >"));

    assert_eq!(app.phone.stored_plays().await.len(), 49);
    let kept = app
        .database
        .column("SELECT convert_from(body, 'UTF8') FROM spinslip.rejected_batches")
        .await
        .concat();
    assert!(kept.contains("Track 12") && !kept.contains(&key));
}

#[tokio::test]
async fn recent_tracks_are_paged_under_what_is_playing() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..5)).await.json(200);
    let sk = ("sk", app.token.as_str());
    let notice =
        call(&app.server, "track.updateNowPlaying", &[sk, ("artist", "A"), ("track", "Now")])
            .await
            .json(200);
    assert_json_snapshot!("now_playing", notice);

    let read = async |parameters: &[(&str, &str)]| {
        call(&app.server, "user.getRecentTracks", &[parameters, &[sk]].concat()).await.json(200)["recenttracks"].take()
    };
    let names = |page: &Value| {
        page["track"]
            .as_array()
            .unwrap()
            .iter()
            .map(|track| track["name"].clone())
            .collect::<Vec<_>>()
    };
    let first = read(&[("limit", "2")]).await;
    assert_eq!(names(&first), ["Now", "Track 4", "Track 3"]);
    assert_json_snapshot!("recent_tracks", first);
    assert_eq!(names(&read(&[("limit", "2"), ("page", "3")]).await), ["Track 0"]);
    assert_eq!(
        names(&read(&[("from", "1704067260"), ("to", "1704067320")]).await),
        ["Track 2", "Track 1"]
    );

    assert_eq!(call(&app.server, "user.getInfo", &[sk]).await.json(200)["user"]["playcount"], "5");
    assert_eq!(
        call(&app.server, "user.getInfo", &[sk, ("user", "nobody")]).await.json(404)["error"],
        6
    );
    assert_eq!(call(&app.server, "track.ban", &[sk]).await.json(400)["error"], 3);
}

#[tokio::test]
async fn an_empty_notice_is_error_6_once_the_session_is_found_good() {
    let app = Fixture::start().await;
    for (key, code) in [(session_key(&app.server, &app.token).await, 6), ("0".repeat(32), 9)] {
        let form =
            [("method", "track.updateNowPlaying"), ("sk", &key), ("artist", ""), ("track", "")];
        let reply = app.server.visitor.post_form("/2.0/", &form).await;
        assert!(reply.text.contains(&format!("<error code=\"{code}\"")), "{}", reply.text);
    }
}

#[tokio::test]
async fn a_wrong_username_still_signs_in_and_is_pointed_out_until_it_is_mended() {
    let app = Fixture::start().await;
    let players = Owner::sign_in(&app).await.browser.open("/admin/players").await;
    for (username, warnings) in [("typed-secret", 1), ("Me", 0)] {
        let form = [("username", username), ("password", &app.token)];
        let session = call(&app.server, "auth.getMobileSession", &form).await.json(200);
        assert_eq!(session["session"]["name"], "me");
        let notices = players.reload().await.notices();
        assert_eq!(notices.iter().filter(|it| it.contains("“phone” signed in")).count(), warnings);
    }
    let log = app.server.stop().await.stderr();
    assert!(log.matches("not its token's account").count() == 1 && !log.contains("typed-secret"));
}

#[tokio::test]
async fn a_backlog_replayed_faster_than_the_rate_is_slowed_and_not_refused() {
    let app = Fixture::with_flags(&["--rate-limit", "120"]).await;
    while app.phone.get("/v1/me").await.status == 200 {}
    for _ in 0..3 {
        call(&app.server, "track.scrobble", &scrobble(&app.token)).await.json(200);
    }
}
