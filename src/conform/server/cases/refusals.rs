//! What is refused, and where the limits lie.

use serde_json::{Value, json};

use crate::conform::case::{CaseResult, require_equal};
use crate::conform::samples::{play, plays, stat, stats, text, with, without};
use crate::conform::server::target::{CONNECTION_TEST, Case, Target};

pub const CASES: &[Case] =
    &[HUNDRED, HUNDRED_AND_ONE, BODY_SIZE, ATOMIC, NO_LIST, MISSPELT_KEY, BAD_PLAYS, BAD_STATS];

pub const MAX_BODY_BYTES: usize = 4 << 20;
pub const INVALID_ACCEPTED: &str = "what can never be stored looks delivered, or blocks the tray";

const HUNDRED: Case = Case {
    id: "limit/100",
    claim: "Exactly 100 pass, in each list",
    harm: "every full batch of a backlog is discarded",
    check: |target| {
        let reply = target.ingest(json!({"plays": plays(100), "song_stats": stats(100)}))?;
        reply.expect_fields(&json!({"inserted": 100, "song_stats": 100}))
    },
};

const HUNDRED_AND_ONE: Case = Case {
    id: "limit/101",
    claim: "A list of 101 gets 400",
    harm: "a client that works here loses plays on another server",
    check: |target| {
        target.send_plays(&plays(101))?.expect_error(400)?;
        target.send_stats(&stats(101))?.expect_error(400)
    },
};

pub const BODY_SIZE: Case = Case {
    id: "limit/body",
    claim: "A body of 4 MiB passes, and a larger one gets 413",
    harm: "a batch of long titles is discarded, or resent for ever",
    check: |target| {
        target.ingest(padded(CONNECTION_TEST, MAX_BODY_BYTES))?.expect_counts(0, 0)?;
        target.ingest(padded(CONNECTION_TEST, MAX_BODY_BYTES + 1))?.expect_error(413)
    },
};

pub fn padded(body: &str, bytes: usize) -> String {
    body.to_owned() + &" ".repeat(bytes - body.len())
}

const ATOMIC: Case = Case {
    id: "bad/atomic",
    claim: "The first bad item is named, and nothing of either list is stored",
    harm: "a refused batch is partly stored, and nobody knows which part",
    check: |target| {
        let blank = |item| with(item, &json!({"artist": " "}));
        for bad_list in ["plays", "song_stats"] {
            let (play, stat) = (play(), stat());
            let mut body = json!({"plays": [play], "song_stats": [stat]});
            let good = body[bad_list][0].clone();
            body[bad_list] = json!([good, blank(good.clone()), blank(good.clone())]);
            expect_named(target, &body, &format!("{bad_list}[1]"))?;

            let scenario = format!("a batch with a bad {bad_list}[1] got 400");
            target.send_play(&play)?.after(&scenario).expect_counts(1, 0)?;
            if target.throwaway().is_ok() {
                let stored = target.get("/v1/song_stats")?.after(&scenario);
                stored.expect_fields(&json!({"song_stats": []}))?;
            }
        }
        Ok(())
    },
};

pub const NO_LIST: Case = Case {
    id: "bad/body",
    claim: "A body with neither list gets 400",
    harm: INVALID_ACCEPTED,
    check: |target| {
        let bodies = ["", "{", "[]", "{}", r#"{"play":[]}"#, r#"{"plays":7}"#, r#"{"plays":[7]}"#];
        bodies.into_iter().try_for_each(|body| target.ingest(body)?.expect_error(400))
    },
};

pub const MISSPELT_KEY: Case = Case {
    id: "bad/misspelt-key",
    claim: "Plays under another key get 400 and are kept, even beside a list of stats",
    harm: "an app with a typo gets 200, and deletes plays that were never stored",
    check: |target| {
        let body = json!({"play": [play()], "song_stats": []});
        target.ingest(&body)?.expect_error(400)?;
        // The rejected batches can be listed only with the admin token.
        if target.throwaway().is_err() {
            return Ok(());
        }
        let kept = target.rejected_batches()?.len();
        require_equal(format_args!("{body}; then count the rejected batches"), 1, kept)
    },
};

const BAD_PLAYS: Case = Case {
    id: "bad/values",
    claim: "A play with a missing, blank, mistyped or out-of-range value gets 400",
    harm: INVALID_ACCEPTED,
    check: |target| {
        let refused = |bad| expect_named(target, &json!({"plays": [bad]}), "plays[0]");
        invalid_plays().into_iter().try_for_each(refused)
    },
};

const BAD_STATS: Case = Case {
    id: "bad/stats",
    claim: "So does such a song stat",
    harm: INVALID_ACCEPTED,
    check: |target| {
        let refused = |bad| expect_named(target, &json!({"song_stats": [bad]}), "song_stats[0]");
        invalid_stats().into_iter().try_for_each(refused)
    },
};

pub const REQUIRED_IN_A_PLAY: [&str; 4] = ["id", "title", "artist", "seen_at"];

pub fn invalid_plays() -> Vec<Value> {
    let faults = [
        json!({"id": "not a UUID"}),
        json!({"title": 7}),
        json!({"title": "\0"}),
        json!({"album": "é".repeat(4097)}),
        json!({"duration_ms": [1]}),
        json!({"seen_at": "yesterday"}),
        json!({"seen_at": "2001-02-30T00:00:00Z"}),
        json!({"seen_at": "1969-06-01T00:00:00Z"}),
        json!({"seen_at": "+10000-01-02T00:00:00Z"}),
    ];
    invalid_versions(&play(), REQUIRED_IN_A_PLAY, &faults)
}

pub fn invalid_stats() -> Vec<Value> {
    let faults = [
        json!({"play_count": -1}),
        json!({"play_count": 1_u64 << 31}),
        json!({"play_count": "many"}),
        json!({"track_id": "é".repeat(4097)}),
        json!({"last_played_at": "1969-06-01T00:00:00Z"}),
    ];
    invalid_versions(&stat(), ["track_id", "title", "artist", "play_count"], &faults)
}

/// Makes `good` invalid in one way at a time.
fn invalid_versions(good: &Value, required: [&str; 4], faults: &[Value]) -> Vec<Value> {
    let missing = required.map(|field| without(good, field));
    let blank = required.map(|field| json!({field: " "}));
    let changed = blank.iter().chain(faults).map(|fault| with(good.clone(), fault));
    missing.into_iter().chain(changed).collect()
}

pub fn expect_named(target: &Target, body: &Value, bad_item: &str) -> CaseResult {
    let reply = target.ingest(body)?;
    let is_named = reply.status == 400 && text(&reply.json, "error").contains(bad_item);
    reply.expect(is_named, format_args!("400 with an \"error\" that names {bad_item}"))
}
