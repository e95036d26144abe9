//! What is refused, and what must not be.

use serde_json::{Value, json};

use super::target::{INGEST, Target};
use crate::conform::case::{Case, Checked};
use crate::conform::samples::{play, plays, stat, text, with};

const CLAUSE: &str = "docs/api.md#what-is-refused";
const BLOCKED: &str = "good plays are discarded, or resent for ever ahead of all others";
const MISLED: &str = "what can never be stored looks delivered, or blocks the tray";

pub const CASES: &[Case<Target>] = &[
    Case::must(
        "limit/100",
        CLAUSE,
        "Exactly 100 pass, in each list",
        "every full batch of a backlog is discarded",
        hundred,
    ),
    Case::must(
        "limit/101",
        CLAUSE,
        "A list of 101 gets 400",
        "a client that works here loses plays elsewhere",
        hundred_and_one,
    ),
    Case::must(
        "bad/atomic",
        CLAUSE,
        "One bad item is named, and nothing is stored",
        "a refused batch is partly stored",
        atomic,
    ),
    Case::must("bad/body", CLAUSE, "A body with neither list gets 400", MISLED, body),
    Case::must(
        "bad/values",
        CLAUSE,
        "A missing, mistyped or out-of-range value gets 400",
        MISLED,
        values,
    ),
    Case::must("odd/nul", CLAUSE, "Text is trimmed, and a NUL is a space", BLOCKED, nul),
    Case::must(
        "odd/extremes",
        CLAUSE,
        "Values at the edge of their range are accepted",
        BLOCKED,
        extremes,
    ),
    Case::must(
        "limit/body",
        CLAUSE,
        "A body of 4 MiB passes, and a larger one gets 413",
        BLOCKED,
        body_size,
    ),
];

fn stats(count: usize) -> Vec<Value> {
    (0..count).map(|_| stat()).collect()
}

fn hundred(target: &Target) -> Checked {
    target
        .post(INGEST, json!({"plays": plays(100), "song_stats": stats(100)}))?
        .holds(json!({"inserted": 100, "song_stats": 100}))
}

fn hundred_and_one(target: &Target) -> Checked {
    target.ingest(&plays(101))?.error(400)?;
    target.post(INGEST, json!({"song_stats": stats(101)}))?.error(400)
}

fn body_size(target: &Target) -> Checked {
    let nothing = r#"{"plays":[]}"#;
    let largest = nothing.to_owned() + &" ".repeat((4 << 20) - nothing.len());
    target.post(INGEST, &largest)?.receipt(0, 0)?;
    target.post(INGEST, largest + " ")?.error(413)
}

fn atomic(target: &Target) -> Checked {
    let (good, blank) = (play(), |item| with(item, "artist", " "));
    let bodies = [
        ("plays[1]", json!({"plays": [good, blank(play()), blank(play())]})),
        ("song_stats[0]", json!({"plays": [good], "song_stats": [blank(stat())]})),
    ];
    for (culprit, body) in bodies {
        let reply = target.post(INGEST, body)?.is(400)?;
        reply.shows(
            text(&reply.json, "error").contains(culprit),
            format!("an error that names {culprit}"),
        )?;
        target.stored(&good)?.is(404)?;
    }
    Ok(String::new())
}

fn body(target: &Target) -> Checked {
    for body in ["", "{", "[]", "{}", r#"{"play":[]}"#, r#"{"plays":7}"#] {
        target.post(INGEST, body)?.error(400)?;
    }
    Ok(String::new())
}

fn values(target: &Target) -> Checked {
    let faults = [
        ("id", json!("not a UUID")),
        ("title", json!(null)),
        ("title", json!(7)),
        ("album", json!("é".repeat(4097))),
        ("seen_at", json!("yesterday")),
        ("seen_at", json!("1969-06-01T00:00:00Z")),
    ];
    for (field, value) in faults {
        target.ingest(&[with(play(), field, value)])?.error(400)?;
    }
    for count in [-1, 1_i64 << 31] {
        target
            .post(INGEST, json!({"song_stats": [with(stat(), "play_count", count)]}))?
            .error(400)?;
    }
    Ok(String::new())
}

fn nul(target: &Target) -> Checked {
    let sent = [with(play(), "title", " Low\0Tide\0")];
    target.ingest(&sent)?.receipt(1, 0)?;
    target.stored(&sent[0])?.holds(json!({"title": "Low Tide"}))
}

fn extremes(target: &Target) -> Checked {
    // Varied letters, since an index would compress a repeated one until it fits.
    let longest: String =
        (0..4096).filter_map(|n| char::from_u32(0x4E00 + n * 7919 % 20_000)).collect();
    let edges = [
        ("title", json!(longest)),
        ("track_id", json!(longest)),
        ("album", json!("")),
        ("album", json!(null)),
        ("duration_ms", json!(1e30)),
        ("duration_ms", json!(-1)),
        ("duration_ms", json!(1000.6)),
        ("seen_at", json!("1970-01-01T00:00:00Z")),
        ("seen_at", json!("9999-12-31T23:59:59Z")),
    ];
    for (field, value) in edges {
        target.ingest(&[with(play(), field, value)])?.receipt(1, 0)?;
    }
    let stat = with(with(stat(), "track_id", longest), "play_count", i32::MAX);
    target.post(INGEST, json!({"song_stats": [stat]}))?.holds(json!({"song_stats": 1}))
}
