//! What fails a lone function: breaking the table, the limit, whole-batch rejection or dedupe.

use serde_json::{Value, json};

use crate::conform::case::{CaseError, require_equal};
use crate::conform::samples::{id_of, play, plays, stat, stats, with, without};
use crate::conform::server::cases::edge_values::{durations, longest_texts, text_with_nul};
use crate::conform::server::cases::heavy;
use crate::conform::server::cases::refusals::{INVALID_ACCEPTED, REQUIRED_IN_A_PLAY};
use crate::conform::server::exchange::Request;
use crate::conform::server::parallel::in_parallel;
use crate::conform::server::target::Case;

pub const CASES: &[Case] = &[
    RECEIPT,
    BAD_TOKEN,
    CONTENT_TYPE,
    OPTIONAL,
    EDGE_VALUES,
    HUNDRED,
    HUNDRED_AND_ONE,
    ATOMIC,
    REQUIRED,
    DEDUPE,
    COUNTS,
    OVERLAP,
    STALLED_UPLOAD,
];

const DISCARDED: &str = "good plays are discarded";

pub const RECEIPT: Case = Case {
    id: "ingest/stored",
    claim: "A play as a phone sends it gets 200, and a receipt that counts it",
    harm: "no play is ever delivered",
    check: |target| {
        let play = play();
        let described = json!({
            "id": id_of(&play).to_uppercase(), "title": "Låg Tíde 🌊", "album": "Salt",
            "track_id": "1440000001", "duration_ms": 201_000, "url": "https://example.com/1",
            "artwork_url": "musicKit://artwork/{w}x{h}", "isrc": "XX0002600001",
        });
        target.send_play(&with(play, &described))?.expect_counts(1, 0)
    },
};

const BAD_TOKEN: Case = Case {
    id: "auth/bad-token",
    claim: "A wrong or missing token gets 401",
    harm: "a mistyped or rotated token costs the whole backlog",
    check: |target| {
        let batch = json!({"plays": [play()]});
        target.with_token("wrong").ingest(&batch)?.expect_status(401)?;
        target.wrong_token().ingest(&batch)?.expect_status(401)?;
        target.send(Request::post(target.ingest_path(), &batch))?.expect_status(401)
    },
};

const CONTENT_TYPE: Case = Case {
    id: "ingest/content-type",
    claim: "Any Content-Type will do, or none",
    harm: DISCARDED,
    check: |target| {
        let request = || target.ingest_request(json!({"plays": [play()]}));
        for kind in ["text/plain", "application/x-www-form-urlencoded"] {
            target.send(request().header("content-type", kind))?.expect_counts(1, 0)?;
        }
        let untyped = Request { headers: Vec::new(), ..request() }.token(&target.token);
        target.send(untyped)?.after("no Content-Type").expect_counts(1, 0)
    },
};

const OPTIONAL: Case = Case {
    id: "ingest/optional",
    claim: "Null, empty and unknown fields, and song stats, do not hold plays back",
    harm: "plays with no album, or from a newer app, are discarded",
    check: |target| {
        for nothing in [json!(null), json!("")] {
            let optional = ["album", "track_id", "artwork_url", "url", "isrc"];
            let blanks: Value = optional.map(|name| (name, nothing.clone())).into_iter().collect();
            let play = with(with(play(), &blanks), &json!({"duration_ms": null, "mood": [1]}));
            let body = json!({"plays": [play], "song_stats": [stat()], "app": {"version": 2}});
            target.ingest(body)?.expect_counts(1, 0)?;
        }
        Ok(())
    },
};

const EDGE_VALUES: Case = Case {
    id: "odd/discarded",
    claim: "A NUL, a long text or an odd duration does not get a batch discarded",
    harm: DISCARDED,
    check: |target| {
        let durations = durations().map(|(sent, _)| json!({"duration_ms": sent}));
        for fields in [text_with_nul()].iter().chain(&longest_texts()).chain(&durations) {
            match target.send_play(&with(play(), fields)) {
                Ok(reply) => reply.expect(!reply.discards(), 200)?,
                // A phone keeps a batch that gets no reply, so the other `odd/` cases only warn.
                Err(CaseError::Failed { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    },
};

const HUNDRED: Case = Case {
    id: "limit/100",
    claim: "Exactly 100 plays pass, also beside 100 song stats",
    harm: "every full batch of a backlog is discarded",
    check: |target| {
        target.ingest(json!({"plays": plays(100), "song_stats": stats(100)}))?.expect_counts(100, 0)
    },
};

const HUNDRED_AND_ONE: Case = Case {
    id: "limit/101",
    claim: "101 plays are refused",
    harm: "a client that works here loses plays on another server",
    check: |target| target.send_plays(&plays(101))?.expect_discard(),
};

const ATOMIC: Case = Case {
    id: "bad/atomic",
    claim: "One bad play refuses its batch, and none of the batch is stored",
    harm: "a refused batch is partly stored, and nobody knows which part",
    check: |target| {
        let good = plays(2);
        let batch = [good[0].clone(), without(&play(), "artist"), good[1].clone()];
        target.send_plays(&batch)?.expect_discard()?;
        target.send_plays(&good)?.after("these were refused with a bad play").expect_counts(2, 0)
    },
};

const REQUIRED: Case = Case {
    id: "bad/values",
    claim: "A play without a required field, or whose id is no UUID, is refused",
    harm: INVALID_ACCEPTED,
    check: |target| {
        for field in REQUIRED_IN_A_PLAY {
            target.send_play(&without(&play(), field))?.expect_discard()?;
        }
        target.send_play(&with(play(), &json!({"id": "not a UUID"})))?.expect_discard()
    },
};

const DEDUPE: Case = Case {
    id: "ingest/dedupe",
    claim: "A resent id, in either case or in the same batch, is a duplicate",
    harm: "a lost reply doubles plays",
    check: |target| {
        let (resent, doubled) = (play(), play());
        target.send_play(&resent)?.expect_counts(1, 0)?;
        for id in [id_of(&resent), id_of(&resent).to_uppercase()] {
            let again = with(resent.clone(), &json!({"id": id}));
            target.send_play(&again)?.after("this play got 200").expect_counts(0, 1)?;
        }
        target.send_plays(&[doubled.clone(), doubled])?.expect_counts(1, 1)
    },
};

const COUNTS: Case = Case {
    id: "ingest/counts",
    claim: "The receipt counts the new plays and the duplicates of one batch",
    harm: "a client that checks the receipt resends for ever",
    check: |target| {
        let batch = plays(6);
        target.send_plays(&batch[..2])?.expect_counts(2, 0)?;
        target.send_plays(&batch)?.after("2 of these got 200").expect_counts(4, 2)
    },
};

const OVERLAP: Case = Case {
    id: "ingest/overlap",
    claim: "Overlapping batches store each play once",
    harm: "two syncs double plays, or discard them",
    check: |target| {
        let forwards = plays(100);
        let backwards: Vec<_> = forwards.iter().rev().cloned().collect();
        let scenario = "one batch four times at once, in opposite orders, and then once more";
        let send = |batch: &&Vec<Value>| {
            // A 5xx loses nothing here, because the last request stands for the phone's retry.
            let reply = target.send_plays(batch)?.after(scenario);
            reply.expect(!reply.discards(), 200)?;
            Ok(u128::from(reply.json["inserted"].as_u64().unwrap_or_default()))
        };
        let mut inserted = in_parallel(&[&forwards, &backwards, &forwards, &backwards], send)?;
        inserted.push(send(&&forwards)?);
        require_equal(format_args!("{scenario}; add up \"inserted\""), 100, inserted.iter().sum())
    },
};

const STALLED_UPLOAD: Case =
    Case { check: |target| heavy::stall_upload(target).map(drop), ..heavy::STALLED_UPLOAD };
