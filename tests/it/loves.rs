//! Loves: one set for both APIs and the pages, which follows corrections and is exported.

use serde_json::{Value, json};

use crate::harness::*;

const MBID: &str = "0b6d3f0e-5a49-4c5c-9d7e-1f2a3b4c5d6e";

async fn lastfm(app: &Fixture, method: &str, parameters: &[(&str, &str)]) -> Reply {
    let path = format!("/2.0/?format=json&method={method}&sk={}", app.token);
    app.server.visitor.post_form(&path, parameters).await
}

async fn by_name(app: &Fixture, method: &str, artist: &str, title: &str) {
    let reply = lastfm(app, method, &[("artist", artist), ("track", title)]).await;
    assert_eq!(reply.json(200), json!({}));
}

async fn feedback(app: &Fixture, body: Value) -> Reply {
    app.player.post("/1/feedback/recording-feedback", body).await
}

/// As Last.fm's API lists them.
async fn loved(app: &Fixture) -> Vec<String> {
    let reply = lastfm(app, "user.getLovedTracks", &[]).await.json(200);
    let name = |track: &Value| {
        format!(
            "{} - {}",
            track["artist"]["name"].as_str().unwrap(),
            track["name"].as_str().unwrap()
        )
    };
    reply["lovedtracks"]["track"].as_array().unwrap().iter().map(name).collect()
}

async fn listed(app: &Fixture, query: &str) -> Value {
    app.player.get(&format!("/1/feedback/user/me/get-feedback?{query}")).await.json(200)
}

#[tokio::test]
async fn a_love_by_either_api_is_seen_and_taken_back_by_the_other() {
    let app = Fixture::start().await;
    let duet = with(with(play(1), "artist", "Ana, Bo"), "artists", json!(["Ana", "Bo"]));
    app.phone.send_plays(&[play(0), duet.clone()]).await.json(200);
    feedback(&app, json!({"score": 1, "recording_msid": duet["id"], "recording_mbid": ""}))
        .await
        .json(200);
    for title in ["Never Played", "NEVER PLAYED", "Never Played - 2011 Remaster"] {
        by_name(&app, "track.love", "A", title).await;
    }
    assert_eq!(loved(&app).await, ["A - Never Played", "Ana, Bo - Track 1"]);
    let recent = lastfm(&app, "user.getRecentTracks", &[("extended", "1")]).await.json(200);
    assert_eq!([0, 1].map(|n| &recent["recenttracks"]["track"][n]["loved"]), ["1", "0"]);

    let first = listed(&app, "score=1&metadata=true&count=1").await;
    assert_eq!([&first["count"], &first["total_count"], &first["offset"]], [1, 2, 0]);
    let love = &first["feedback"][0];
    assert!(love["created"].is_i64() && love["track_metadata"]["track_name"] == "Never Played");
    let set = async |score| {
        feedback(&app, json!({"score": score, "recording_msid": love["recording_msid"]}))
            .await
            .json(200)
    };
    set(0).await;
    by_name(&app, "track.unlove", "ana, bo", "track 1").await;
    assert_eq!(listed(&app, "").await["total_count"], 0);
    set(-1).await;
    assert_eq!((loved(&app).await, &listed(&app, "score=-1").await["count"]), (vec![], &json!(1)));
    set(1).await;
    assert_eq!(loved(&app).await, ["A - Never Played"]);
}

#[tokio::test]
async fn a_love_of_an_unknown_recording_waits_for_its_play() {
    let app = Fixture::start().await;
    feedback(&app, json!({"score": 1, "recording_mbid": MBID})).await.json(200);
    assert_eq!(
        (loved(&app).await, &listed(&app, "").await["feedback"][0]["recording_mbid"]),
        (vec![], &json!(MBID))
    );
    app.phone.send_plays(&[with(play(0), "recording_mbid", MBID), play(1)]).await.json(200);
    assert_eq!(loved(&app).await, ["The Harbour Lights - Track 0"]);

    let path = "/1/feedback/user/me/get-feedback-for-recordings";
    let msids = [0, 1].map(|n| play(n)["id"].as_str().unwrap().to_owned());
    let query = format!("{path}?recording_mbids={MBID}&recording_msids={}", msids.join(","));
    let body = json!({"recording_mbids": [MBID], "recording_msids": msids});
    for reply in [app.player.get(&query).await, app.player.post(path, body).await] {
        assert_eq!([0, 1, 2].map(|n| reply.json(200)["feedback"][n]["score"].take()), [1, 1, 0]);
    }
    feedback(&app, json!({"score": 0, "recording_mbid": MBID})).await.json(200);
    assert_eq!(listed(&app, "").await["total_count"], 0);
}

#[tokio::test]
async fn what_is_playing_can_be_loved_also_once_it_has_ended() {
    let app = Fixture::start().await;
    let announce = async |title| {
        let notice = json!({"listen_type": "playing_now", "payload": [listen(title, 0)]});
        app.player.post("/1/submit-listens?return_msid=true", notice).await.json(200)["recording_msid"].take()
    };
    let ended = announce("Ended").await;
    app.player.submit_listens("single", &[listen("Ended", 0)]).await.json(200);
    for msid in [ended, announce("Playing").await] {
        feedback(&app, json!({"score": 1, "recording_msid": msid})).await.json(200);
    }
    assert_eq!(loved(&app).await, ["The Harbour Lights - Playing", "The Harbour Lights - Ended"]);
}

#[tokio::test]
async fn a_love_follows_corrections_and_their_undoing() {
    let app = Fixture::start().await;
    by_name(&app, "track.love", "Radiohaed", "T").await;
    let (admin, path) = (&app.server.admin, "/admin/v1/accounts/me/corrections");
    for (correction, expected) in [
        (
            json!({"match": {"artist": "Radiohaed"}, "set": {"artist": "Radiohead"}}),
            vec!["Radiohead - T"],
        ),
        (json!({"match": {"artist": "Radiohaed"}, "set": {"hidden": true}}), vec![]),
        (
            json!({"match": {"from": "2020-01-01T00:00:00Z"}, "set": {"hidden": true}}),
            vec!["Radiohaed - T"],
        ),
    ] {
        let made = admin.post(path, correction).await.json(201);
        assert_eq!(loved(&app).await, expected);
        admin.delete(&format!("{path}/{}", made["id"].as_str().unwrap())).await;
        assert_eq!(loved(&app).await, ["Radiohaed - T"]);
    }
}

#[tokio::test]
async fn bad_feedback_and_a_full_store_are_refused_clearly() {
    let app = Fixture::start().await;
    for (body, status, cause) in [
        (json!({"score": 2, "recording_mbid": MBID}), 400, "1, 0 or -1"),
        (json!({"score": 1}), 400, "recording_mbid or"),
        (json!({"score": 1, "recording_mbid": "x"}), 400, "UUID"),
        (json!({"score": 1, "recording_msid": MBID}), 404, "no track"),
    ] {
        assert!(feedback(&app, body).await.error(status).contains(cause), "{cause}");
    }
    assert_eq!(lastfm(&app, "track.love", &[("track", "T")]).await.json(400)["error"], 6);
    let fill = "INSERT INTO spinslip.loves (account_id, id, score, changed_at, recording_mbid)
        SELECT id, gen_random_uuid(), 0, now(), gen_random_uuid() FROM spinslip.accounts, generate_series(1, 50000)";
    app.database.execute(fill).await;
    let full = feedback(&app, json!({"score": 1, "recording_mbid": MBID})).await;
    assert!(full.error(409).contains("50000 tracks"));
}

#[tokio::test]
async fn the_pages_show_loves_to_those_who_see_the_history() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..2)).await.json(200);
    by_name(&app, "track.love", "<b>", "Never Played").await;
    let history = Owner::sign_in(&app).await.browser.open("/admin/history").await;
    let track = history.open(&history.attributes(".title a", "href")[0]).await.press("Love").await;
    assert_eq!(track.texts("h1 .heart"), ["Loved"]);
    assert_eq!(history.reload().await.texts(".title:has(.heart)"), ["Track 1"]);
    let page = history.open("loves").await;
    assert_eq!(page.texts(".songs .title"), ["Track 1", "Never Played"]);

    let (visitor, admin) = (&app.server.visitor, &app.server.admin);
    let public_track = format!("/u/me/track?{}", track.url.query().unwrap());
    for has_history in [false, true] {
        let settings = json!({"public_charts": true, "public_history": has_history});
        admin.patch("/admin/v1/accounts/me", settings).await.json(200);
        let list = visitor.open("/u/me/loves").await;
        let seen = [
            list.status == 200,
            visitor.open(&public_track).await.html.contains("\"heart\""),
            visitor.get("/1/feedback/user/me/get-feedback").await.status == 200,
            visitor.get("/2.0/?method=user.getLovedTracks&user=me").await.status == 200,
        ];
        assert_eq!((seen, list.html.contains("Unlove")), ([has_history; 4], false));
    }
    page.press("Unlove Never Played").await;
    track.press("Unlove").await;
    assert_eq!(loved(&app).await, [""; 0]);
}

#[tokio::test]
async fn loves_are_restored_exactly_and_never_over_a_later_word() {
    let (app, elsewhere) = (Fixture::start().await, Fixture::start().await);
    let duet = with(with(play(1), "artists", json!(["Ana", "Bo"])), "album", "Salt");
    app.phone.send_plays(std::slice::from_ref(&duet)).await.json(200);
    feedback(&app, json!({"score": 1, "recording_msid": duet["id"]})).await.json(200);
    feedback(&app, json!({"score": -1, "recording_mbid": MBID})).await.json(200);
    for title in ["Kept", "Taken Back"] {
        by_name(&app, "track.love", "A", title).await;
    }
    let loves_in = |export: &str| {
        Vec::from_iter(
            export.lines().filter(|it| it.contains(r#""type":"love""#)).map(str::to_owned),
        )
    };
    let export = app.run(&["export"]).await.stdout;
    let report = elsewhere.import(&export, &[]).await;
    assert_eq!(report["loves"], 3);
    assert_eq!(loves_in(&elsewhere.run(&["export"]).await.stdout), loves_in(&export));
    assert_eq!(listed(&elsewhere, "metadata=true").await, listed(&app, "metadata=true").await);

    by_name(&elsewhere, "track.unlove", "A", "Taken Back").await;
    by_name(&elsewhere, "track.love", "A", "Made Here").await;
    elsewhere.import(&export, &[]).await;
    assert_eq!(
        loved(&elsewhere).await,
        ["A - Made Here", "A - Kept", "The Harbour Lights - Track 1"]
    );
    elsewhere.run(&["import", "--undo", &report["import_id"].to_string()]).await.success();
    assert_eq!(loved(&elsewhere).await, ["A - Made Here"]);
}
