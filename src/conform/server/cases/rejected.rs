//! The server keeps a batch that gets 400, because the phone discards it.

use reqwest::Method;
use serde_json::{Value, json};

use crate::conform::case::{CaseError, CaseResult, require};
use crate::conform::samples::{id_of, play, plays, text, time, with};
use crate::conform::server::exchange::Reply;
use crate::conform::server::target::{Case, Target};

pub const CASES: &[Case] = &[KEPT, REPLAY, REPLAY_LONG];

const HARM: &str = "one bad play takes 99 good ones with it";

const KEPT: Case = Case {
    id: "admin/rejected",
    claim: "A body that gets 400 is kept once, even if it is not JSON",
    harm: HARM,
    check: |target| {
        target.throwaway()?;
        for body in ["{\"plays\":[\0", "{\"plays\":[\0", "{}"] {
            target.ingest(body)?.expect_error(400)?;
        }
        let kept = target.rejected_batches()?;
        let is_described = |batch: &Value| {
            !text(batch, "error").is_empty() && time(batch, "received_at").is_some()
        };
        require(
            kept.len() == 2 && kept.iter().all(is_described),
            "two bad bodies, one of them twice; then list the rejected",
            "2, each with its \"error\" and \"received_at\"",
            json!(kept),
        )
    },
};

const REPLAY: Case = Case {
    id: "admin/replay",
    claim: "A replay stores a rejected batch's good items",
    harm: HARM,
    check: |target| {
        let batch = [play(), with(play(), &json!({"artist": ""}))];
        reject_and_replay(target, &batch)?.expect_fields(&json!({"inserted": 1, "skipped": 1}))?;
        target.read_back(&batch[0])?.after("a replay").expect_fields(&json!({"title": "Track"}))
    },
};

const REPLAY_LONG: Case = Case {
    id: "admin/replay-long",
    claim: "A list of over 100 can be replayed too",
    harm: "a client that sends its whole backlog at once loses it",
    check: |target| {
        let receipt = reject_and_replay(target, &plays(101))?;
        receipt.expect_fields(&json!({"inserted": 101, "skipped": 0}))
    },
};

fn reject_and_replay(target: &Target, plays: &[Value]) -> CaseResult<Reply> {
    target.throwaway()?;
    target.send_plays(plays)?.expect_status(400)?;
    let kept = target.rejected_batches()?;
    let [batch] = &kept[..] else {
        return Err(CaseError::failed(
            "a bad batch; then list the rejected",
            "that one",
            json!(kept),
        ));
    };
    target.manage(Method::POST, format_args!("/rejected/{}/replay", id_of(batch)), Value::Null)
}
