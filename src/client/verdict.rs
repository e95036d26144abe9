//! What a server's answer means for a batch. No I/O.

use std::time::Duration;

use serde::Deserialize;

use super::http::{Reply, excerpt};
use crate::wire::Batch;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// The batch leaves the spool, and the pass goes on.
    Delivered { duplicates: usize },
    /// The batch is set aside, and the pass goes on.
    Refused(String),
    /// The batch stays, and the pass stops.
    Keep(SendError),
}

/// Why a pass ended with entries waiting.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{reason}")]
pub struct SendError {
    pub cause: Cause,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    /// Time may mend it.
    Outage { retry_after: Option<Duration> },
    /// Only signing in mends it.
    Credential,
}

impl SendError {
    pub fn outage(reason: impl ToString) -> Self {
        Self { cause: Cause::Outage { retry_after: None }, reason: reason.to_string() }
    }

    pub fn credential(reason: impl ToString) -> Self {
        Self { cause: Cause::Credential, reason: reason.to_string() }
    }
}

/// The counts of a receipt, which is all that another server's need have.
#[derive(Deserialize)]
struct Counts {
    inserted: usize,
    duplicates: usize,
    #[serde(default)]
    song_stats: usize,
}

/// Keeping is the default: only a receipt or a refusal takes a batch out of the queue.
pub fn judge(batch: &Batch, answer: anyhow::Result<Reply>) -> Verdict {
    let reply = match answer {
        Ok(reply) => reply,
        Err(silence) => return Verdict::Keep(SendError::outage(silence)),
    };
    match reply.status {
        200 => match serde_json::from_slice::<Counts>(&reply.body) {
            Ok(Counts { inserted, duplicates, song_stats })
                if inserted.checked_add(duplicates) == Some(batch.plays.len())
                    && song_stats == batch.song_stats.len() =>
            {
                Verdict::Delivered { duplicates }
            }
            _ => Verdict::Keep(SendError::outage("HTTP 200, but not a receipt for this batch")),
        },
        401 => Verdict::Keep(SendError::credential("HTTP 401")),
        status @ 400..=499 if status != 429 => Verdict::Refused(describe(&reply)),
        _ => Verdict::Keep(SendError {
            cause: Cause::Outage { retry_after: reply.retry_after },
            reason: describe(&reply),
        }),
    }
}

/// The status, with the server's own words if it has any.
pub fn describe(reply: &Reply) -> String {
    let body: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    match (reply.status, body["error"].as_str()) {
        (status, Some(error)) => format!("HTTP {status}: {}", excerpt(error)),
        (status @ 300..=399, None) => format!("HTTP {status}: redirects are not followed"),
        (status, None) => format!("HTTP {status}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_200_and_a_4xx_other_than_401_and_429_let_a_batch_go() {
        for status in 100..=599 {
            let body = br#"{"inserted":0,"duplicates":0}"#.to_vec();
            let verdict = judge(&Batch::default(), Ok(Reply { status, retry_after: None, body }));
            let reason = format!("HTTP {status}");
            match status {
                200 => assert_eq!(verdict, Verdict::Delivered { duplicates: 0 }),
                401 => assert_eq!(verdict, Verdict::Keep(SendError::credential(reason))),
                400 | 402..=428 | 430..=499 => assert_eq!(verdict, Verdict::Refused(reason)),
                _ => assert!(
                    matches!(verdict, Verdict::Keep(SendError { cause: Cause::Outage { .. }, .. })),
                    "{status}"
                ),
            }
        }
    }
}
