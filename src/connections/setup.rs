//! Making a connection, and giving it a new credential. Nothing is stored until the service has
//! accepted the credential.

use std::ops::RangeInclusive;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Connector;
use super::addresses::{Author, base_url};
use super::credential::{Credential, Secrets};
use super::key::Key;
use super::remote::lastfm::{self, Approval};
use super::remote::{self, SignInError, apple_music, off_thread};
use crate::client::ServerUrl;
use crate::model::{Direction, Service};
use crate::store::{Account, Connection, ConnectionSettings, StoreError};

const DEFAULT_EVERY_SECONDS: i32 = 60;
const EVERY_SECONDS: RangeInclusive<i32> = 1..=86_400;

/// Apple's token for the page and Last.fm's for the approval both last this long.
const DRAFT_LIFETIME: TimeDelta = TimeDelta::hours(1);

/// A new connection, or what is to change about one.
#[derive(Default, Deserialize)]
pub struct ConnectionRequest {
    pub kind: Option<Service>,
    pub direction: Option<Direction>,
    pub url: Option<String>,
    pub every_seconds: Option<i32>,
    #[serde(flatten)]
    pub credential: Credential,
}

/// A request that has been checked, and that the service has yet to accept.
#[derive(Clone, Serialize, Deserialize)]
pub struct Draft {
    /// The connection that it changes.
    pub id: Option<Uuid>,
    pub kind: Service,
    pub direction: Direction,
    pub url: ServerUrl,
    pub every_seconds: Option<i32>,
    pub credential: Credential,
    /// No session key for Last.fm was given, so the listener's approval can stand in for one.
    pub needs_approval: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// The request is wrong, or the service has not accepted it.
    #[error("{0}")]
    Refused(String),
    #[error("only the server’s owner can mend this: {0:#}")]
    NoKey(anyhow::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<String> for SetupError {
    fn from(reason: String) -> Self {
        Self::Refused(reason)
    }
}

impl Connector {
    /// `id` names the connection to change. Its stored credential fills the request's gaps only
    /// while the address stays the same, or it could be sent anywhere.
    pub async fn draft(
        &self,
        account: &Account,
        id: Option<Uuid>,
        request: ConnectionRequest,
        author: Author<'_>,
    ) -> Result<Draft, SetupError> {
        let former = match id {
            Some(id) => Some(self.store.connection(account.id, id).await?),
            None => None,
        };
        let (kind, direction) = kind_and_direction(&request, former.as_ref())?;
        let former_url = former.as_ref().map(|it| it.url.as_str());
        let url = base_url(kind, request.url.as_deref().or(former_url))?;
        let mut credential = request.credential;
        credential.check(kind)?;
        let needs_approval = kind == Service::Lastfm && credential.get("session_key").is_none();
        match former.as_ref().filter(|it| it.url == url.to_string()) {
            Some(former) => credential = credential.or(self.stored_credential(former)),
            None => author.check_service_url(kind, &url)?,
        }
        let every_seconds = request.every_seconds.or(former.and_then(|it| it.every_seconds));
        let every_seconds = every_seconds.unwrap_or(DEFAULT_EVERY_SECONDS);
        if !EVERY_SECONDS.contains(&every_seconds) {
            return Err(format!("every_seconds must be from 1 to {}", EVERY_SECONDS.end()).into());
        }
        let every_seconds = (direction == Direction::In).then_some(every_seconds);
        Ok(Draft { id, kind, direction, url, every_seconds, credential, needs_approval })
    }

    /// Signs in at the service, and then stores the connection.
    pub async fn connect(&self, account: &Account, draft: Draft) -> Result<Connection, SetupError> {
        let origin = account.remote_id();
        let signed_in = draft.call(move |draft| remote::sign_in(draft, origin)).await?;
        if signed_in.remote == origin {
            return Err("that is this very account; give a token of the other one"
                .to_owned()
                .into());
        }
        let (id, url) = (draft.id.unwrap_or_else(Uuid::new_v4), draft.url.to_string());
        let secrets = Secrets { credential: draft.credential, session: signed_in.session };
        let settings = ConnectionSettings {
            secrets: secrets.seal(self.key()?, id, &url),
            id,
            url,
            user_name: signed_in.user_name,
            remote: signed_in.remote,
            every_seconds: draft.every_seconds,
        };
        if draft.id.is_some() {
            self.store.change_connection(account.id, &settings).await?;
        } else {
            let (kind, bookmark) = ((draft.kind, draft.direction), signed_in.bookmark.as_deref());
            self.store.add_connection(account.id, kind, &settings, bookmark).await?;
        }
        Ok(self.store.connection(account.id, id).await?)
    }

    /// Encrypts a sign-in that is under way, for a page to carry to its next step.
    pub fn seal_step(&self, session: &str, step: &impl Serialize) -> Result<String, SetupError> {
        let sealed = self.key()?.sealing.seal(session, &(Utc::now() + DRAFT_LIFETIME, step));
        Ok(BASE64_URL_SAFE_NO_PAD.encode(sealed))
    }

    pub fn open_step<T: serde::de::DeserializeOwned>(
        &self,
        session: &str,
        text: &str,
    ) -> Option<T> {
        let sealed = BASE64_URL_SAFE_NO_PAD.decode(text).ok()?;
        let (ends_at, step): (DateTime<Utc>, T) =
            self.key.existing()?.sealing.open(session, &sealed)?;
        (Utc::now() < ends_at).then_some(step)
    }

    fn key(&self) -> Result<&Key, SetupError> {
        self.key.existing_or_new().map_err(SetupError::NoKey)
    }

    /// It is empty if the key is lost.
    fn stored_credential(&self, Connection { id, url, secrets, .. }: &Connection) -> Credential {
        let secrets = self.key.existing().and_then(|key| Secrets::open(key, *id, url, secrets));
        secrets.map(|it| it.credential).unwrap_or_default()
    }
}

impl Draft {
    /// For MusicKit, with which a page asks the listener for a user token. A stored developer token
    /// lasts for months, and is never shown.
    pub fn developer_token(&self) -> Result<String, SetupError> {
        Ok(apple_music::sign_token(&self.credential)?)
    }

    pub async fn begin_approval(&self) -> Result<Approval, SetupError> {
        self.call(lastfm::begin_approval).await
    }

    /// Takes the session key, and says whether the listener has approved yet.
    pub async fn finish_approval(&mut self, approval: &Approval) -> Result<bool, SetupError> {
        let approval = approval.clone();
        let key = self.call(move |draft| lastfm::finish_approval(draft, &approval)).await?;
        Ok(key.map(|key| self.credential.set("session_key", &key)).is_some())
    }

    async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Self) -> Result<T, SignInError> + Send + 'static,
    ) -> Result<T, SetupError> {
        let (draft, url) = (self.clone(), self.url.to_string());
        let outcome = off_thread(move || call(&draft)).await.unwrap_or_else(|it| Err(it.into()));
        let reason = match outcome {
            Ok(value) => return Ok(value),
            Err(SignInError::Incomplete(reason)) => reason,
            Err(SignInError::Failed(error)) => {
                format!(
                    "{} did not let spinslip in: {}",
                    self.kind.name_at(&url),
                    remote::explain(&error)
                )
            }
        };
        Err(self.credential.hide_in(self.kind, reason).into())
    }
}

fn kind_and_direction(
    request: &ConnectionRequest,
    former: Option<&Connection>,
) -> Result<(Service, Direction), String> {
    let kind = request.kind.or(former.map(|it| it.kind));
    let kind = kind.ok_or("kind must be apple_music, listenbrainz, lastfm or pds")?;
    let direction = match (request.direction.or(former.map(|it| it.direction)), kind.directions()) {
        (None, [only]) => *only,
        (None, _) => {
            return Err("direction must be in, to fetch plays, or out, to pass them on".into());
        }
        (Some(direction), possible) if possible.contains(&direction) => direction,
        (Some(_), possible) => {
            return Err(format!(
                "the direction of {} can only be {}",
                kind.key(),
                possible[0].key()
            ));
        }
    };
    if former.is_some_and(|it| (it.kind, it.direction) != (kind, direction)) {
        return Err("a connection keeps its kind and direction; make another one".into());
    }
    Ok((kind, direction))
}
