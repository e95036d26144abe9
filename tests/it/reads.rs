//! A token reads back its own account's rows, and no others.

use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn pages_of_any_size_hold_each_row_once() {
    let app = Fixture::start().await;
    // Seven plays share each stamp, so most pages end among equal stamps.
    let batch: Vec<_> = (0..100).map(|n| play_at(n, "Low Tide", n as i64 / 7)).collect();
    app.phone.ingest(json!({"plays": batch, "song_stats": stats(0..100)})).await.json(200);

    for page_size in [3, 50, 100, 1000] {
        let rows = app.phone.all("plays", page_size).await;
        assert!(rows.iter().map(|row| &row["id"]).eq(batch.iter().rev().map(|play| &play["id"])));
        let stats = app.phone.all("song_stats", page_size).await;
        let mut counts: Vec<_> =
            stats.iter().map(|stat| stat["play_count"].as_u64().unwrap()).collect();
        counts.sort();
        assert!(counts.into_iter().eq(0..100));
    }
    assert_eq!(app.phone.get("/v1/plays").await.json(200)["next"], json!(null));
}

#[tokio::test]
async fn a_bad_parameter_is_named() {
    let app = Fixture::start().await;
    for list in ["plays", "song_stats"] {
        for (name, value) in
            [("limit", "0"), ("limit", "1001"), ("cursor", "%00"), ("cursor", "W10")]
        {
            let error = app.phone.get(&format!("/v1/{list}?{name}={value}")).await.error(400);
            assert!(error.starts_with(name), "{error}");
        }
    }
    app.phone.get("/v1/plays/not-a-uuid").await.error(404);
}

#[tokio::test]
async fn accounts_share_neither_rows_nor_ids() {
    let app = Fixture::start().await;
    let other = app.server.new_account("other").await;
    assert_eq!(other.get("/v1/me").await.json(200), json!({"account": "other"}));
    app.phone.ingest(json!({"plays": plays(0..2), "song_stats": [stat(1)]})).await.json(200);

    let path = "/v1/plays/00000000-0000-0000-0000-000000000001";
    assert_eq!(app.phone.get(path).await.json(200)["title"], "Track 1");
    other.get(path).await.error(404);
    assert!(other.stored_plays().await.is_empty() && other.all("song_stats", 10).await.is_empty());
    assert_eq!(other.send_plays(&plays(0..2)).await.summary(), "2 new, 0 dup");

    assert_eq!(app.delete_play(&play(1)).await, 204);
    app.phone.get(path).await.error(404);
    other.get(path).await.json(200);
}
