//! What a server's answer means for a batch. No I/O.

use std::time::Duration;

use serde::Deserialize;

use super::http::{Reply, excerpt, may_have_landed};
use crate::model::Batch;

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// The batch leaves the spool, and the flush goes on.
    Delivered { duplicates: usize },
    /// The batch is set aside, and the flush goes on.
    Refused(String),
    /// The batch stays, and the flush stops.
    Keep(SendError),
}

/// The reason why a flush ended with entries waiting.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{reason}")]
pub struct SendError {
    pub cause: Cause,
    pub reason: String,
    /// The server's own words on a refused token, which `reason` leaves out.
    pub explanation: Option<String>,
    /// The destination may hold the batch, though it gave no receipt.
    pub may_have_landed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    /// A later attempt may succeed.
    Outage { retry_after: Option<Duration> },
    /// No attempt can succeed until somebody signs in.
    Credential,
}

impl SendError {
    /// A refused token has this reason, which scripts match on.
    pub const TOKEN_REFUSED: &str = "HTTP 401";

    pub fn new(cause: Cause, reason: impl ToString) -> Self {
        Self { cause, reason: reason.to_string(), explanation: None, may_have_landed: false }
    }

    pub fn no_receipt() -> Self {
        Self::outage("HTTP 200, but not a receipt for this batch")
    }

    pub fn outage(reason: impl ToString) -> Self {
        Self::new(Cause::Outage { retry_after: None }, reason)
    }

    pub fn credential(reason: impl ToString) -> Self {
        Self::new(Cause::Credential, reason)
    }
}

/// The client reads only a receipt's counts, since another server need send nothing else.
#[derive(Deserialize)]
struct Counts {
    inserted: usize,
    duplicates: usize,
    #[serde(default)]
    song_stats: usize,
}

pub fn judge(batch: &Batch, answer: anyhow::Result<Reply>) -> Verdict {
    by_the_table(answer, |body| {
        let Counts { inserted, duplicates, song_stats } = serde_json::from_slice(body).ok()?;
        let adds_up = inserted.checked_add(duplicates) == Some(batch.plays.len())
            && song_stats == batch.song_stats.len();
        adds_up.then_some(duplicates)
    })
}

/// Keeping is the default: only a receipt or a refusal takes a batch out of the queue.
/// `read_receipt` gives the number of duplicates, if the body of a 200 is a receipt for the batch.
pub fn by_the_table(
    answer: anyhow::Result<Reply>,
    read_receipt: impl FnOnce(&[u8]) -> Option<usize>,
) -> Verdict {
    let may_have_landed = may_have_landed(&answer);
    let keep = |error| Verdict::Keep(SendError { may_have_landed, ..error });
    let reply = match answer {
        Ok(reply) => reply,
        Err(silence) => return keep(SendError::outage(silence)),
    };
    match reply.status {
        200 => match read_receipt(&reply.body) {
            Some(duplicates) => Verdict::Delivered { duplicates },
            None => keep(SendError::no_receipt()),
        },
        401 => keep(SendError {
            explanation: explanation(&reply),
            ..SendError::credential(SendError::TOKEN_REFUSED)
        }),
        status @ 400..=499 if status != 429 => Verdict::Refused(describe(&reply)),
        _ => {
            keep(SendError::new(Cause::Outage { retry_after: reply.retry_after }, describe(&reply)))
        }
    }
}

/// Returns the `error` field of a reply's body.
pub fn explanation(reply: &Reply) -> Option<String> {
    serde_json::from_slice::<serde_json::Value>(&reply.body).ok()?["error"].as_str().map(excerpt)
}

/// Gives the status, with the server's own words if it has any.
pub fn describe(reply: &Reply) -> String {
    match (reply.status, explanation(reply)) {
        (status, Some(error)) => format!("HTTP {status}: {error}"),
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
