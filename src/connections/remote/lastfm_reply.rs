//! What Last.fm's answers mean for a batch. No I/O.
//!
//! Its errors come with any status, 200 included, and a 200 without one is not yet a delivery.

use serde_json::Value;

use super::Answer;
use crate::client::verdict::{Verdict, describe};
use crate::client::{Cause, Reply, SendError, excerpt};

/// The daily limit, which a later attempt gets past.
const IGNORED_FOR_NOW: i64 = 5;

pub struct Failure {
    /// Last.fm's own, if it gave one.
    code: Option<i64>,
    error: SendError,
}

impl Failure {
    pub fn is_not_yet_approved(&self) -> bool {
        self.code == Some(14)
    }

    /// The credential was not what the server objected to.
    pub fn is_about_the_call(&self) -> bool {
        matches!(self.code, Some(3 | 6 | 7))
    }
}

impl From<Failure> for SendError {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

pub fn not_the_api() -> SendError {
    SendError::outage("it does not answer as Last.fm does; check the address")
}

/// The body is read whatever its type, since Libre.fm calls it plain text.
pub fn read(answer: anyhow::Result<Reply>) -> Result<Value, Failure> {
    let reply = answer.map_err(|error| Failure { code: None, error: SendError::outage(error) })?;
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let outage = Cause::Outage { retry_after: reply.retry_after };
    // Libre.fm nests its errors.
    let Some(code) = number(&body["error"]).or_else(|| number(&body["error"]["code"])) else {
        let error = match reply.status {
            200 if body.is_object() => return Ok(body),
            200 => not_the_api(),
            _ => SendError::new(outage, describe(&reply)),
        };
        return Err(Failure { code: None, error });
    };
    let (cause, advice) = match code {
        4 | 9 | 14 | 15 => (Cause::Credential, ""),
        10 | 13 | 26 | 33 => (
            Cause::Credential,
            "; check the API key and its secret, and that whoever made them has Last.fm Pro",
        ),
        _ => (outage, ""),
    };
    let message = body["message"].as_str().or(body["error"]["#text"].as_str());
    let reason = format!("error {code}: {}{advice}", excerpt(message.unwrap_or("no reason given")));
    Err(Failure { code: Some(code), error: SendError::new(cause, reason) })
}

/// Keeping is the default, also for an error that Last.fm's own advice is to drop the plays on.
pub fn judge(reply: Result<Value, Failure>, sent: usize) -> Answer {
    let scrobbles = match reply {
        Ok(mut reply) => reply["scrobbles"].take(),
        Err(Failure { code: Some(6 | 7), error }) => {
            return Answer::ForAll(Verdict::Refused(error.reason));
        }
        Err(failure) => return Answer::ForAll(Verdict::Keep(failure.error)),
    };
    let results = match &scrobbles["scrobble"] {
        Value::Array(results) => results.as_slice(),
        Value::Null => &[],
        lone => std::slice::from_ref(lone),
    };
    let count = |name| number(&scrobbles["@attr"][name]);
    let verdicts: Vec<_> = results.iter().filter_map(judge_one).collect();
    let ignored = verdicts.iter().filter(|it| !matches!(it, Verdict::Delivered { .. })).count();
    if verdicts.len() == sent && count("ignored").is_none_or(|said| said == ignored as i64) {
        Answer::ForEach(verdicts)
    } else if count("accepted") == Some(sent as i64) {
        Answer::ForAll(Verdict::Delivered { duplicates: 0 })
    } else if count("ignored") > Some(0) {
        Answer::ForAll(Verdict::Refused("it ignored this play, and did not say why".to_owned()))
    } else {
        Answer::ForAll(Verdict::Keep(SendError::no_receipt()))
    }
}

fn judge_one(result: &Value) -> Option<Verdict> {
    let ignored = &result["ignoredMessage"];
    let code = number(&ignored["code"])?;
    let usual_reason = match code {
        0 => return Some(Verdict::Delivered { duplicates: 0 }),
        1 => "it does not take this artist",
        2 => "it does not take this title",
        // Libre.fm has these two the other way round.
        3 | 4 => "its time is too old, or in the future",
        IGNORED_FOR_NOW => "the daily limit has been reached",
        _ => "no reason given",
    };
    let said = ignored["#text"].as_str().filter(|text| !text.is_empty());
    let reason = format!("ignored (code {code}): {}", excerpt(said.unwrap_or(usual_reason)));
    Some(match code {
        IGNORED_FOR_NOW => Verdict::Keep(SendError::outage(reason)),
        _ => Verdict::Refused(reason),
    })
}

/// Last.fm writes some numbers as strings.
fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}
