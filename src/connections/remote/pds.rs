//! Publishing listens to a PDS. The records and the verdicts are the client's.

use std::sync::Mutex;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::json;

use super::{Answer, Destination, SignInError, SignedIn};
use crate::client::atproto::{Handle, Nsid};
use crate::client::verdict::Verdict;
use crate::client::{Cause, Destination as _, Entry, Http, Pds, SendError, ServerUrl};
use crate::connections::Credential;
use crate::connections::credential::Secrets;
use crate::model::{Checked, Play, RemoteId, Track};
use crate::mutex::lock;
use crate::services::teal::PLAY_COLLECTION;

pub struct PdsDestination {
    session: Mutex<Pds>,
    password: String,
    http: Http,
}

pub fn sign_in(url: ServerUrl, credential: &Credential) -> Result<SignedIn, SignInError> {
    let handle = Handle::try_from(credential.required("handle")?.to_owned());
    let handle = handle.map_err(|why| format!("the handle {why}"))?;
    let (password, collection) = (credential.required("password")?, PLAY_COLLECTION.to_owned());
    let collection = Nsid::try_from(collection).map_err(String::from)?;
    let pds = Pds::sign_in(&Http::for_service(), url, handle, password, collection);
    let pds = pds.map_err(|error| SendError::credential(format!("{error:#}")))?;
    Ok(SignedIn {
        user_name: Some(pds.handle.to_string()),
        remote: RemoteId::of("pds", pds.did().as_str()),
        bookmark: None,
        session: Some(pds),
    })
}

impl PdsDestination {
    pub(super) fn new(Secrets { credential, session }: &Secrets) -> Result<Self, String> {
        Ok(Self {
            session: Mutex::new(session.clone().ok_or("its session is missing")?),
            password: credential.required("password")?.to_owned(),
            http: Http::for_service(),
        })
    }

    /// After a refused token the session is renewed or, if that has ended too, opened afresh.
    fn with_session<T>(&self, call: impl Fn(&Pds) -> Result<T, SendError>) -> Result<T, SendError> {
        let session = lock(&self.session).clone();
        let is_refused = |error: &SendError| error.cause == Cause::Credential;
        match call(&session) {
            Err(error) if is_refused(&error) => {}
            outcome => return outcome,
        }
        let renewed = match session.renew(&self.http) {
            Err(error) if is_refused(&error) => session.sign_in_again(&self.http, &self.password),
            renewed => renewed,
        }?;
        lock(&self.session).clone_from(&renewed);
        call(&renewed)
    }
}

impl Destination for PdsDestination {
    fn batch_size(&self) -> usize {
        1
    }

    fn encode(&self, listen: &Play) -> Result<String, String> {
        // A key holds ten bits of the id. Ten more keep the plays of one instant apart.
        let position =
            listen.seen_at.timestamp_micros() + (listen.id.as_u128() >> 10 & 1023) as i64;
        let play = Checked::new(listen.clone()).map_err(|fault| fault.to_string())?;
        let sealed = lock(&self.session).seal(&Entry::Play(play.into()), position);
        Ok(json!(sealed.map_err(|why| why.to_string())?).to_string())
    }

    fn send(&self, payloads: &[String]) -> (Answer, Duration) {
        let verdict = match serde_json::from_str(&payloads[0]) {
            Ok(record @ Entry::Record(_)) => {
                let sent = self.with_session(|pds| {
                    match pds.send(&self.http, std::slice::from_ref(&record)) {
                        Verdict::Keep(error) => Err(error),
                        verdict => Ok(verdict),
                    }
                });
                sent.unwrap_or_else(Verdict::Keep)
            }
            _ => Verdict::Refused("its record is damaged; trying again makes a new one".to_owned()),
        };
        (Answer::ForAll(verdict), Duration::ZERO)
    }

    fn announce(&self, track: &Track, until: DateTime<Utc>) {
        let _ = self.with_session(|pds| pds.announce(&self.http, track, until));
    }

    fn session(&self) -> Option<Pds> {
        Some(lock(&self.session).clone())
    }
}
