//! What a PDS's answers mean for a record. No I/O.

use super::xrpc::{Answer, Failure};
use crate::client::atproto::RepoRecord;
use crate::client::verdict::{Cause, SendError, Verdict};

/// A write that fails may have been stored, now or earlier, so only the read-back can say.
pub fn judge(
    record: &RepoRecord,
    uri: &str,
    write: Answer,
    read_back: impl FnOnce() -> Answer,
) -> Verdict {
    let failure = match write {
        Ok(receipt) if receipt["uri"] == uri => return Verdict::Delivered { duplicates: 0 },
        Ok(_) => {
            let mut failure = Failure::unclear("HTTP 200, but not a receipt for this record");
            failure.may_have_landed = true;
            failure
        }
        Err(failure) => failure,
    };
    match read_back() {
        Ok(stored) if stored["uri"] == uri && stored["value"].is_object() => {
            if record.is_same_as(&stored["value"]) {
                // If the PDS named no error, this write most likely stored the record.
                Verdict::Delivered { duplicates: usize::from(!failure.name.is_empty()) }
            } else {
                Verdict::Refused(format!("another record at {uri}"))
            }
        }
        Err(read) if read.name == "RecordNotFound" && is_final(&failure) => {
            Verdict::Refused(failure.to_string())
        }
        read => {
            let mut error: SendError = failure.to_send_error();
            if let (Cause::Outage { retry_after }, Err(read)) = (&mut error.cause, read) {
                *retry_after = read.retry_after.max(*retry_after);
            }
            Verdict::Keep(error)
        }
    }
}

fn is_final(failure: &Failure) -> bool {
    matches!(
        (failure.status, failure.name.as_str()),
        (Some(400), "InvalidRequest") | (Some(413), _)
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::xrpc::answer;
    use super::*;
    use crate::client::atproto::{Content, Tid};
    use crate::client::http::Reply;

    const URI: &str = "at://did:web:me.test/test.example.note/2222222222222";

    fn reply(status: u16, body: &Value) -> Answer {
        answer(&Reply { status, retry_after: None, body: body.to_string().into() })
    }

    #[test]
    fn only_the_read_back_lets_a_failed_write_leave_the_queue() {
        let content = Content::new("test.example.note".to_owned().try_into().unwrap(), json!({}));
        let record = RepoRecord { key: Tid::new(0, 0), content: content.unwrap() };
        for status in 100..=599 {
            for name in ["InvalidRequest", "ExpiredToken", "InternalServerError", ""] {
                let after = |read_status, read: Value| {
                    let write = reply(status, &json!({"error": name}));
                    judge(&record, URI, write, || reply(read_status, &read))
                };
                let ours = after(200, json!({"uri": URI, "value": record.value()}));
                assert!(matches!(ours, Verdict::Delivered { .. }), "{status} {name}");
                let other = after(200, json!({"uri": URI, "value": {}}));
                assert!(matches!(other, Verdict::Refused(_)), "{status} {name}");

                let is_for_good = status == 413 || (status, name) == (400, "InvalidRequest");
                match after(400, json!({"error": "RecordNotFound"})) {
                    Verdict::Refused(_) if is_for_good => {}
                    Verdict::Keep(_) if !is_for_good => {}
                    verdict => panic!("{status} {name}: {verdict:?}"),
                }
                for unclear in [
                    after(400, json!({"error": "InvalidRequest"})),
                    after(404, json!("Not found")),
                    after(200, json!({"uri": URI})),
                    after(200, json!({"uri": "at://elsewhere", "value": record.value()})),
                ] {
                    assert!(matches!(unclear, Verdict::Keep(_)), "{status} {name}");
                }
            }
        }
    }
}
