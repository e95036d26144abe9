//! A play that got a 200 is passed on at least once, oldest first, and the same each time.

use nix::sys::signal::Signal;

use super::*;

#[tokio::test]
async fn only_plays_since_the_connection_are_relayed_and_no_import() {
    let (app, service) = (Fixture::start().await, StandIn::<Listenbrainz>::start().await);
    app.phone.send_plays(&plays(0..2)).await.json(200);
    let connection = Connection::make(&app.server, service.request("out")).await;
    app.run(&["import", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/exports/lastfm_uts.csv")])
        .await
        .success();
    let id = uuid::Uuid::new_v4();
    let whole = json!({
        "id": id, "title": "Low Tide", "artist": "Ana", "album": "Salt", "duration_ms": 0,
        "seen_at": "2024-02-01T00:00:00.900Z", "url": "file:///home/ana/low-tide.flac", "track_number": 3,
    });
    app.phone.send_plays(&[whole, play(3), play(2), play(1)]).await.json(200);
    let listed = connection.drained().await;
    assert_eq!([&listed["state"], &listed["user_name"]], ["ok", "ada lind"]);
    assert_eq!(service.titles(), ["Track 2", "Track 3", "Low Tide"]);

    let sent = service.with(|it| it.listens[2].clone());
    assert_eq!(sent["listened_at"], 1_706_745_600);
    let extra = json!({
        "spinslip_id": id, "tracknumber": "3", "submission_client": "spinslip", "submission_client_version": env!("CARGO_PKG_VERSION"),
    });
    assert_eq!(
        sent["track_metadata"],
        json!({"artist_name": "Ana", "track_name": "Low Tide", "release_name": "Salt", "additional_info": extra})
    );
}

#[tokio::test]
async fn nothing_but_a_receipt_or_a_refusal_takes_a_play_out_of_the_queue() {
    let (app, service, connection) = relaying_to_listenbrainz().await;
    let elsewhere = StandIn::<Ntfy>::start().await;
    service.go_down();
    app.phone.send_plays(&plays(0..3)).await.json(200);
    let mut mishaps = Vec::from(
        [500, 429, 404, 403, 408].map(|it| (Mishap::Answer(it, json!("")), it.to_string())),
    );
    mishaps.extend([
        (
            Mishap::Answer(200, json!({"code": 200, "error": "Invalid Method"})),
            "not a receipt".into(),
        ),
        (
            Mishap::Answer(200, json!({"status": "ok", "more": "x".repeat(3 << 20)})),
            "over 2048 KiB".into(),
        ),
        (Mishap::Redirect(elsewhere.url.clone()), "redirects are not followed".into()),
    ]);
    for (mishap, reason) in mishaps {
        service.suffer(mishap);
        let listed = connection.retry_until_error(&reason).await;
        assert_eq!(
            json!([listed["state"], listed["waiting"], listed["set_aside"]]),
            json!(["failing", 3, 0])
        );
    }
    assert!(elsewhere.calls().is_empty());

    for start in [3, 103, 203] {
        app.phone
            .send_plays(&Vec::from_iter(plays(start..start + 100).into_iter().rev()))
            .await
            .json(200);
    }
    assert_eq!(connection.listed().await["waiting"], 303);
    service.recover();
    until("it tries again", async || {
        connection.retry().await["queued"] == 0 && !service.titles().is_empty()
    })
    .await;
    let listed = connection.drained().await;
    assert_eq!(service.titles(), tracks(0..303));
    assert_eq!(json!([listed["state"], listed["last_error"]]), json!(["ok", null]));
}

#[tokio::test]
async fn plays_scattered_over_years_arrive_in_order_and_a_failing_database_shows() {
    let (app, service, connection) = relaying_to_listenbrainz().await;
    app.database
        .execute("ALTER TABLE spinslip.remote_listens ADD CONSTRAINT fail CHECK (false)")
        .await;
    let weekly = (0..50).map(|n| play_at(n, &format!("Track {n}"), n as i64 * 7 * 86_400_000));
    app.phone.send_plays(&Vec::from_iter(weekly)).await.json(200);
    assert!(
        text(&connection.until("state", "failing").await["last_error"])
            .contains("the database failed")
    );
    app.database.execute("ALTER TABLE spinslip.remote_listens DROP CONSTRAINT fail").await;
    assert_eq!(connection.drained().await["state"], "ok");
    assert_eq!(service.titles(), tracks(0..50));
}

#[tokio::test]
async fn a_play_is_frozen_at_its_first_attempt_and_outlives_a_crash() {
    let (mut app, service, mut connection) = relaying_to_listenbrainz().await;
    correct(&app, json!({"match": {"title": "Track 0"}, "set": {"title": "Before"}})).await;
    service.suffer(Mishap::Hang);
    app.phone.send_plays(&plays(0..1)).await.json(200);
    until("the service has it", async || !service.titles().is_empty()).await;
    app.phone.send_plays(&plays(1..2)).await.json(200);
    correct(&app, json!({"match": {"artist": "The Harbour Lights"}, "set": {"title": "After"}}))
        .await;
    app.server.process.signal(Signal::SIGKILL);
    app.server.process.wait().await;

    service.recover();
    app.database.execute("UPDATE spinslip.connections SET run_at = now()").await;
    let restarted = Server::on(&app.database, &[]).await;
    connection.admin = restarted.admin.clone();
    connection.drained().await;
    assert_eq!(service.titles(), ["Before", "After"]);
}

#[tokio::test]
async fn what_is_hidden_collapsed_or_deleted_by_then_is_skipped_and_a_listen_goes_once() {
    let (app, service, connection) = relaying_to_listenbrainz().await;
    service.go_down();
    app.phone.send_plays(&plays(0..1)).await.json(200);
    connection.until("state", "failing").await;
    let twice = [play_at(10, "Twice", 600_500), play_at(11, "Twice", 600_900)];
    app.phone.send_plays(&[plays(1..4), twice.into()].concat()).await.json(200);
    correct(&app, json!({"match": {"title": "Track 1"}, "set": {"hidden": true}})).await;
    assert_eq!(app.delete_play(&play(2)).await, 204);
    let laptop = app.server.phone("me").await;
    laptop.send_plays(&[with(play_at(20, "Track 3", 185_000), "album", "Salt")]).await.json(200);
    service.recover();
    connection.drained().await;
    assert_eq!(service.titles(), ["Track 0", "Track 3", "Twice"]);
    assert_eq!(service.with(|it| it.listens[1]["track_metadata"]["release_name"].clone()), "Salt");

    // Each of these belongs to a listen that the service has.
    laptop.send_plays(&[play_at(21, "Track 0", -5000), play(4)]).await.json(200);
    app.server.phone("me").await.send_plays(&[play(0)]).await.json(200);
    app.phone.send_plays(&[play_at(12, "Twice", 600_100)]).await.json(200);
    connection.drained().await;
    assert_eq!(service.titles(), ["Track 0", "Track 3", "Twice", "Track 4"]);
}

#[tokio::test]
async fn a_service_gets_a_listen_once_also_through_a_second_connection_to_it() {
    let (app, service, first) = relaying_to_listenbrainz().await;
    app.phone.send_plays(&plays(0..1)).await.json(200);
    first.drained().await;
    app.server.admin.delete(&first.path).await;
    let second = Connection::make(&app.server, service.request("out")).await;
    let laptop = app.server.phone("me").await;
    laptop.send_plays(&[play_at(20, "Track 0", -8000), play(1)]).await.json(200);
    second.drained().await;
    assert_eq!(service.titles(), tracks(0..2));
}

#[tokio::test]
async fn a_refused_batch_is_halved_until_the_bad_play_stands_alone() {
    let (app, service, connection) = relaying_to_listenbrainz().await;
    let mut batch = plays(0..64);
    batch[41]["artist"] = json!("Refused");
    app.phone.send_plays(&batch).await.json(200);
    assert_eq!(connection.drained().await["set_aside"], 1);
    assert_eq!(service.titles(), [tracks(0..41), tracks(42..64)].concat());
    assert!(service.calls().len() < 16, "{} calls", service.calls().len());
    assert_eq!(connection.set_aside().await, ["Track 41: HTTP 400: That artist is not allowed"]);

    assert_eq!(connection.retry().await["queued"], 1);
    connection.until("set_aside", 1).await;
    correct(&app, json!({"match": {"artist": "Refused"}, "set": {"artist": "Ana"}})).await;
    connection.retry().await;
    assert_eq!(connection.drained().await["set_aside"], 0);
    assert_eq!(service.titles().last().unwrap(), "Track 41");
}

#[tokio::test]
async fn a_service_that_stops_at_a_repeat_gets_one_play_at_a_time() {
    let (app, service) = (Fixture::start().await, StandIn::<Listenbrainz>::start().await);
    service.with(|it| it.stops_at_a_repeat = true);
    let maloja =
        with(service.request("out"), "url", format!("{}/apis/listenbrainz/1/", service.url));
    let connection = Connection::make(&app.server, maloja).await;
    service.suffer(Mishap::LoseReply);
    app.phone.send_plays(&plays(0..3)).await.json(200);
    connection.until("state", "failing").await;
    assert_eq!(service.titles(), ["Track 0"]);
    service.recover();
    connection.drained().await;
    assert_eq!(service.titles(), tracks(0..3));
}

#[tokio::test]
async fn a_new_credential_keeps_what_waits() {
    let (app, service, connection) = relaying_to_listenbrainz().await;
    service.with(|it| it.token = "the-second-token".to_owned());
    app.phone.send_plays(&plays(0..3)).await.json(200);
    let listed = connection.until("state", "needs_sign_in").await;
    assert_eq!(
        json!([listed["waiting"], listed["last_error"]]),
        json!([3, "HTTP 401: Invalid Token …"])
    );
    let refusal = connection.change(json!({"token": "a-wrong-token"})).await.error(400);
    assert!(refusal.ends_with("did not let spinslip in: it does not know that token"), "{refusal}");

    connection.change(json!({"token": "the-second-token"})).await.json(200);
    assert_eq!(connection.drained().await["state"], "ok");
    assert_eq!(service.titles(), tracks(0..3));
}

#[tokio::test]
async fn now_playing_is_passed_on_corrected_and_never_queued() {
    let (app, service, connection) = relaying_to_listenbrainz().await;
    correct(&app, json!({"match": {"title": "Secret"}, "set": {"hidden": true}})).await;
    correct(&app, json!({"match": {"title": "Lo Tide"}, "set": {"title": "Low Tide"}})).await;
    let taken = async || {
        app.database
            .count("spinslip.connections WHERE now_playing_changed OR lease IS NOT NULL")
            .await
            == 0
    };
    for (title, is_up) in [("Secret", true), ("Lost", false), ("Lo Tide", true)] {
        if is_up {
            service.recover()
        } else {
            service.go_down()
        }
        app.player.submit_listens("playing_now", &[listen(title, 0)]).await.json(200);
        until("the notice is taken", taken).await;
    }
    // This is how a notice would come back from a service that passes it on too.
    app.player.submit_listens("playing_now", &[listen("Lo Tide", 0)]).await.json(200);
    until("the notice is taken", taken).await;
    let playing = service.with(|it| it.playing.clone());
    assert_eq!(Vec::from_iter(playing.iter().map(|it| text(&it["track_name"]))), ["Low Tide"]);
    assert_eq!(json!([connection.listed().await["waiting"], service.titles()]), json!([0, []]));
}

#[tokio::test]
async fn services_that_hang_delay_neither_ingest_nor_another_connection() {
    let (app, service, connection) = relaying_to_listenbrainz().await;
    let hanging = StandIn::<Listenbrainz>::start().await;
    for n in 0..19 {
        Connection::make(
            &app.server,
            with(hanging.request("out"), "url", format!("{}/{n}", hanging.url)),
        )
        .await;
    }
    assert!(
        app.server.admin.post(CONNECTIONS, hanging.request("out")).await.error(409).contains("20")
    );
    hanging.suffer(Mishap::Hang);
    app.phone.send_plays(&plays(0..1)).await.json(200);
    until("they hang", async || {
        hanging.calls().iter().filter(|it| !it.body.is_empty()).count() == 19
    })
    .await;
    app.phone.send_plays(&plays(1..3)).await.json(200);
    connection.drained().await;
    assert_eq!(service.titles(), tracks(0..3));
    assert!(
        app.database.count("spinslip.connections WHERE state = 'ok' AND lease IS NOT NULL").await
            >= 19
    );
    app.server.stop().await;
    assert_eq!(app.database.count("spinslip.connections WHERE lease IS NOT NULL").await, 0);
}

#[tokio::test]
async fn a_batch_that_waited_while_the_connection_was_made_is_relayed() {
    let (app, service, connection) = relaying_to_listenbrainz().await;
    app.database
        .execute(
            "CREATE TABLE made AS TABLE spinslip.connections; DELETE FROM spinslip.connections",
        )
        .await;
    let making = "SELECT pg_advisory_xact_lock(spinslip.account_lock(1)); INSERT INTO spinslip.connections TABLE made";
    let mut making = app.database.hold(making).await;
    let commit = async {
        app.database.until_sessions_wait_for_locks(1).await;
        sqlx::raw_sql("COMMIT").execute(&mut making).await.unwrap();
    };
    let batch = plays(0..1);
    tokio::join!(app.phone.send_plays(&batch), commit).0.json(200);
    connection.drained().await;
    assert_eq!(service.titles(), ["Track 0"]);
}

#[tokio::test]
async fn removing_a_connection_or_its_account_leaves_no_queue_behind() {
    let (app, service, connection) = relaying_to_listenbrainz().await;
    let other = with(service.request("out"), "url", format!("{}/other", service.url));
    let other = Connection::make(&app.server, other).await;
    service.go_down();
    app.phone.send_plays(&plays(0..2)).await.json(200);
    connection.until("state", "failing").await;
    other.until("state", "failing").await;
    app.phone.send_plays(&plays(2..4)).await.json(200);
    assert_eq!(app.server.admin.delete(&connection.path).await.status, 204);
    app.server.admin.delete(&connection.path).await.error(404);
    assert_eq!(
        [app.database.count("spinslip.outbox").await, app.phone.stored_plays().await.len()],
        [2, 4]
    );

    assert_eq!(app.server.admin.delete("/admin/v1/accounts/me").await.status, 204);
    for table in
        ["connections", "outbox", "outbox_batches", "remote_listens", "old_tokens", "sync_log"]
    {
        assert_eq!(app.database.count(&format!("spinslip.{table}")).await, 0, "{table}");
    }
}
