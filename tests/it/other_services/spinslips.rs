//! Two spinslips that relay to each other settle, with no echo.

use super::*;

async fn connect(from: &Fixture, to: &Fixture, direction: &str) -> Connection {
    // Each end knows the other under an address of its own.
    let url = to.server.visitor.base_url.replace("127.0.0.1", "localhost");
    let request = json!({"kind": "listenbrainz", "direction": direction, "url": url, "token": to.token, "every_seconds": 1});
    Connection::make(&from.server, request).await
}

async fn until_idle(ends: [&Fixture; 2]) {
    for end in [ends, ends].concat() {
        let busy =
            "spinslip.connections WHERE direction = 'out' AND (now_playing_changed OR lease IS NOT NULL
            OR EXISTS (TABLE spinslip.outbox) OR EXISTS (TABLE spinslip.outbox_batches))";
        until("it has settled", async || end.database.count(busy).await == 0).await;
    }
}

#[tokio::test]
async fn each_holds_every_play_once_also_when_one_renames_it() {
    let (a, b) = (Fixture::start().await, Fixture::start().await);
    connect(&a, &b, "out").await;
    connect(&b, &a, "out").await;
    correct(&b, json!({"match": {"title": "Track 1"}, "set": {"title": "Renamed"}})).await;
    // The phones use the relays' own tokens, which must not keep their plays from being relayed.
    a.phone.send_plays(&plays(0..2)).await.json(200);
    b.phone.send_plays(&plays(2..4)).await.json(200);
    a.player.submit_listens("playing_now", &[listen("Low Tide", 0)]).await.json(200);
    until_idle([&a, &b]).await;

    assert_eq!(
        [stored_titles(&a.phone).await, stored_titles(&b.phone).await],
        [tracks(0..4), tracks(0..4)]
    );
    assert_eq!(
        b.server.visitor.get("/now.json").await.json(200)["now_playing"]["title"],
        "Low Tide"
    );
    let submissions = r#"requests_total{route="/1/submit-listens",status="200"}"#;
    assert_eq!(
        [a.server.metric(submissions).await, b.server.metric(submissions).await],
        [2.0, 2.0]
    );
}

#[tokio::test]
async fn two_that_also_fetch_from_each_other_hold_it_once_whatever_it_is_renamed_to() {
    let (a, b) = (Fixture::start().await, Fixture::start().await);
    for direction in ["in", "out"] {
        connect(&a, &b, direction).await;
        connect(&b, &a, direction).await;
    }
    correct(&b, json!({"match": {"title": "Track 0"}, "set": {"title": "Renamed there"}})).await;
    a.phone
        .send_plays(&[with(play(0), "seen_at", chrono::Utc::now().to_rfc3339())])
        .await
        .json(200);
    until_idle([&a, &b]).await;
    correct(&a, json!({"match": {"title": "Track 0"}, "set": {"artist": "Renamed here"}})).await;
    let polled = format!(
        "spinslip.connections WHERE (bookmark::jsonb->>'read_up_to')::bigint > {}",
        chrono::Utc::now().timestamp()
    );
    for end in [&a, &b] {
        until("it has polled", async || end.database.count(&polled).await == 1).await;
        assert_eq!(stored_titles(&end.phone).await, ["Track 0"]);
    }
}

#[tokio::test]
async fn a_ring_of_three_settles_too() {
    let ends = [Fixture::start().await, Fixture::start().await, Fixture::start().await];
    for (from, to) in [(0, 1), (1, 2), (2, 0)] {
        connect(&ends[from], &ends[to], "out").await;
    }
    ends[0].phone.send_plays(&plays(0..2)).await.json(200);
    until_idle([&ends[0], &ends[1]]).await;
    until_idle([&ends[2], &ends[0]]).await;
    for end in &ends {
        assert_eq!(stored_titles(&end.phone).await, tracks(0..2));
    }
}

#[tokio::test]
async fn now_playing_goes_no_further_by_lastfms_api_either() {
    let (a, b) = (Fixture::start().await, Fixture::start().await);
    for (from, to) in [(&a, &b), (&b, &a)] {
        let (url, token) = (&to.server.visitor.base_url, &to.token);
        let request = json!({"kind": "lastfm", "url": url, "api_key": "k", "api_secret": "s", "session_key": token});
        Connection::make(&from.server, request).await;
    }
    a.player.submit_listens("playing_now", &[listen("Low Tide", 0)]).await.json(200);
    until_idle([&a, &b]).await;
    let calls = r#"requests_total{route="/2.0/",status="200"}"#;
    assert_eq!([a.server.metric(calls).await, b.server.metric(calls).await], [1.0, 2.0]);
}

#[tokio::test]
async fn an_account_cannot_relay_to_itself() {
    let app = Fixture::start().await;
    let url = &app.server.visitor.base_url;
    let request =
        json!({"kind": "listenbrainz", "direction": "out", "url": url, "token": app.token});
    assert!(
        app.server.admin.post(CONNECTIONS, request).await.error(400).contains("this very account")
    );
}
