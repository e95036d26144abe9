//! The rest of the ingest API. A lone function that departs from it gets a warning.

use serde_json::{Value, json};

use crate::conform::case::CaseResult;
use crate::conform::samples::{play, plays, stats, with, without};
use crate::conform::server::cases::edge_values::{durations, longest_texts, text_with_nul};
use crate::conform::server::cases::refusals::{
    self, INVALID_ACCEPTED, expect_named, invalid_plays, invalid_stats,
};
use crate::conform::server::exchange::Request;
use crate::conform::server::target::{Case, Target};

pub const CASES: &[Case] = &[
    CONNECTION,
    HEADERS,
    TOKEN_FIRST,
    SUMMARY,
    CHALLENGE,
    ERROR,
    NAMED,
    refusals::NO_LIST,
    refusals::MISSPELT_KEY,
    RANGES,
    refusals::BODY_SIZE,
    STATS,
    BAD_STATS,
    NUL,
    LONG_TEXT,
    NUMBERS,
];

const UNEXPLAINED: &str = "an app cannot say what happened";
const BLOCKS_TRAY: &str = "one such play is resent for ever, and blocks all that are behind it";

const CONNECTION: Case = Case {
    id: "ingest/empty",
    claim: "An empty list is a connection test, and gets a receipt",
    harm: "an app says that a good URL and token do not work",
    check: |target| target.send_plays(&[])?.expect_counts(0, 0),
};

const HEADERS: Case = Case {
    id: "auth/headers",
    claim: "X-Ingest-Token counts or, if it is absent, Bearer",
    harm: "an app that sends the other header never delivers",
    check: |target| {
        let request = || Request::post(target.ingest_path(), json!({"plays": [play()]}));
        target.send(request().token(&target.token).bearer("an-anon-key"))?.expect_status(200)?;
        target.send(request().bearer(&target.token))?.expect_status(200)?;
        target.send(request().token("wrong").bearer(&target.token))?.expect_status(401)
    },
};

const TOKEN_FIRST: Case = Case {
    id: "auth/token-first",
    claim: "The token is checked before the body",
    harm: "anybody can make the server parse a large body",
    check: |target| target.with_token("wrong").ingest("not JSON")?.expect_status(401),
};

const SUMMARY: Case = Case {
    id: "reply/summary",
    claim: "A receipt has a summary",
    harm: UNEXPLAINED,
    check: |target| target.send_play(&play())?.expect_fields(&json!({"summary": "1 new, 0 dup"})),
};

const CHALLENGE: Case = Case {
    id: "reply/challenge",
    claim: "A 401 carries WWW-Authenticate",
    harm: "some HTTP libraries report a protocol error in place of the 401",
    check: |target| {
        let reply = target.with_token("wrong").send_play(&play())?;
        reply.expect_header("www-authenticate", |it| !it.is_empty(), "a WWW-Authenticate header")
    },
};

const ERROR: Case = Case {
    id: "reply/error",
    claim: "A refused batch gets 400, with an \"error\"",
    harm: UNEXPLAINED,
    check: |target| {
        target.send_play(&without(&play(), "artist"))?.expect_error(400)?;
        target.send_plays(&plays(101))?.expect_error(400)
    },
};

const NAMED: Case = Case {
    id: "bad/named",
    claim: "The error names the first bad item",
    harm: UNEXPLAINED,
    check: |target| {
        let bad = || without(&play(), "artist");
        expect_named(target, &json!({"plays": [play(), bad(), bad()]}), "plays[1]")
    },
};

const RANGES: Case = Case {
    id: "bad/ranges",
    claim: "A play with a blank, mistyped or out-of-range value is refused",
    harm: INVALID_ACCEPTED,
    check: |target| {
        invalid_plays().iter().try_for_each(|bad| target.send_play(bad)?.expect_discard())
    },
};

const STATS: Case = Case {
    id: "ingest/stats",
    claim: "Song stats are accepted without plays, and counted in the receipt",
    harm: "play counts may not be stored",
    check: |target| target.send_stats(&stats(2))?.expect_fields(&json!({"song_stats": 2})),
};

const BAD_STATS: Case = Case {
    id: "bad/stats",
    claim: "A bad song stat is refused, and so are 101 good ones",
    harm: INVALID_ACCEPTED,
    check: |target| {
        target.send_stats(&stats(101))?.expect_discard()?;
        invalid_stats().into_iter().try_for_each(|bad| target.send_stats(&[bad])?.expect_discard())
    },
};

const NUL: Case = Case {
    id: "odd/nul",
    claim: "A text with a NUL gets 200",
    harm: BLOCKS_TRAY,
    check: |target| expect_accepted(target, &[text_with_nul()]),
};

const LONG_TEXT: Case = Case {
    id: "odd/long-text",
    claim: "A text of 4,096 characters gets 200",
    harm: BLOCKS_TRAY,
    check: |target| expect_accepted(target, &longest_texts()),
};

const NUMBERS: Case = Case {
    id: "odd/numbers",
    claim: "A fractional or out-of-range duration gets 200",
    harm: BLOCKS_TRAY,
    check: |target| {
        expect_accepted(target, &durations().map(|(sent, _)| json!({"duration_ms": sent})))
    },
};

fn expect_accepted(target: &Target, changes: &[Value]) -> CaseResult {
    let send = |fields| target.send_play(&with(play(), fields))?.expect_counts(1, 0);
    changes.iter().try_for_each(send)
}
