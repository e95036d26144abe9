//! The third law: no payload causes a 5xx, which would be resent for ever.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::*;

const FIELDS: &str = "id title artist seen_at track_id album duration_ms artwork_url url isrc \
    play_count last_played_at";

/// JSON texts, one after each space.
const AWKWARD_VALUES: &str = r#"null true "" "\u0000" "a\u0000b" "\ud800" "\udfff\ud800" "\uffff" "\\" "{NULL}" 0 -0 -1 0.5
    2147483647 2147483648 9223372036854775808 1e308 1e999 -1e999 1e-999 [] {} [[[]]] {"\u0000":1}
    "00000000-0000-0000-0000-000000000001" "FFFFFFFF-FFFF-FFFF-FFFF-FFFFFFFFFFFF" "i.1"
    "1970-01-01T00:00:00Z" "1970-01-01T00:00:00+23:59" "9999-12-31T23:59:59.999999999Z"
    "9999-12-31T23:59:60Z" "0000-01-01T00:00:00Z" "2016-12-31T23:59:60.999Z" "infinity""#;

fn awkward_body(rng: &mut StdRng) -> Vec<u8> {
    let fields: Vec<_> = FIELDS.split_whitespace().collect();
    let values: Vec<_> = AWKWARD_VALUES.split_whitespace().collect();
    // Few distinct keys, so that they repeat within a batch and between batches.
    let mut items = |item: fn(usize) -> Value| -> Vec<Value> {
        (0..rng.random_range(1..6)).map(|_| item(rng.random_range(0..300))).collect()
    };
    let mut body = json!({"plays": items(play), "song_stats": items(|n| stat(n % 4))});
    for _ in 0..rng.random_range(1..3) {
        let list = *["plays", "song_stats"].choose(rng).unwrap();
        body[list][0][*fields.choose(rng).unwrap()] = json!("AWKWARD");
    }
    let mut bytes =
        body.to_string().replace("\"AWKWARD\"", values.choose(rng).unwrap()).into_bytes();

    let place = rng.random_range(0..bytes.len());
    match rng.random_range(0..12) {
        0 => bytes.truncate(place),
        1 => bytes[place] = rng.random(),
        2 => _ = bytes.remove(place),
        3 => rng.fill(&mut bytes[place..]),
        _ => {}
    }
    bytes
}

#[tokio::test]
async fn every_body_is_stored_or_kept_as_rejected_and_can_be_read_back() {
    let app = Fixture::start().await;
    let (mut inserted, mut accepted, mut refused) = (0, 0, 0);
    for seed in 0..800 {
        let body = awkward_body(&mut StdRng::seed_from_u64(seed));
        let reply = app.phone.ingest_bytes(body.clone()).await;
        match reply.status {
            200 => {
                accepted += 1;
                inserted += reply.json(200)["inserted"].as_u64().unwrap();
            }
            400 => refused += 1,
            status => panic!("seed {seed}: {status} for {}", String::from_utf8_lossy(&body)),
        }
    }
    assert!(accepted > 100 && refused > 100, "lopsided: {accepted} accepted, {refused} refused");
    assert_eq!(app.phone.stored_plays().await.len() as u64, inserted);

    for batch in app.rejected().await {
        let path =
            format!("/admin/v1/accounts/me/rejected/{}/replay", batch["id"].as_str().unwrap());
        let reply = app.server.admin.post(&path, json!({})).await;
        assert!(matches!(reply.status, 200 | 422), "{batch}: {reply:?}");
    }
    for path in ["/now?limit=50", "/now.json?limit=50", "/now.svg?limit=50", "/v1/song_stats"] {
        assert_eq!(app.phone.get(path).await.status, 200, "{path}");
    }
}
