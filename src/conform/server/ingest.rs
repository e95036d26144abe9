//! Credentials, paths, receipts and what is stored.

use std::collections::HashSet;

use chrono::DateTime;
use reqwest::Method;
use serde_json::{Value, json};

use super::target::{INGEST, TOKEN, Target};
use crate::conform::case::{Case, Checked, Stop, require};
use crate::conform::samples::{items, play, plays, stat, text, with};

const CLAUSE: &str = "docs/api.md#ingest";
const DISCARDED: &str = "a mistake that a person could mend costs the whole backlog";
const NOTHING: &str = r#"{"plays":[]}"#;
const MAX_PAGES: usize = 1000;

pub const CASES: &[Case<Target>] = &[
    Case::must(
        "auth/bad-token",
        CLAUSE,
        "A wrong or missing token gets 401, whatever the body",
        DISCARDED,
        bad_token,
    ),
    Case::must(
        "auth/headers",
        CLAUSE,
        "X-Ingest-Token counts, or else Bearer",
        "a phone with a good token never delivers",
        headers,
    ),
    Case::must("ingest/paths", CLAUSE, "Both paths work, with any Content-Type", DISCARDED, paths),
    Case::must("ingest/wrong-url", CLAUSE, "A mistyped URL gets 401", DISCARDED, wrong_url),
    Case::must(
        "ingest/stored",
        CLAUSE,
        "What got a 200 reads back unaltered",
        "the only copy of a play is deleted",
        stored,
    ),
    Case::must(
        "ingest/dedupe",
        CLAUSE,
        "A resent id is a duplicate; the first version stays",
        "a lost reply doubles plays",
        dedupe,
    ),
    Case::must(
        "ingest/counts",
        CLAUSE,
        "The receipt counts new plays and duplicates",
        "a careful client resends for ever",
        counts,
    ),
    Case::must(
        "ingest/overlap",
        CLAUSE,
        "Overlapping batches store each play once",
        "two syncs double plays or deadlock",
        overlap,
    ),
    Case::must(
        "ingest/stats",
        CLAUSE,
        "Song stats are replaced; the last in a batch wins",
        "play counts grow with each resend",
        stats,
    ),
    Case::must(
        "read/pages",
        "docs/api.md#reading-back",
        "Plays are listed newest first, a page at a time",
        "an export misses or repeats plays",
        pages,
    ),
];

fn bad_token(target: &Target) -> Checked {
    target.with_token("wrong").ingest(&plays(1))?.error(401)?;
    target.with_token("wrong").post(INGEST, "not JSON")?.error(401)?;
    target.send(Method::POST, INGEST, &[], NOTHING)?.error(401)
}

fn headers(target: &Target) -> Checked {
    let bearer = format!("Bearer {}", target.token);
    let send = |headers: &[(&str, &str)]| target.send(Method::POST, INGEST, headers, NOTHING);
    send(&[("authorization", &bearer)])?.receipt(0, 0)?;
    send(&[(TOKEN, &target.token), ("authorization", "Bearer anon")])?.receipt(0, 0)?;
    send(&[(TOKEN, "wrong"), ("authorization", &bearer)])?.error(401)
}

fn paths(target: &Target) -> Checked {
    for path in ["/v1/ingest/", "/functions/v1/ingest", "/functions/v1/ingest/"] {
        target.post(path, NOTHING)?.receipt(0, 0)?;
    }
    let headers = [(TOKEN, target.token.as_str()), ("content-type", "text/plain")];
    target.send(Method::POST, INGEST, &headers, NOTHING)?.receipt(0, 0)
}

fn wrong_url(target: &Target) -> Checked {
    for reply in
        [target.post("/v1/ingets", NOTHING)?, target.post("/now", NOTHING)?, target.get(INGEST)?]
    {
        reply.error(401)?;
        reply.shows(
            reply.json["code"] == 503 && reply.text.contains("ingest"),
            "\"code\":503 and the right path",
        )?;
    }
    Ok(String::new())
}

fn stored(target: &Target) -> Checked {
    let fields = json!({"title": "Láv Tíde 🌊", "album": "Salt", "track_id": "1440000001", "duration_ms": 201_000,
        "artwork_url": "musicKit://artwork/{w}x{h}", "url": "https://example.com/1", "isrc": "XX0002600001"});
    let seen_at = "2001-07-27T20:04:05.123456+02:00";
    let mut sent = with(with(play(), "seen_at", seen_at), "unknown_field", true);
    for (name, value) in fields.as_object().into_iter().flatten() {
        sent[name] = value.clone();
    }
    target.stored(&sent)?.is(404)?;
    target.ingest(&[sent.clone()])?.receipt(1, 0)?;
    let reply = target.stored(&sent)?;
    reply.holds(fields)?;
    reply.shows(
        DateTime::parse_from_rfc3339(text(&reply.json, "seen_at"))
            == DateTime::parse_from_rfc3339(seen_at),
        seen_at,
    )
}

fn dedupe(target: &Target) -> Checked {
    let first = play();
    let again =
        with(with(first.clone(), "id", text(&first, "id").to_uppercase()), "title", "Changed");
    target.ingest(std::slice::from_ref(&first))?.receipt(1, 0)?;
    target.ingest(&[again])?.receipt(0, 1)?;
    target.stored(&first)?.holds(json!({"title": first["title"]}))?;
    let copies = rows_like(target, "plays", "id", &first)?.len();
    require(copies == 1, "one play, twice", "1 row in /v1/plays", copies)
}

fn counts(target: &Target) -> Checked {
    let mut batch = plays(5);
    target.ingest(&batch[..2])?.receipt(2, 0)?;
    batch.push(batch[4].clone());
    target.ingest(&batch)?.receipt(3, 3)
}

fn overlap(target: &Target) -> Checked {
    let forwards = plays(50);
    let backwards: Vec<_> = forwards.iter().rev().cloned().collect();
    let replies = std::thread::scope(|scope| {
        let senders =
            [&forwards, &backwards].map(|batch| scope.spawn(|| target.ingest(batch)?.is(200)));
        senders.map(|sender| sender.join().expect("a request does not panic"))
    });
    let mut inserted = 0_u64;
    for reply in replies {
        inserted = inserted.saturating_add(reply?.json["inserted"].as_u64().unwrap_or_default());
    }
    require(
        inserted == 50,
        "50 plays twice at once, in opposite orders",
        "50 inserted in all",
        inserted,
    )
}

fn stats(target: &Target) -> Checked {
    let first = stat();
    let count = |total: u32| with(first.clone(), "play_count", total);
    target.post(INGEST, json!({"song_stats": [first]}))?.holds(json!({"song_stats": 1}))?;
    target
        .post(INGEST, json!({"song_stats": [count(50), count(7)]}))?
        .holds(json!({"song_stats": 2}))?;
    let rows = rows_like(target, "song_stats", "track_id", &first)?;
    require(
        rows.len() == 1 && rows[0]["play_count"] == 7,
        "totals of 41, then 50 and 7",
        "one row with 7",
        json!(rows),
    )
}

fn pages(target: &Target) -> Checked {
    target.ingest(&plays(4))?.is(200)?;
    let first = target.get("/v1/plays?limit=2")?.is(200)?;
    first.shows(first.json["next"].is_string(), "a cursor in \"next\"")?;
    let cursor = serde_urlencoded::to_string([("cursor", text(&first.json, "next"))])?;
    let second = target.get(&format!("/v1/plays?limit=2&{cursor}"))?.is(200)?;
    let rows = [items(&first.json, "plays"), items(&second.json, "plays")].concat();
    let ids: HashSet<_> = rows.iter().map(|row| text(row, "id")).collect();
    let oldest_first =
        rows.iter().rev().map(|row| DateTime::parse_from_rfc3339(text(row, "seen_at")).ok());
    let holds = rows.len() == 4 && ids.len() == 4 && oldest_first.is_sorted();
    require(holds, "two pages of 2", "4 different plays, newest first", json!(rows))
}

/// The rows, on any page of a list, that share a field with `item`.
fn rows_like(target: &Target, list: &str, field: &str, item: &Value) -> Checked<Vec<Value>> {
    let (mut found, mut cursor) = (Vec::new(), String::new());
    for _ in 0..MAX_PAGES {
        let page = target.get(&format!("/v1/{list}?limit=1000{cursor}"))?.is(200)?.json;
        let alike = |row: &&Value| text(row, field).eq_ignore_ascii_case(text(item, field));
        found.extend(items(&page, list).iter().filter(alike).take(2).cloned());
        let Some(next) = page["next"].as_str() else { return Ok(found) };
        cursor = format!("&{}", serde_urlencoded::to_string([("cursor", next)])?);
    }
    Err(Stop::CouldNotTest(format!("/v1/{list} has over {MAX_PAGES} pages")))
}
