//! Talking to each service. These calls block, as the client's do, whose code they share.

pub mod apple_music;
pub mod lastfm;
mod lastfm_reply;
mod listenbrainz;
mod listenbrainz_reader;
mod pds;

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use tokio::sync::oneshot;

use self::apple_music::AppleMusicSource;
use self::lastfm::Lastfm;
use self::listenbrainz::Listenbrainz;
use self::listenbrainz_reader::ListenbrainzReader;
use self::pds::PdsDestination;
use super::credential::Secrets;
use super::setup::Draft;
use crate::client::verdict::Verdict;
use crate::client::{Pds, SendError, ServerUrl, excerpt};
use crate::ingest::Polled;
use crate::model::{Direction, Play, RemoteId, Service, Track};
use crate::store::LeasedConnection;

/// A service that plays are fetched from.
pub trait Source: Send {
    fn fetch(&self, bookmark: &str) -> Result<Fetched, SendError>;
}

pub struct Fetched {
    pub polled: Polled,
    /// Another page is to be read at once.
    pub has_more: bool,
}

/// A service that listens are passed on to.
pub trait Destination: Send + Sync {
    fn batch_size(&self) -> usize;

    /// What is sent for the listen at every attempt, or why it can never be sent.
    fn encode(&self, listen: &Play) -> Result<String, String>;

    /// Also gives the pause that the service wants before the next request.
    fn send(&self, payloads: &[String]) -> (Answer, Duration);

    fn announce(&self, track: &Track, until: DateTime<Utc>);

    /// The session to keep for the next time that the connection has work.
    fn session(&self) -> Option<Pds> {
        None
    }
}

pub enum Answer {
    ForAll(Verdict),
    /// These are for the first payloads, in order. Any others stay.
    ForEach(Vec<Verdict>),
}

/// What a service says once it has accepted a credential.
pub struct SignedIn {
    pub user_name: Option<String>,
    pub remote: RemoteId,
    /// Where a new connection starts to fetch from.
    pub bookmark: Option<String>,
    pub session: Option<Pds>,
}

pub enum SignInError {
    /// The credential lacks something, so the service was not asked.
    Incomplete(String),
    Failed(SendError),
}

impl SignedIn {
    fn as_user(url: &ServerUrl, user_name: Option<&str>) -> Self {
        let user_name = user_name.map(excerpt);
        let remote = RemoteId::of(&url.to_string(), user_name.as_deref().unwrap_or_default());
        Self { user_name, remote, bookmark: None, session: None }
    }
}

impl From<String> for SignInError {
    fn from(reason: String) -> Self {
        Self::Incomplete(reason)
    }
}

impl From<SendError> for SignInError {
    fn from(error: SendError) -> Self {
        Self::Failed(error)
    }
}

/// `origin` is the account here, as another spinslip knows it.
pub fn sign_in(draft: &Draft, origin: RemoteId) -> Result<SignedIn, SignInError> {
    let (url, credential) = (draft.url.clone(), &draft.credential);
    Ok(match (draft.kind, draft.direction) {
        (Service::AppleMusic, _) => AppleMusicSource::new(url, credential)?.sign_in()?,
        (Service::Listenbrainz, Direction::Out) => {
            Listenbrainz::new(url, credential, origin)?.sign_in()?
        }
        (Service::Listenbrainz, Direction::In) => {
            ListenbrainzReader::sign_in(Listenbrainz::new(url, credential, origin)?)?
        }
        (Service::Lastfm, _) => Lastfm::new(url, credential, origin)?.sign_in()?,
        (Service::Pds, _) => pds::sign_in(url, credential)?,
    })
}

pub(super) fn source(
    connection: &LeasedConnection,
    secrets: &Secrets,
    origin: RemoteId,
) -> Result<Box<dyn Source>, SendError> {
    let (url, credential) = (url_of(connection)?, &secrets.credential);
    let source = || -> Result<Box<dyn Source>, String> {
        Ok(match connection.kind {
            Service::AppleMusic => Box::new(AppleMusicSource::new(url, credential)?),
            _ => Box::new(ListenbrainzReader {
                service: Listenbrainz::new(url, credential, origin)?,
                user_name: connection.user_name.clone().unwrap_or_default(),
            }),
        })
    };
    source().map_err(SendError::credential)
}

pub(super) fn destination(
    connection: &LeasedConnection,
    secrets: &Secrets,
    origin: RemoteId,
) -> Result<Arc<dyn Destination>, SendError> {
    let (url, credential) = (url_of(connection)?, &secrets.credential);
    let destination = || -> Result<Arc<dyn Destination>, String> {
        Ok(match connection.kind {
            Service::Pds => Arc::new(PdsDestination::new(secrets)?),
            Service::Lastfm => Arc::new(Lastfm::new(url, credential, origin)?),
            _ => Arc::new(Listenbrainz::new(url, credential, origin)?),
        })
    };
    destination().map_err(SendError::credential)
}

fn url_of(connection: &LeasedConnection) -> Result<ServerUrl, SendError> {
    ServerUrl::try_from(connection.url.clone()).map_err(SendError::credential)
}

/// Maloja stops at the first play of a batch that it has already, and answers 200 without storing
/// the rest. Koito may store part of a batch too. Both are known by their path, and get one at a time.
fn batch_size_at(url: &ServerUrl, usual: usize) -> usize {
    if url.to_string().contains("/apis/") { 1 } else { usual }
}

/// The reason, with the service's own words.
pub fn explain(error: &SendError) -> String {
    match &error.explanation {
        Some(explanation) => format!("{error}: {explanation}"),
        None => error.to_string(),
    }
}

/// Runs a call on a thread of its own. The runtime's pool would keep a stopping server waiting for it.
pub async fn off_thread<T: Send + 'static>(
    call: impl FnOnce() -> T + Send + 'static,
) -> Result<T, SendError> {
    let (reply, outcome) = oneshot::channel();
    std::thread::Builder::new()
        .spawn(move || reply.send(call()).is_ok())
        .map_err(SendError::outage)?;
    outcome.await.map_err(|_| SendError::outage("the server failed while it called the service"))
}
