//! What makes an item bad, and the many things that do not.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::*;

/// A request with one item, whose `field` is the JSON text `value`.
fn body_with(list: &str, item: Value, field: &str, value: &str) -> String {
    json!({list: [with(item, field, "VALUE")]}).to_string().replace("\"VALUE\"", value)
}

#[tokio::test]
async fn a_bad_item_is_named_with_its_field() {
    let app = Fixture::start().await;
    let too_long = json!("é".repeat(4097)).to_string();
    let not_a_time = "must be an RFC 3339 time such as 2026-07-27T18:04:05Z";
    let out_of_years = "must be within the years 1970 to 9999";
    let out_of_counts = "must be between 0 and 2147483647";
    for (list, field, value, problem) in [
        ("plays", "id", "null", "is required"),
        ("plays", "id", r#""1234""#, "must be a UUID"),
        ("plays", "title", r#""\u0000\t""#, "must not be empty"),
        ("plays", "title", "1999", "must be a string"),
        ("plays", "title", "[65]", "must be a string"),
        ("plays", "title", &too_long, "must be at most 4096 characters"),
        ("plays", "url", &too_long, "must be at most 4096 characters"),
        ("plays", "album", "{}", "must be a string"),
        ("plays", "duration_ms", r#""201000""#, "must be a number"),
        ("plays", "duration_ms", "true", "must be a number"),
        ("plays", "seen_at", r#""""#, "must not be empty"),
        ("plays", "seen_at", "1700000000", not_a_time),
        ("plays", "seen_at", r#""2026-07-27T18:04:05""#, not_a_time),
        ("plays", "seen_at", r#""2026-02-30T18:04:05Z""#, not_a_time),
        ("plays", "seen_at", r#""1969-12-31T23:59:59.999999Z""#, out_of_years),
        ("plays", "seen_at", r#""9999-12-31T23:59:59-01:00""#, out_of_years),
        ("song_stats", "track_id", r#""""#, "must not be empty"),
        ("song_stats", "play_count", "null", "is required"),
        ("song_stats", "play_count", "1.5", "must be a whole number"),
        ("song_stats", "play_count", "-1", out_of_counts),
        ("song_stats", "play_count", "2147483648", out_of_counts),
        ("song_stats", "play_count", "1e999", out_of_counts),
        ("song_stats", "last_played_at", r#""0001-01-01T00:00:00Z""#, out_of_years),
    ] {
        let item = if list == "plays" { play(1) } else { stat(1) };
        let reply = app.phone.ingest_bytes(body_with(list, item, field, value)).await;
        assert_eq!(reply.error(400), format!("{list}[0].{field} {problem}"));
    }
}

#[tokio::test]
async fn an_odd_value_that_is_not_bad_is_stored() {
    let app = Fixture::start().await;
    let deeply_nested = "[".repeat(100_000) + &"]".repeat(100_000);
    let cases = [
        ("title", r#"" Low\u0000Tide\u0000 ""#, json!("Low Tide")),
        (
            "title",
            r#""<b>R&amp;B</b> '; DROP TABLE plays""#,
            json!("<b>R&amp;B</b> '; DROP TABLE plays"),
        ),
        ("title", r#""👩‍👩‍👧 e\u0301""#, json!("👩‍👩‍👧 e\u{301}")),
        ("title", r#""cut \ud83d""#, json!("cut \u{fffd}")),
        ("title", r#""\udc69\ud83d\n!""#, json!("\u{fffd}\u{fffd}\n!")),
        ("album", r#""""#, Value::Null),
        ("album", "null", Value::Null),
        ("duration_ms", "200999.5", json!(201_000)),
        ("duration_ms", "2147483647", json!(2_147_483_647)),
        ("duration_ms", "2147483648", Value::Null),
        ("duration_ms", "-5", Value::Null),
        ("duration_ms", "1e999", Value::Null),
        ("duration_ms", r#""""#, Value::Null),
        ("seen_at", r#""1970-01-01T00:00:00Z""#, json!("1970-01-01T00:00:00Z")),
        ("seen_at", r#""9999-12-31T23:59:59.9999999Z""#, json!("9999-12-31T23:59:59.999999Z")),
        ("seen_at", r#""1999-07-27T20:04:05.1234567+02:00""#, json!("1999-07-27T18:04:05.123456Z")),
        ("seen_at", r#""2016-12-31T23:59:60.5Z""#, json!("2017-01-01T00:00:00.500Z")),
        ("unknown", r#"[1e999, "\ud83d"]"#, Value::Null),
        ("unknown", &deeply_nested, Value::Null),
    ];
    for (n, (field, value, stored)) in cases.into_iter().enumerate() {
        let reply = app.phone.ingest_bytes(body_with("plays", play(n), field, value)).await;
        assert_eq!(reply.summary(), "1 new, 0 dup", "case {n}");
        let path = format!("/v1/plays/{}", play(n)["id"].as_str().unwrap());
        assert_eq!(app.phone.get(&path).await.json(200)[field], stored, "case {n}");
    }
}

#[tokio::test]
async fn the_longest_texts_fit_even_when_they_do_not_compress() {
    let app = Fixture::start().await;
    let mut rng = StdRng::seed_from_u64(1);
    for (n, length) in [4000, 4096].into_iter().enumerate() {
        let text: String = (0..length).map(|_| rng.random_range('\u{4e00}'..'\u{2a6df}')).collect();
        let fill = |item, fields: &[&str]| {
            fields.iter().fold(item, |item, field| with(item, field, &*text))
        };
        let plays = [fill(
            play(n),
            &["title", "artist", "album", "track_id", "url", "artwork_url", "isrc"],
        )];
        let stats = [fill(stat(n), &["title", "artist", "album", "track_id"])];
        app.phone.ingest(json!({"plays": plays, "song_stats": stats})).await.json(200);
        assert_eq!(app.server.visitor.card("/now.json", "title").await[0], text);
        assert!(app.phone.all("song_stats", 1).await.iter().any(|stat| stat["track_id"] == *text));
    }
}

#[tokio::test]
async fn a_body_that_is_no_batch_never_looks_like_success() {
    let app = Fixture::start().await;
    for (body, expected) in [
        (&b""[..], "must be a JSON object"),
        (b"{}", "with a plays list"),
        (br#"{"play": []}"#, "with a plays list"),
        (br#"{"plays": null}"#, "with a plays list"),
        (b"[[], []]", "must be a JSON object"),
        (br#"{"plays": {}}"#, "plays must be a list"),
        (br#"{"plays": [null]}"#, "plays[0] must be an object"),
        (br#"{"plays": [], "plays": []}"#, "duplicate field"),
        (br#"{"plays": []} {"plays": []}"#, "not valid JSON"),
        (b"{\"plays\": [], \"note\": \"\xe9\"}", "not UTF-8"),
    ] {
        let error = app.phone.ingest_bytes(body).await.error(400);
        assert!(error.contains(expected), "{error}");
    }
    for body in [r#"{"song_stats": [], "plays": null}"#, "\u{feff}\r\n{\"plays\": []}\r\n"] {
        assert_eq!(app.phone.ingest_bytes(body).await.summary(), "0 new, 0 dup");
    }
}
