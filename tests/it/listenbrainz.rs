//! The ListenBrainz API stores every listen that can be stored, once.

use insta::{assert_json_snapshot, assert_snapshot};
use serde_json::{Value, json};

use crate::harness::*;

fn listens(numbers: std::ops::Range<i64>) -> Vec<Value> {
    numbers.map(|n| listen(&format!("Track {n}"), n * 60)).collect()
}

async fn stored_after(app: &Fixture, payload: &[Value]) -> usize {
    assert_eq!(
        app.player.submit_listens("import", payload).await.json(200),
        json!({"status": "ok"})
    );
    app.phone.stored_plays().await.len()
}

#[tokio::test]
async fn ten_stored_listens_do_not_hide_the_ninety_after_them() {
    let app = Fixture::start().await;
    assert_eq!(stored_after(&app, &listens(0..10)).await, 10);
    assert_eq!(stored_after(&app, &listens(0..100)).await, 100);
    assert_eq!(stored_after(&app, &listens(0..1000)).await, 1000);
    assert_eq!(
        app.database.column("SELECT DISTINCT source FROM spinslip.plays").await,
        ["listenbrainz"]
    );
}

#[tokio::test]
async fn two_tracks_in_one_second_and_a_short_loop_are_all_plays() {
    let app = Fixture::start().await;
    let mut payload = listens(1..100);
    payload.insert(50, listen("Same Second", 50 * 60));
    payload.extend([0, 20, 40].map(|second| listen("Loop", second)));
    assert_eq!(stored_after(&app, &payload).await, 103);
    assert_eq!(app.player.get("/1/user/me/listen-count").await.json(200)["payload"]["count"], 103);
}

#[tokio::test]
async fn a_blank_artist_at_index_86_is_kept_aside_and_can_be_mended() {
    let app = Fixture::start().await;
    let mut payload = listens(0..100);
    payload[86]["track_metadata"]["artist_name"] = json!(" ");
    for _resend in 0..2 {
        assert_eq!(stored_after(&app, &payload).await, 99);
    }
    let rejected = app.rejected().await;
    assert_eq!(rejected.len(), 1);
    assert_snapshot!(rejected[0]["error"].as_str().unwrap(), @"plays[0].artist must not be empty (sent through the listenbrainz API)");

    let mut kept = app.run(&["rejected", "show", rejected[0]["id"].as_str().unwrap()]).await.json();
    assert_eq!(kept["plays"][0]["original"], payload[86].to_string());
    kept["plays"][0]["artist"] = json!("Mended");
    assert_eq!(app.phone.ingest(kept).await.summary(), "1 new, 0 dup");
}

#[tokio::test]
async fn no_item_however_odd_refuses_its_neighbours() {
    let app = Fixture::start().await;
    let timed = |time: Value| with(listen("Odd", 0), "listened_at", time);
    let odd = [
        json!(null),
        json!(7),
        json!({"track_metadata": []}),
        timed(json!(null)),
        timed(json!(-1)),
        timed(json!(1e30)),
    ];
    assert_eq!(stored_after(&app, &[&odd[..], &listens(0..2)].concat()).await, 2);
    assert_eq!(app.rejected().await.len(), 1);

    let garbage =
        Reply::to(app.player.request(reqwest::Method::POST, "/1/submit-listens").body("{")).await;
    assert_eq!(garbage.json(400)["code"], 400);
    assert_eq!(app.rejected().await.len(), 2);
}

#[tokio::test]
async fn a_surprise_in_an_optional_field_never_costs_the_play() {
    let app = Fixture::start().await;
    let mbid = "0198a3f2-7c1b-7e55-9d20-3b6a1c0e4f11";
    let cover = format!("https://coverartarchive.org/release/{mbid}/front-250");
    for (n, (extra, field, stored)) in [
        (json!([]), "duration_ms", json!(null)),
        (json!(null), "duration_ms", json!(null)),
        (json!({"duration": "201.5"}), "duration_ms", json!(201_500)),
        (json!({"duration": 3, "duration_ms": "soon"}), "duration_ms", json!(3000)),
        (json!({"duration_ms": -1e300, "tags": 5}), "duration_ms", json!(null)),
        (json!({"release_mbid": "nope", "artist_mbids": [""]}), "artwork_url", json!(null)),
        (json!({"release_mbid": mbid}), "artwork_url", json!(cover)),
        (json!({"origin_url": "a".repeat(5000), "isrc": {}}), "url", json!(null)),
    ]
    .into_iter()
    .enumerate()
    {
        let mut odd = listen("", n as i64);
        odd["track_metadata"] = json!({"artist_name": "A", "track_name": 1999, "release_name": null, "additional_info": extra});
        assert_eq!(stored_after(&app, &[odd]).await, n + 1);
        let play = app.phone.stored_plays().await.remove(0);
        assert_eq!((&play["title"], &play[field]), (&json!("1999"), &stored), "case {n}");
    }
}

#[tokio::test]
async fn every_spelling_of_one_time_and_name_is_one_play() {
    let app = Fixture::start().await;
    let times = [
        json!(1_704_067_200_999u64),
        json!("1704067200"),
        json!(1_704_067_200.7),
        json!("2024-01-01T01:00:00+01:00"),
        json!("2024-01-01T01:00:00+0100"),
    ];
    for (time, title) in times.into_iter().zip(["Jóga", "JÓGA", "jo\u{301}ga", " Jóga\0", "jóga"])
    {
        assert_eq!(stored_after(&app, &[with(listen(title, 0), "listened_at", time)]).await, 1);
    }
    assert_eq!(app.server.visitor.card("/now.json", "seen_at").await, ["2024-01-01T00:00:00Z"]);
}

#[tokio::test]
async fn listens_are_read_by_exclusive_bounds() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    stored_after(&app, &listens(0..40)).await;
    assert_json_snapshot!("listens", app.player.get("/1/user/me/listens?count=1").await.json(200));
    let at = |n: i64| 1_704_067_200 + n * 60;
    for (query, expected) in [
        ("count=2".to_owned(), vec![39, 38]),
        (format!("count=2&max_ts={}", at(10)), vec![9, 8]),
        (format!("count=2&min_ts={}", at(10)), vec![12, 11]),
        (format!("min_ts={}&max_ts={}", at(10), at(12)), vec![11]),
        (format!("min_ts={}&max_ts={}", i64::MAX, i64::MIN), vec![]),
    ] {
        let payload =
            app.player.get(&format!("/1/user/Me/listens?{query}")).await.json(200)["payload"]
                .take();
        let times = payload["listens"]
            .as_array()
            .unwrap()
            .iter()
            .map(|listen| listen["listened_at"].as_i64().unwrap());
        assert!(times.eq(expected.into_iter().map(at)), "{query}: {payload}");
        assert_eq!([&payload["oldest_listen_ts"], &payload["latest_listen_ts"]], [at(0), at(39)]);
    }
}

#[tokio::test]
async fn history_needs_the_accounts_token_unless_it_is_public() {
    let app = Fixture::start().await;
    app.server.new_account("other").await;
    let (visitor, stranger) =
        (&app.server.visitor, app.server.visitor.as_player(&app.server.new_token("other").await.0));
    let paths = [
        "/1/user/me/listens",
        "/1/user/me/listen-count",
        "/2.0/?method=user.getRecentTracks&user=me",
    ];
    for path in paths {
        assert_eq!(visitor.get(path).await.status, 401, "{path}");
    }
    assert_snapshot!(stranger.get(paths[0]).await.error(404), @"no such user; this token's user name is other");

    app.run(&["account", "set", "me", "--public-history"]).await.success();
    for path in paths {
        assert_eq!(
            [visitor.get(path).await.status, stranger.get(path).await.status],
            [200, 200],
            "{path}"
        );
    }
}

#[tokio::test]
async fn a_token_is_validated_with_a_200_either_way() {
    let app = Fixture::start().await;
    let visitor = &app.server.visitor;
    assert_snapshot!(app.player.get("/1/validate-token").await.json(200), @r#"{"code":200,"message":"Token valid.","user_name":"me","valid":true}"#);
    assert_eq!(
        visitor.get(&format!("/1/validate-token?token={}", app.token)).await.json(200)["valid"],
        true
    );
    assert_snapshot!(visitor.as_player("wrong").get("/1/validate-token").await.json(200), @r#"{"code":200,"message":"Token invalid.","valid":false}"#);
    assert_snapshot!(visitor.get("/1/validate-token").await.json(400), @r#"{"code":400,"error":"send Authorization: Token, with an ingest token"}"#);
}

#[tokio::test]
async fn the_usual_slips_in_a_url_work() {
    let app = Fixture::start().await;
    let bases = [
        "/1/",
        "/apis/listenbrainz/1/",
        "/1/1/",
        "//1/",
        "/1//1/",
        "/",
        "/1/submit-listens/1/",
        "/v1/ingest/1/",
    ];
    let as_typed =
        ["/", "/1", "/1/", "/apis/listenbrainz", "/1/submit-listens/"].map(str::to_owned);
    let paths = bases.map(|base| format!("{base}submit-listens")).into_iter().chain(as_typed);
    for (n, path) in paths.enumerate() {
        app.player
            .post(&path, json!({"listen_type": "single", "payload": [listen("Slip", n as i64)]}))
            .await
            .json(200);
        assert_eq!(app.phone.stored_plays().await.len(), n + 1, "{path}");
    }
    for base in bases {
        assert_eq!(
            app.player.get(&format!("{base}validate-token")).await.json(200)["valid"],
            true,
            "{base}"
        );
    }
    // multi-scrobbler takes a server that answers this for Koito, and refuses to run.
    app.player.get("/apis/web/v1/stats").await.error(404);
}

#[tokio::test]
async fn a_listen_says_when_it_was_inserted() {
    let (app, before) = (Fixture::start().await, chrono::Utc::now().timestamp());
    stored_after(&app, &listens(0..1)).await;
    let inserted_at = async || {
        let reply = app.player.get("/1/user/me/listens").await.json(200);
        reply["payload"]["listens"][0]["inserted_at"].as_i64().unwrap()
    };
    assert!((before..=chrono::Utc::now().timestamp()).contains(&inserted_at().await));
    app.database.execute("UPDATE spinslip.plays SET received_at = NULL").await;
    assert_eq!(inserted_at().await, 1_704_067_200);
}

#[tokio::test]
async fn top_statistics_are_paged_and_ranged() {
    let app = Fixture::start().await;
    let stats = async |rest: &str| app.player.get(&format!("/1/stats/user/me/{rest}")).await;
    assert_eq!(stats("artists").await.status, 204);
    let mut payload = vec![listen("Twice", 0), listen("Twice", 600), listen("Once", 0)];
    payload[2]["listened_at"] = json!(chrono::Utc::now().timestamp());
    payload[2]["track_metadata"]["release_name"] = json!("Salt");
    stored_after(&app, &payload).await;

    let row = |count: u8| json!({"artist_name": "The Harbour Lights", "artist_mbids": [], "listen_count": count});
    for (noun, query, total, expected) in [
        ("artist", "", 1, row(3)),
        ("artist", "range=this_year", 1, row(1)),
        ("release", "", 1, with(row(1), "release_name", "Salt")),
        ("recording", "count=1", 2, with(row(2), "track_name", "Twice")),
        ("recording", "offset=1", 2, with(row(1), "track_name", "Once")),
    ] {
        let payload = stats(&format!("{noun}s?{query}")).await.json(200)["payload"].take();
        assert_eq!(payload[format!("{noun}s")], json!([expected]));
        assert_eq!([&payload["count"], &payload[format!("total_{noun}_count")]], [1, total]);
        assert!(["from_ts", "to_ts", "last_updated"].iter().all(|key| payload[key].is_i64()));
    }
    assert_eq!(stats("artists?range=week").await.status, 204);
    assert!(stats("artists?range=decade").await.error(400).contains("all_time"));
    stats("moods").await.error(404);
    app.server.visitor.get("/1/stats/user/me/artists").await.error(401);
}

#[tokio::test]
async fn the_root_says_what_url_to_use() {
    let app = Fixture::with_flags(&["--public-url", "https://example.com/plays"]).await;
    for path in ["/1/", "/1", "/apis/listenbrainz/1/"] {
        let message = app.server.visitor.get(path).await.json(200)["message"].to_string();
        assert!(message.contains("Navidrome https://example.com/plays/1/,"), "{message}");
        assert!(app.player.get(path).await.error(401).contains("/plays/1/submit-listens"));
    }
}

#[tokio::test]
async fn supysonics_seconds_are_not_taken_for_milliseconds() {
    let app = Fixture::start().await;
    let sent = [("Supysonic", 201), ("Supysonic", 201_000), ("Another", 201)];
    let payload = (0..).zip(sent).map(|(n, (player, length))| {
        let mut listen = listen("T", -n * 600);
        listen["track_metadata"]["additional_info"] =
            json!({"media_player": player, "duration_ms": length});
        listen
    });
    stored_after(&app, &Vec::from_iter(payload)).await;
    let plays = app.phone.stored_plays().await;
    assert_eq!([0, 1, 2].map(|n| &plays[n]["duration_ms"]), [201_000, 201_000, 201]);
}
