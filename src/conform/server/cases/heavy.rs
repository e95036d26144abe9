//! Cases that flood or stall the server, and so run only on request.

use serde_json::json;

use super::refusals::{MAX_BODY_BYTES, padded};
use crate::conform::case::{CaseError, CaseResult, require};
use crate::conform::samples::{id_of, plays};
use crate::conform::server::exchange::Reply;
use crate::conform::server::parallel::in_parallel;
use crate::conform::server::target::{CONNECTION_TEST, Case, Target};

const FULL_STORE: &str = "a broken app fills the disk, or a full store blocks its tray";

pub const MANY_REJECTED: Case = Case {
    id: "heavy/many-rejected",
    claim: "Past 1,000 rejected batches the oldest goes, and the status stays 400",
    harm: FULL_STORE,
    check: |target| overfill(target, 1000, 20),
};

pub const LARGE_REJECTED: Case = Case {
    id: "heavy/large-rejected",
    claim: "Past 64 MiB of rejected batches, likewise",
    harm: FULL_STORE,
    check: |target| overfill(target, 16, MAX_BODY_BYTES),
};

pub const RATE: Case = Case {
    id: "heavy/rate",
    claim: "A rate limit is per token, and its 429 carries Retry-After",
    harm: "one busy device silences the others",
    check: |target| {
        const SENDERS: usize = 4;
        const REQUESTS_EACH: usize = 500;
        require_heavy(target)?;
        let (_, other) = target.new_token()?;
        let flood = target.ingest_request(CONNECTION_TEST);
        let refusals = in_parallel(&[(); SENDERS], |()| {
            let mut replies = (0..REQUESTS_EACH).map(|_| target.session.send_once(&flood));
            replies.find(|reply| !matches!(reply, Ok(reply) if reply.status == 200)).transpose()
        })?;
        let Some(refusal) = refusals.into_iter().flatten().next() else {
            return Err(CaseError::Skipped("2,000 requests met no rate limit"));
        };
        refusal.after("a flood of empty batches").expect_error(429)?;
        let reply = target.session.send_once(&other.ingest_request(CONNECTION_TEST))?;
        reply.after("another token got 429").expect_status(200)
    },
};

pub const STALLED_UPLOAD: Case = Case {
    id: "heavy/stalled-upload",
    claim: "An upload that stalls gets 5xx or nothing, never 408 or 400",
    harm: "a tunnel or a lift costs a batch",
    check: |target| match stall_upload(target)? {
        Some(reply) if reply.status == 503 => reply.expect_error(503),
        _ => Ok(()),
    },
};

/// Fails unless the batch would stay in the tray. Returns the reply, if there was one.
pub fn stall_upload(target: &Target) -> CaseResult<Option<Reply>> {
    require_heavy(target)?;
    let request = target.ingest_request(json!({"plays": plays(100)}));
    let length = request.body.len();
    let Some(reply) = target.session.send_half(&request.header("content-length", length)) else {
        // No reply is correct, provided that the server is still up.
        return target.expect_up().map(|()| None);
    };
    let reply = reply.after("stall halfway through the body");
    reply.expect(matches!(reply.status, 401 | 429 | 500..), "a status that keeps the batch")?;
    Ok(Some(reply))
}

fn require_heavy(target: &Target) -> CaseResult {
    let allows_heavy = target.session.settings.allows_heavy;
    if allows_heavy { Ok(()) } else { Err(CaseError::Skipped("needs --heavy")) }
}

/// Sends one more bad body than there is `capacity` for.
fn overfill(target: &Target, capacity: usize, bytes_each: usize) -> CaseResult {
    /// Several tokens share the work, so that the usual rate limit is not met.
    const BODIES_PER_TOKEN: usize = 250;
    require_heavy(target)?;
    target.throwaway()?;
    let reject = |sender: &Target, n: usize| {
        sender.ingest(padded(&json!({"bad": n}).to_string(), bytes_each))?.expect_error(400)
    };
    reject(target, 0)?;
    let oldest: Vec<_> = target.rejected_batches()?.iter().map(id_of).collect();

    let numbers: Vec<_> = (1..capacity).collect();
    in_parallel(&numbers.chunks(BODIES_PER_TOKEN).collect::<Vec<_>>(), |share| {
        let (_, sender) = target.new_token()?;
        share.iter().try_for_each(|n| reject(&sender, *n))
    })?;
    reject(target, capacity)?;

    let kept = target.rejected_batches()?;
    let has_oldest = kept.iter().any(|batch| oldest.contains(&id_of(batch)));
    require(
        kept.len() == capacity && !has_oldest,
        format_args!("{} bad bodies of {bytes_each} bytes; then list the rejected", capacity + 1),
        format_args!("{capacity}, without the oldest"),
        format_args!("{}, {} the oldest", kept.len(), if has_oldest { "with" } else { "without" }),
    )
}
