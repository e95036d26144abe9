//! Valid values that often cause database errors, and must still get a 200.

use serde_json::{Value, json};

use crate::conform::case::CaseResult;
use crate::conform::samples::{ARTIST, play, stat, time, with};
use crate::conform::server::target::{Case, Target};

pub const CASES: &[Case] = &[NUL, LONG_TEXT, NUMBERS, TIMES];

const HARM: &str = "good plays are discarded, or resent for ever ahead of all others";

const NUL: Case = Case {
    id: "odd/nul",
    claim: "Text is trimmed, and a NUL is a space",
    harm: HARM,
    check: |target| {
        let sent = text_with_nul();
        expect_stored_as(target, &sent, &json!({"title": "Low Tide", "album": "Salt"}))?;
        target.send_stats(&[with(stat(), &sent)])?.expect_fields(&json!({"song_stats": 1}))
    },
};

const LONG_TEXT: Case = Case {
    id: "odd/long-text",
    claim: "A text of 4,096 characters is stored, however many bytes that is",
    harm: HARM,
    check: |target| {
        for long in longest_texts() {
            expect_stored_as(target, &long, &long)?;
            target.send_stats(&[with(stat(), &long)])?.expect_fields(&json!({"song_stats": 1}))?;
        }
        Ok(())
    },
};

const NUMBERS: Case = Case {
    id: "odd/numbers",
    claim: "A duration is rounded, or ignored out of range; a count may be 0 to 2³¹−1",
    harm: HARM,
    check: |target| {
        for (sent, kept) in durations() {
            expect_stored_as(target, &json!({"duration_ms": sent}), &json!({"duration_ms": kept}))?;
        }
        let stats = [0, i32::MAX].map(|count| with(stat(), &json!({"play_count": count})));
        target.send_stats(&stats)?.expect_fields(&json!({"song_stats": 2}))
    },
};

const TIMES: Case = Case {
    id: "odd/times",
    claim: "Any time from 1970 to 9999 is stored",
    harm: HARM,
    check: |target| {
        // In somebody's own account a play from 9999 would stay at the top of their history.
        target.throwaway()?;
        for seen_at in ["1970-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z"] {
            let sent = with(play(), &json!({"seen_at": seen_at}));
            target.send_play(&sent)?.expect_counts(1, 0)?;
            let stored = target.read_back(&sent)?;
            stored.expect(time(&stored.json, "seen_at") == time(&sent, "seen_at"), seen_at)?;
        }
        Ok(())
    },
};

pub fn text_with_nul() -> Value {
    json!({"title": " Low\0Tide\0", "album": "\tSalt\0\n"})
}

pub fn longest_texts() -> [Value; 4] {
    // The four-byte letters vary, because an index would compress a repeat until it fits.
    let letter = |n: u32| char::from_u32(0x20000 + n * 7919 % 40_000);
    let longest: String = ARTIST.chars().chain((0..).filter_map(letter)).take(4096).collect();
    ["title", "artist", "album", "track_id"].map(|field| json!({field: longest}))
}

/// Returns each duration as it is sent and as it is stored.
pub fn durations() -> [(Value, Value); 5] {
    [
        (json!(1000.6), json!(1001)),
        (json!(i32::MAX), json!(i32::MAX)),
        (json!(1_u64 << 31), Value::Null),
        (json!(1e30), Value::Null),
        (json!(-1), Value::Null),
    ]
}

fn expect_stored_as(target: &Target, sent: &Value, stored: &Value) -> CaseResult {
    let play = with(play(), sent);
    target.send_play(&play)?.expect_counts(1, 0)?;
    target.read_back(&play)?.after(format_args!("a play with {sent}")).expect_fields(stored)
}
