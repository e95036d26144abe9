//! Now playing, and the stream of changes.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::harness::*;

fn playing(title: &str, extra: Value) -> [Value; 1] {
    [
        json!({"track_metadata": {"artist_name": "The Harbour Lights", "track_name": title, "additional_info": extra}}),
    ]
}

#[tokio::test]
async fn now_playing_shows_on_every_instance_for_the_tracks_length_and_is_never_history() {
    let app = Fixture::start().await;
    let other = Server::on(&app.database, &[]).await;
    let says_playing = async |path| other.visitor.get(path).await.text.contains("Now playing");
    app.phone.send_plays(&[play(1)]).await.json(200);
    assert!(!says_playing("/now").await);

    app.player
        .submit_listens("playing_now", &playing("Low Tide", json!({"duration": 200})))
        .await
        .json(200);
    until("it has begun", async || says_playing("/now").await).await;
    assert_eq!(
        other.visitor.get("/now.json").await.json(200)["now_playing"]["duration_ms"],
        200_000
    );
    for path in ["/now", "/now?layout=line", "/now.svg", "/now.svg?layout=line"] {
        assert!(says_playing(path).await, "{path}");
    }
    let read = app.server.visitor.get("/1/user/me/playing-now").await.json(200);
    assert_eq!(read["payload"]["listens"][0]["track_metadata"]["track_name"], "Low Tide");

    app.player
        .submit_listens("playing_now", &playing("Short", json!({"duration_ms": 300})))
        .await
        .json(200);
    until("it has ended", async || !says_playing("/now").await).await;
    assert_eq!(app.phone.stored_plays().await.len(), 1);
}

#[tokio::test]
async fn a_viewer_gets_each_change_from_any_instance_until_the_card_goes_private() {
    let app = Fixture::start().await;
    let other = Server::on(&app.database, &[]).await;
    let mut events = Events::open(&other).await;
    assert_eq!(events.next().await.unwrap()["plays"], json!([]));

    app.phone.send_plays(&plays(0..3)).await.json(200);
    let card = events.next().await.unwrap();
    assert_eq!(card, other.visitor.get("/now.json?limit=1").await.json(200));
    assert_eq!(Events::open(&other).await.next().await, Some(card));

    app.player.submit_listens("playing_now", &playing("Low Tide", json!({}))).await.json(200);
    assert_eq!(events.next().await.unwrap()["now_playing"]["title"], "Low Tide");
    app.player.post("/1/playing-now/delete", json!({})).await.json(200);
    assert_eq!(events.next().await.unwrap()["now_playing"], Value::Null);

    app.server.admin.patch("/admin/v1/accounts/me", json!({"public": false})).await.json(200);
    assert_eq!(events.next().await, None);
    other.visitor.get("/now.events").await.error(404);
}

#[tokio::test]
async fn a_card_fetched_on_an_event_is_not_older_than_the_event() {
    let app = Fixture::start().await;
    let other = Server::on(&app.database, &[]).await;
    let newest = async || other.visitor.card("/now.json?limit=1", "seen_at").await;
    let mut events = Events::open(&other).await;
    events.next().await.unwrap();
    let busy = async {
        for n in 0.. {
            app.phone.send_plays(&[play(n)]).await.json(200);
            newest().await;
        }
    };
    let viewer = async {
        for _ in 0..5 {
            let event = events.next().await.unwrap();
            assert!(newest().await[0].as_str() >= event["plays"][0]["seen_at"].as_str().unwrap());
        }
    };
    tokio::select! {
        () = busy => unreachable!(),
        () = viewer => {}
    }
}

#[tokio::test]
async fn a_viewer_does_not_hold_up_a_shutdown() {
    let app = Fixture::start().await;
    let mut events = Events::open(&app.server).await;
    events.next().await.unwrap();
    assert!(!app.server.stop().await.stderr().contains("cutting"));
    assert_eq!(events.next().await, None);
}

#[tokio::test]
async fn a_track_that_is_playing_and_stored_shows_once_but_a_repeat_twice() {
    let app = Fixture::start().await;
    let began = |n, title, seconds_ago| {
        let seen_at = Utc::now() - TimeDelta::seconds(seconds_ago);
        with(play_at(n, title, 0), "seen_at", seen_at.to_rfc3339())
    };
    let announce = async || {
        let low_tide = playing("Low Tide", json!({"duration": 200}));
        app.player.submit_listens("playing_now", &low_tide).await.json(200);
    };
    let titles = async || app.server.visitor.open("/now?limit=3").await.texts(".title");
    app.phone.send_plays(&[play(1), play(2), began(3, "Low Tide", 195)]).await.json(200);
    announce().await;
    assert_eq!(titles().await, ["Low Tide", "Low Tide", "Track 2"]);

    // A player that was paused announces the track again.
    app.phone.send_plays(&[began(4, "low tide", 100)]).await.json(200);
    announce().await;
    assert_eq!(titles().await, ["Low Tide", "Low Tide", "Track 2"]);
    assert!(!app.server.visitor.get("/now.svg").await.text.contains("low tide"));
    assert!(!Owner::sign_in(&app).await.page("home").await.text.contains("low tide"));
    assert_eq!(app.server.visitor.card("/now.json?limit=1", "title").await, ["low tide"]);
}

#[tokio::test]
async fn one_stream_names_each_account_that_changes_and_tells_nothing_of_a_private_one() {
    let app = Fixture::start().await;
    let (bo, cy) = (app.server.new_account("bo").await, app.server.new_account("cy").await);
    app.server.admin.patch("/admin/v1/accounts/cy", json!({"public": false})).await.json(200);
    let path = "/cards.events?account=me&account=bo&account=cy&account=nobody&account=No+Name";
    let mut events = Events::at(&app.server, path).await;
    assert_eq!(events.next_field("retry").await.unwrap(), "1000");
    let mut next = async || events.next_field("data").await;
    let mut first = [next().await, next().await, next().await, next().await].map(Option::unwrap);
    first.sort();
    assert_eq!(first, ["bo", "cy", "me", "nobody"]);

    // Those two are named in step, whatever is played.
    let mut next_public = async || loop {
        match next().await.unwrap().as_str() {
            "cy" => assert_eq!(next().await.unwrap(), "nobody"),
            "nobody" => assert_eq!(next().await.unwrap(), "cy"),
            name => return name.to_owned(),
        }
    };
    cy.send_plays(&[play(1)]).await.json(200);
    bo.send_plays(&[play(1)]).await.json(200);
    assert_eq!(next_public().await, "bo");
    app.server.admin.patch("/admin/v1/accounts/me", json!({"public": false})).await.json(200);
    assert_eq!(next_public().await, "me");

    let too_many: String = (0..51).map(|n| format!("account=a{n}&")).collect();
    for query in ["", &too_many] {
        let refusal = app.server.visitor.get(&format!("/cards.events?{query}")).await.error(400);
        assert_eq!(refusal, "account must be given from 1 to 50 times");
    }
    assert!(!app.server.stop().await.stderr().contains("cutting"));
}

/// Each change is counted at once, which leaves no mark for a poll to see.
#[tokio::test]
async fn a_viewer_sees_what_another_instance_has_already_counted_and_a_play_whose_time_comes() {
    let app = Fixture::start().await;
    let other = Server::on(&app.database, &[]).await;
    app.phone.send_plays(&plays(0..3)).await.json(200);
    app.phone.get("/v1/summary").await.json(200);
    let mut events = Events::at(&other, "/now.events?limit=5").await;
    // A change that the poll missed would show after a minute.
    let mut next_plays = async || {
        let card = tokio::time::timeout(PATIENCE / 2, events.next()).await;
        card.unwrap().unwrap()["plays"].as_array().unwrap().clone()
    };
    assert_eq!(next_plays().await.len(), 3);
    for n in 0..2 {
        assert_eq!(app.delete_play(&play(n)).await, 204);
        app.phone.get("/v1/summary").await;
        assert_eq!(next_plays().await.len(), 2 - n);
    }
    app.run(&["correction", "add", "--artist", "The Harbour Lights", "--set-artist", "Ana"])
        .await
        .success();
    assert_eq!(next_plays().await[0]["artist"], "Ana");

    let soon = with(play(9), "seen_at", (Utc::now() + TimeDelta::seconds(303)).to_rfc3339());
    app.phone.send_plays(&[soon]).await.json(200);
    app.phone.get("/v1/summary").await.json(200);
    assert_eq!(next_plays().await.len(), 2);
}
