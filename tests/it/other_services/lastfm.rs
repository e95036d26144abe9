//! Relaying to Last.fm, whose 200 is not yet a delivery.

use chrono::{TimeDelta, Utc};

use super::*;

async fn relaying_to_lastfm() -> (Fixture, StandIn<Lastfm>, Connection) {
    let (app, service) = (Fixture::start().await, StandIn::<Lastfm>::start().await);
    let connection = Connection::make(&app.server, service.request()).await;
    (app, service, connection)
}

/// Plays of yesterday, which is recent enough.
pub fn recent(numbers: Range<usize>) -> Vec<Value> {
    let time = |n: usize| Utc::now() - TimeDelta::days(1) + TimeDelta::minutes(n as i64);
    numbers.map(|n| with(play(n), "seen_at", time(n).to_rfc3339())).collect()
}

#[tokio::test]
async fn plays_go_in_signed_batches_of_fifty_with_only_the_fields_that_it_takes() {
    let (app, service, connection) = relaying_to_lastfm().await;
    let mut batch = recent(0..100);
    batch[0] = with(with(batch[0].take(), "duration_ms", 12_000), "album_artist", "Åsa & Bjørn");
    batch[1] = with(with(batch[1].take(), "duration_ms", 201_500), "album", "50% + Salt");
    app.phone.send_plays(&batch).await.json(200);
    app.player.submit_listens("playing_now", &[listen("Low Tide", 0)]).await.json(200);
    assert_eq!(connection.drained().await["set_aside"], 0);
    assert_eq!(service.titles(), tracks(0..100));
    let [first, second] = [0, 1].map(|n| service.with(|it| json!(it.scrobbles[n])));
    assert_eq!(json!([first["albumArtist"], first["duration"]]), json!(["Åsa & Bjørn", null]));
    assert_eq!([&second["album"], &second["duration"]], ["50% + Salt", "201"]);
    until("the notice arrives", async || service.with(|it| it.playing == ["Low Tide"])).await;
}

#[tokio::test]
async fn an_ignored_play_is_set_aside_with_its_reason_and_the_daily_limit_only_delays() {
    let (app, service, connection) = relaying_to_lastfm().await;
    service.with(|it| it.daily_limit = 2);
    let mut batch = [plays(0..1), recent(1..7)].concat();
    batch[2]["artist"] = json!("Unknown Artist");
    batch[3]["album"] = json!("Malformed");
    app.phone.send_plays(&batch).await.json(200);
    let listed = connection.until("state", "failing").await;
    assert_eq!(listed["last_error"], "ignored (code 5): the daily limit has been reached");
    assert_eq!(json!([listed["waiting"], listed["set_aside"]]), json!([2, 3]));
    assert_eq!(
        connection.set_aside().await,
        [
            "Track 0: ignored (code 3): its time is too old, or in the future",
            "Track 2: ignored (code 1): it does not take this artist",
            "Track 3: error 6: Invalid parameters",
        ]
    );
    service.with(|it| it.daily_limit = 700);
    connection.drained().await;
    assert_eq!(service.titles(), ["Track 1", "Track 4", "Track 5", "Track 6"]);

    assert_eq!(
        app.server.admin.delete(&format!("{}/set_aside", connection.path)).await.status,
        204
    );
    assert_eq!(
        json!([connection.listed().await["set_aside"], app.phone.stored_plays().await.len()]),
        json!([0, 7])
    );
}

#[tokio::test]
async fn every_other_error_keeps_the_plays_whatever_its_status() {
    let (app, service, connection) = relaying_to_lastfm().await;
    service.go_down();
    app.phone.send_plays(&recent(0..2)).await.json(200);
    let error = |code: u8| json!({"error": code, "message": "No"});
    for (status, body, state, reason) in [
        (200, error(16), "failing", "error 16"),
        (429, error(29), "failing", "error 29"),
        (400, error(99), "failing", "error 99"),
        (200, json!({"error": {"code": "11", "#text": "Offline"}}), "failing", "error 11: Offline"),
        (400, json!("Bad request"), "failing", "HTTP 400"),
        (
            200,
            json!({"scrobbles": {"@attr": {"accepted": 1, "ignored": 0}}}),
            "failing",
            "not a receipt",
        ),
        (403, error(33), "needs_sign_in", "Last.fm Pro"),
        (200, error(9), "needs_sign_in", "error 9"),
    ] {
        service.suffer(Mishap::Answer(status, body));
        let listed = connection.retry_until_error(reason).await;
        assert_eq!(json!([listed["state"], listed["waiting"]]), json!([state, 2]), "{reason}");
    }
    service.recover();
    service.with(|it| it.session_key = "the-second-session-key".to_owned());
    connection.change(json!({"session_key": "the-second-session-key"})).await.json(200);
    connection.drained().await;
    assert_eq!(service.titles(), tracks(0..2));
}
