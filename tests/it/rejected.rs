//! The phone discards a 400; the server does not.

use serde_json::{Value, json};

use crate::harness::*;

async fn newest_path(app: &Fixture) -> String {
    format!("/admin/v1/accounts/me/rejected/{}", app.rejected().await[0]["id"].as_str().unwrap())
}

async fn replay_newest(app: &Fixture) -> Reply {
    app.server.admin.post(&format!("{}/replay", newest_path(app).await), json!({})).await
}

#[tokio::test]
async fn a_bad_batch_is_kept_once_and_its_replay_stores_the_other_99() {
    let app = Fixture::start().await;
    let mut body = json!({"plays": plays(0..100), "song_stats": stats(0..3)});
    body["plays"][86]["artist"] = json!("");
    app.phone.ingest(body.clone()).await.error(400);
    let error = app.phone.ingest(body.clone()).await.error(400);

    let rejected = app.rejected().await;
    assert_eq!((rejected.len(), &rejected[0]["error"]), (1, &json!(error)));
    assert_eq!(
        replay_newest(&app).await.json(200),
        json!({"inserted": 99, "duplicates": 0, "song_stats": 3, "summary": "99 new, 0 dup", "skipped": 1})
    );
    assert_eq!(replay_newest(&app).await.summary(), "0 new, 99 dup");
    assert_eq!(app.phone.stored_plays().await.len(), 99);

    let path = newest_path(&app).await;
    let kept = app.server.admin.get(&path).await.json(200);
    assert_eq!(kept["body"], body.to_string());
    assert!(kept["replayed_at"].is_string());
    assert_eq!(app.server.admin.delete(&path).await.status, 204);
    app.server.admin.get(&path).await.error(404);
}

#[tokio::test]
async fn a_list_of_over_100_replays_whole() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..2500)).await.error(400);
    let receipt = replay_newest(&app).await.json(200);
    assert_eq!((&receipt["inserted"], &receipt["skipped"]), (&json!(2500), &json!(0)));
}

#[tokio::test]
async fn a_replay_leaves_newer_song_stats_alone() {
    let app = Fixture::start().await;
    let counted = |n, count: u32| with(stat(n), "play_count", count);
    app.phone.ingest(json!({"song_stats": [counted(1, 1)]})).await.json(200);
    app.phone.ingest(json!({"song_stats": [counted(1, 10), counted(2, 20), {}]})).await.error(400);
    app.phone.ingest(json!({"song_stats": [counted(2, 21)]})).await.json(200);
    replay_newest(&app).await.json(200);
    let counts =
        app.database.column("SELECT play_count FROM spinslip.song_stats ORDER BY track_id");
    assert_eq!(counts.await, ["10", "21"]);
}

#[tokio::test]
async fn a_body_that_cannot_be_read_is_kept_and_its_replay_says_why() {
    let app = Fixture::start().await;
    app.phone.ingest_bytes(&b"{\"plays\": \xff\0"[..]).await.error(400);
    assert!(replay_newest(&app).await.error(422).contains("not valid JSON"));
    let bodies =
        app.database.column("SELECT encode(body, 'escape') FROM spinslip.rejected_batches");
    assert_eq!(bodies.await, [r#"{"plays": \377\000"#]);
}

#[tokio::test]
async fn a_batch_that_cannot_be_kept_gets_503() {
    let app = Fixture::start().await;
    app.database.execute("ALTER TABLE spinslip.rejected_batches ADD CHECK (false)").await;
    app.phone.send_plays(&plays(0..101)).await.error(503);
}

fn sizes(rejected: &[Value]) -> Vec<u64> {
    rejected.iter().map(|batch| batch["size_bytes"].as_u64().unwrap()).collect()
}

#[tokio::test]
async fn past_1000_batches_the_accounts_oldest_goes() {
    let app = Fixture::start().await;
    app.server.new_account("other").await.ingest_bytes("theirs").await.error(400);
    for size in 1..=1002 {
        app.phone.ingest_bytes("x".repeat(size)).await.error(400);
    }
    assert!(sizes(&app.rejected().await).into_iter().eq((3..=1002).rev()));
    assert_eq!(app.database.count("spinslip.rejected_batches").await, 1001);
}

#[tokio::test]
async fn past_64_mib_the_oldest_goes() {
    let app = Fixture::start().await;
    app.phone.ingest_bytes("x").await.error(400);
    for letter in b'a'..b'a' + 16 {
        app.phone.ingest_bytes(vec![letter; 4 << 20]).await.error(400);
    }
    assert_eq!(sizes(&app.rejected().await), [4 << 20; 16]);
}

#[tokio::test]
async fn a_batch_with_good_plays_outlasts_a_flood_of_bad_listens() {
    let app = Fixture::start().await;
    let mut batch = plays(0..100);
    batch[50]["artist"] = json!("");
    app.phone.send_plays(&batch).await.error(400);
    let path = newest_path(&app).await;
    for n in 0..1010 {
        let radio = json!({"listened_at": 1_704_067_200 + n, "track_metadata": {"artist_name": "", "track_name": "News"}});
        app.player.submit_listens("single", &[radio]).await.json(200);
    }
    assert_eq!(app.rejected().await.len(), 1000);
    let replay = app.server.admin.post(&format!("{path}/replay"), json!({})).await;
    assert_eq!(replay.summary(), "99 new, 0 dup");

    // Once it has been replayed it is the oldest like any other.
    app.phone.ingest_bytes("x").await.error(400);
    app.server.admin.get(&path).await.error(404);
}

#[tokio::test]
async fn a_batch_with_good_plays_outlasts_64_mib_of_junk() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..101)).await.error(400);
    let path = newest_path(&app).await;
    for letter in b'a'..b'a' + 17 {
        app.phone.ingest_bytes(vec![letter; 4 << 20]).await.error(400);
    }
    app.server.admin.get(&path).await.json(200);
}

#[tokio::test]
async fn plays_under_another_key_get_400_and_can_be_replayed() {
    let app = Fixture::start().await;
    for (n, body) in [
        json!({"play": [play(0)], "song_stats": []}),
        json!({"Plays": [play(1)], "plays": null, "song_stats": [stat(1)]}),
        json!({"data": {"plays": [play(2)]}, "song_stats": []}),
        json!({"play": play(3), "song_stats": []}),
        json!({"listens": [play(4)]}),
        json!([play(5)]),
        play(6),
    ]
    .into_iter()
    .enumerate()
    {
        let error = app.phone.ingest(body).await.error(400);
        assert!(error.contains("plays"), "{error}");
        assert_eq!(app.phone.stored_plays().await.len(), n);
        assert_eq!(replay_newest(&app).await.summary(), "1 new, 0 dup", "{error}");
    }
    let beside =
        json!({"song_stats": [], "devices": [{"id": 1}], "playing": {"title": "T", "artist": "A"}});
    app.phone.ingest(beside).await.json(200);
}

#[tokio::test]
async fn a_listenbrainz_request_over_the_limit_replays_whole() {
    let app = Fixture::start().await;
    let listens: Vec<_> = (0..10_001).map(|n| listen("Tide", n * 60)).collect();
    app.player.submit_listens("import", &listens).await.json(400);
    assert_eq!(replay_newest(&app).await.summary(), "10001 new, 0 dup");
}
