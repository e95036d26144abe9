//! Reading back with the ingest token, and the health routes.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::conform::case::{CaseResult, require, require_equal};
use crate::conform::samples::{
    fingerprint, id_of, past_time, play, play_at, plays, stats, text, time,
};
use crate::conform::server::exchange::Request;
use crate::conform::server::target::Case;

pub const CASES: &[Case] = &[ME, CLOSED, PAGES, FULL_PAGE, STAT_PAGES];

const BAD_COPY: &str = "a copy of the history misses or repeats rows";

const ME: Case = Case {
    id: "read/me",
    claim: "/v1/me names the token's account",
    harm: "a client cannot sign in, or files its plays under the wrong account",
    check: |target| {
        let me = target.get("/v1/me")?.given(200)?;
        match target.throwaway() {
            Ok(account) => me.expect_fields(&json!({"account": account})),
            Err(_) => me.expect(!text(&me.json, "account").is_empty(), "an \"account\""),
        }
    },
};

const CLOSED: Case = Case {
    id: "read/closed",
    claim: "Reading needs the token, and an unknown play gets 404",
    harm: "anybody can read a private history",
    check: |target| {
        let (stored, unknown) = (play(), play());
        target.send_play(&stored)?.expect_status(200)?;
        let one = format!("/v1/plays/{}", id_of(&stored));
        for path in ["/v1/me", "/v1/plays", "/v1/song_stats", &one] {
            target.send(Request::get(path))?.expect_error(401)?;
        }
        target.read_back(&unknown)?.expect_error(404)
    },
};

const PAGES: Case = Case {
    id: "read/pages",
    claim: "Plays are listed uncollapsed and newest first, a page at a time",
    harm: BAD_COPY,
    check: |target| {
        target.throwaway()?;
        // The equal stamps lie across the edge of a page.
        let sent = [3, 1, 1, 0, 1, 2, 1].map(|second| play_at("Track", past_time(second)));
        target.send_plays(&sent)?.expect_status(200)?;
        let pages = target.pages("plays", 2)?;
        expect_pages(&sent, "id", &pages, 2)?;
        let times: Vec<_> = pages.concat().iter().map(|row| time(row, "seen_at")).collect();
        require(times.iter().rev().is_sorted(), "GET /v1/plays", "newest first", json!(times))
    },
};

const FULL_PAGE: Case = Case {
    id: "read/full-page",
    claim: "A page may hold 1,000 plays",
    harm: BAD_COPY,
    check: |target| {
        target.throwaway()?;
        let sent = plays(1001);
        sent.chunks(100).try_for_each(|batch| target.send_plays(batch)?.expect_status(200))?;
        expect_pages(&sent, "id", &target.pages("plays", 1000)?, 1000)
    },
};

const STAT_PAGES: Case = Case {
    id: "read/stat-pages",
    claim: "Song stats are paged alike",
    harm: BAD_COPY,
    check: |target| {
        target.throwaway()?;
        let sent = stats(5);
        target.send_stats(&sent)?.expect_status(200)?;
        expect_pages(&sent, "track_id", &target.pages("song_stats", 2)?, 2)
    },
};

pub const HEALTH: Case = Case {
    id: "health/routes",
    claim: "/healthz and /readyz answer with no credential",
    harm: "a load balancer takes a good server out of service",
    check: |target| {
        target.send(Request::get("/healthz"))?.expect_status(200)?;
        target.send(Request::get("/readyz"))?.expect_status(200)
    },
};

fn expect_pages(sent: &[Value], key: &str, pages: &[Vec<Value>], limit: usize) -> CaseResult {
    let key_of = |row: &Value| text(row, key).to_lowercase();
    let keys = |rows: &[Value]| {
        let mut keys: Vec<_> = rows.iter().map(key_of).collect();
        keys.sort();
        keys
    };
    let sizes: Vec<_> = pages.iter().map(Vec::len).collect();
    require(
        keys(&pages.concat()) == keys(sent) && sizes.iter().all(|size| *size <= limit),
        format_args!("{} rows; then read them with limit={limit}", sent.len()),
        format_args!("each of them once, at most {limit} a page"),
        format_args!("pages of {sizes:?} that hold {:?}", keys(&pages.concat())),
    )?;
    let sent: HashMap<_, _> = sent.iter().map(|row| (key_of(row), fingerprint(row))).collect();
    pages.iter().flatten().try_for_each(|row| {
        require_equal("rows that got 200; then list them", &sent[&key_of(row)], &fingerprint(row))
    })
}
