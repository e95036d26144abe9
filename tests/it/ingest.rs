//! A batch is stored whole and once, and the receipt says what happened.

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_backlog_lands_once_and_shows_on_the_card() {
    let app = Fixture::start().await;
    assert_eq!(
        app.phone.send_plays(&plays(0..100)).await.json(200),
        json!({"inserted": 100, "duplicates": 0, "song_stats": 0, "summary": "100 new, 0 dup"})
    );
    assert_eq!(app.phone.send_plays(&plays(98..198)).await.summary(), "98 new, 2 dup");
    assert_eq!(app.phone.send_plays(&plays(0..100)).await.summary(), "0 new, 100 dup");

    assert_eq!(app.phone.stored_plays().await.len(), 198);
    let newest: Vec<_> = (188..198).rev().map(|n| format!("Track {n}")).collect();
    assert_eq!(app.server.visitor.card("/now.json", "title").await, newest);
}

#[tokio::test]
async fn every_field_comes_back_as_sent() {
    let app = Fixture::start().await;
    let id = uuid::Uuid::from_u128;
    let play = json!({
        "id": "0198a3f2-7c1b-7e55-9d20-3b6a1c0e4f11", "title": "Low  Tide", "artist": "A & B",
        "seen_at": "2026-07-27T18:04:05.120001Z", "track_id": "1440000001", "album": "Salt",
        "duration_ms": 201000, "artwork_url": "musicKit://artwork/{w}x{h}",
        "url": "https://example.com/song/1", "isrc": "XX0002600001",
        "album_artist": "A", "artists": ["A", "B"], "track_number": 3, "artist_mbids": [id(1), id(2)],
        "recording_mbid": id(3), "release_mbid": id(4), "release_group_mbid": id(5),
    });
    let stat = json!({
        "track_id": "i.abc", "title": "Low Tide", "artist": "A & B", "play_count": 41,
        "album": "Salt", "last_played_at": "2026-07-27T18:04:05Z",
    });
    let receipt = app.phone.ingest(json!({"plays": [play], "song_stats": [stat]})).await.json(200);
    assert_eq!((&receipt["inserted"], &receipt["song_stats"]), (&json!(1), &json!(1)));
    let stored = app.phone.stored_plays().await;
    let play = with(with(play, "sender", "phone"), "received_at", stored[0]["received_at"].clone());
    assert_eq!(stored, [play]);
    assert_eq!(app.phone.all("song_stats", 10).await, [stat]);
}

#[tokio::test]
async fn each_list_takes_100_items_and_not_101() {
    let app = Fixture::start().await;
    let too_many_plays = json!({"plays": plays(0..101), "song_stats": stats(0..1)});
    let too_many_stats = json!({"plays": plays(0..1), "song_stats": stats(0..101)});
    assert_eq!(
        app.phone.ingest(too_many_plays).await.error(400),
        "plays has 101 items; the limit is 100"
    );
    assert_eq!(
        app.phone.ingest(too_many_stats).await.error(400),
        "song_stats has 101 items; the limit is 100"
    );
    assert_eq!(app.database.count("spinslip.plays").await, 0);
    assert_eq!(app.database.count("spinslip.song_stats").await, 0);

    let full = app
        .phone
        .ingest(json!({"plays": plays(0..100), "song_stats": stats(0..100)}))
        .await
        .json(200);
    assert_eq!((&full["inserted"], &full["song_stats"]), (&json!(100), &json!(100)));
}

#[tokio::test]
async fn a_blank_artist_at_index_86_rejects_both_lists() {
    let app = Fixture::start().await;
    for list in ["plays", "song_stats"] {
        let mut body = json!({"plays": plays(0..100), "song_stats": stats(0..100)});
        body[list][86]["artist"] = json!(" ");
        body[list][90]["title"] = json!(7);
        let expected = json!({"error": format!("{list}[86].artist must not be empty")});
        assert_eq!(app.phone.ingest(body).await.json(400), expected);
    }
    assert_eq!(app.database.count("spinslip.plays").await, 0);
    assert_eq!(app.database.count("spinslip.song_stats").await, 0);
}

#[tokio::test]
async fn the_first_version_of_an_id_stays_in_either_letter_case() {
    let app = Fixture::start().await;
    let id = "0198a3f2-7c1b-7e55-9d20-3b6a1c0e4f11";
    let versions = [with(play(1), "id", id.to_uppercase()), with(play(2), "id", id)];
    assert_eq!(app.phone.send_plays(&versions).await.summary(), "1 new, 1 dup");
    assert_eq!(app.phone.send_plays(&versions[1..]).await.summary(), "0 new, 1 dup");
    assert_eq!(app.server.visitor.card("/now.json", "title").await, ["Track 1"]);
}

#[tokio::test]
async fn song_stats_are_replaced_and_the_last_in_a_batch_wins() {
    let app = Fixture::start().await;
    let counted = |count: u32| with(stat(1), "play_count", count);
    app.phone.ingest(json!({"song_stats": [with(counted(41), "album", "Salt")]})).await.json(200);
    let receipt =
        app.phone.ingest(json!({"song_stats": [counted(50), counted(7)]})).await.json(200);
    assert_eq!(receipt["song_stats"], 2);

    let stored = app.phone.all("song_stats", 10).await;
    assert_eq!(stored.len(), 1);
    assert_eq!((&stored[0]["play_count"], &stored[0]["album"]), (&json!(7), &json!(null)));
}

#[tokio::test]
async fn every_spelling_of_the_route_takes_any_content_type() {
    let app = Fixture::start().await;
    for path in ["/v1/ingest", "/v1/ingest/", "/functions/v1/ingest", "/functions/v1/ingest/?a=%"] {
        for content_type in ["text/plain", "application/x-www-form-urlencoded", ""] {
            let request =
                app.phone.request(Method::POST, path).header("content-type", content_type);
            assert_eq!(Reply::to(request.body(r#"{"plays": []}"#)).await.summary(), "0 new, 0 dup");
        }
    }
}

#[tokio::test]
async fn a_body_may_be_4_mib_and_no_more() {
    let app = Fixture::start().await;
    let padded = |size: usize| r#"{"plays":[]}"#.to_owned() + &" ".repeat(size - 12);
    app.phone.ingest_bytes(padded(4 << 20)).await.json(200);
    app.phone.ingest_bytes(padded((4 << 20) + 1)).await.error(413);

    // This client sends everything before it reads, and gives no length in advance.
    let mut chunked =
        RawRequest::ingest(&app.server, &app.token, "Transfer-Encoding: chunked").await;
    chunked.send(format!("{:x}\r\n{}\r\n0\r\n\r\n", 20 << 20, padded(20 << 20)).as_bytes()).await;
    assert_eq!(chunked.status().await, Some(413));
}

#[tokio::test]
async fn a_play_records_its_source_and_marks_its_day() {
    let app = Fixture::start().await;
    app.database.remove_the_counting_job().await;
    let at = |n, time: &str| with(play(n), "seen_at", time);
    let batch = [at(1, "2024-03-01T00:30:00+02:00"), at(2, "2024-05-05T23:59:59.5Z")];
    app.phone.send_plays(&batch).await.json(200);
    assert_eq!(
        app.database.count("spinslip.plays WHERE source = 'ingest' AND import_id IS NULL").await,
        2
    );
    let marks = "SELECT day FROM spinslip.changed_days ORDER BY day";
    assert_eq!(app.database.column(marks).await, ["2024-02-29", "2024-05-05"]);

    app.database.execute("DELETE FROM spinslip.changed_days").await;
    app.phone.send_plays(&batch).await.json(200);
    assert_eq!(app.delete_play(&batch[0]).await, 204);
    assert_eq!(app.database.column(marks).await, ["2024-02-29"]);
}
