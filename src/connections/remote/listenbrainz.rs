//! Signing in at ListenBrainz or a server with its API, and sending listens there.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE};
use serde_json::{Value, json};

use super::{Answer, Destination, SignedIn, batch_size_at};
use crate::client::verdict::{Verdict, by_the_table, describe};
use crate::client::{Http, Reply, Secret, SendError, ServerUrl};
use crate::connections::Credential;
use crate::model::{Play, RemoteId, Track};
use crate::services::listenbrainz::{track_metadata, with_relayed_id};

const BATCH_SIZE: usize = 100;

/// ListenBrainz refuses a listen with a length outside this.
const DURATIONS_MS: std::ops::RangeInclusive<i32> = 1..=2_073_600_000;

/// Any other 4xx is about the address or a proxy on the way, and would set every play aside.
const REFUSALS: [u16; 4] = [400, 409, 413, 422];

pub struct Listenbrainz {
    pub(super) url: ServerUrl,
    token: Secret,
    origin: RemoteId,
    http: Http,
}

impl Listenbrainz {
    pub fn new(url: ServerUrl, credential: &Credential, origin: RemoteId) -> Result<Self, String> {
        Ok(Self { url, token: credential.token("token")?, origin, http: Http::for_service() })
    }

    pub fn sign_in(&self) -> Result<SignedIn, SendError> {
        let reply = self.get("/1/validate-token", &[])?;
        match reply["valid"].as_bool() {
            Some(true) => {}
            Some(false) => return Err(SendError::credential("it does not know that token")),
            None => return Err(not_the_api()),
        }
        let signed_in = SignedIn::as_user(&self.url, reply["user_name"].as_str());
        let spinslip = reply["spinslip_id"].as_str().and_then(RemoteId::parse);
        Ok(SignedIn { remote: spinslip.unwrap_or(signed_in.remote), ..signed_in })
    }

    pub(super) fn get(&self, path: &str, query: &[(&str, i64)]) -> Result<Value, SendError> {
        let mut body = None;
        let verdict = by_the_table(self.call(Method::GET, path, |it| it.query(query)), |json| {
            body = serde_json::from_slice(json).ok();
            Some(0)
        });
        match verdict {
            Verdict::Delivered { .. } => body.ok_or_else(not_the_api),
            Verdict::Refused(why) => Err(SendError { explanation: Some(why), ..not_the_api() }),
            Verdict::Keep(error) => Err(error),
        }
    }

    fn submit(&self, listen_type: &str, payloads: &[String]) -> Result<Reply> {
        let body =
            format!(r#"{{"listen_type":"{listen_type}","payload":[{}]}}"#, payloads.join(","));
        self.call(Method::POST, "/1/submit-listens", |request| {
            request.header(CONTENT_TYPE, "application/json").body(body)
        })
    }

    fn call(
        &self,
        method: Method,
        path: &str,
        complete: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Reply> {
        let token = self.token.authorization("Token")?;
        self.http.send(method, self.url.join(path)?, |request| {
            let request = complete(request).header(AUTHORIZATION, token);
            request.header(RemoteId::HEADER, self.origin.to_string())
        })
    }
}

fn not_the_api() -> SendError {
    SendError::outage(
        "it does not answer as ListenBrainz does (for Maloja and Koito, the address ends in /apis/listenbrainz)",
    )
}

impl Destination for Listenbrainz {
    fn batch_size(&self) -> usize {
        batch_size_at(&self.url, BATCH_SIZE)
    }

    fn encode(&self, Play { id, track, seen_at }: &Play) -> Result<String, String> {
        let metadata = with_relayed_id(metadata(track), *id);
        Ok(json!({"listened_at": seen_at.timestamp(), "track_metadata": metadata}).to_string())
    }

    fn send(&self, payloads: &[String]) -> (Answer, Duration) {
        let reply = self.submit(if payloads.len() == 1 { "single" } else { "import" }, payloads);
        let pause = reply.as_ref().ok().filter(|it| it.status == 200).and_then(|it| it.retry_after);
        (Answer::ForAll(judge(reply)), pause.unwrap_or_default())
    }

    fn announce(&self, track: &Track, _: DateTime<Utc>) {
        let _ =
            self.submit("playing_now", &[json!({"track_metadata": metadata(track)}).to_string()]);
    }
}

fn judge(answer: Result<Reply>) -> Verdict {
    let address_error =
        answer.as_ref().ok().filter(|it| !REFUSALS.contains(&it.status)).map(describe);
    // Maloja answers 200 to a method that it does not have.
    let read_receipt =
        |body: &[u8]| (serde_json::from_slice::<Value>(body).ok()?["status"] == "ok").then_some(0);
    match (by_the_table(answer, read_receipt), address_error) {
        (Verdict::Refused(_), Some(why)) => Verdict::Keep(SendError::outage(why)),
        (verdict, _) => verdict,
    }
}

fn metadata(track: &Track) -> Value {
    let mut metadata = track_metadata(&Track {
        duration_ms: track.duration_ms.filter(|ms| DURATIONS_MS.contains(ms)),
        url: track.web_page().map(String::from),
        ..track.clone()
    });
    metadata["additional_info"]["submission_client"] = json!("spinslip");
    metadata["additional_info"]["submission_client_version"] = json!(env!("CARGO_PKG_VERSION"));
    metadata
}
