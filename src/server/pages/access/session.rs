//! The request of somebody who is signed in.

use std::ops::Deref;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use headers::{Cookie, HeaderMapExt};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{BaseUrl, Query};
use crate::server::pages::forms::Outcome;
use crate::server::pages::reply::{PageError, not_found};
use crate::server::pages::viewer::{SignedIn, Viewer};
use crate::store::{Account, AccountName, Identity, Progress};

/// Members' sessions have this name too, since browsers already hold the owner's under it.
pub const COOKIE: &str = "spinslip_owner";

pub const NO_SUCH_ACCOUNT: &str = "there is no such account among yours";

/// Its account is always one that its identity may see and change, since only its extractor can
/// make one. A handler that takes its account from here needs no check of its own.
pub struct Session {
    viewer: Viewer,
    pub identity: Identity,
    pub secret: String,
}

/// A handler that takes this runs only for the server's owner.
pub struct OwnerSession(Session);

#[derive(Deserialize)]
struct Parameters {
    account: Option<String>,
    /// The submission whose outcome is to be shown.
    done: Option<Uuid>,
}

impl Session {
    pub fn into_viewer(self) -> Viewer {
        self.viewer
    }

    pub fn check_form_key(&self, form_key: &str) -> Result<(), ApiError> {
        // Hashes are compared, so that a timing attack learns nothing about the key.
        if Sha256::digest(form_key) == Sha256::digest(form_key_of(&self.secret)) {
            return Ok(());
        }
        let message =
            "that form is out of date or from another site; go back, reload and try again";
        Err(ApiError::new(StatusCode::FORBIDDEN, message))
    }
}

impl FromRequestParts<App> for Session {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, PageError> {
        let secret = secret_in(&parts.headers).ok_or(PageError::SignedOut)?;
        let identity = app.store.identity(&secret).await?.ok_or(PageError::SignedOut)?;
        let Query(Parameters { account, done }) = Query::from_request_parts(parts, app).await?;
        let BaseUrl(base_url) = BaseUrl::from_request_parts(parts, app).await?;

        let accounts = app.store.accounts_open_to(identity).await?;
        let signed_in = SignedIn {
            is_owner: matches!(identity, Identity::Owner { .. }),
            account_names: accounts.iter().map(|account| account.name.clone()).collect(),
            form_key: form_key_of(&secret),
            form_id: Uuid::new_v4().simple().to_string(),
        };
        let account = choose(accounts, account, identity);
        let account = account.ok_or_else(|| not_found(NO_SUCH_ACCOUNT))?;
        let mut viewer = Viewer::new(account, parts, base_url, Some(signed_in));
        if let Some(done) = done
            && let Progress::Done(sealed) = app.store.submission(done).await?
        {
            viewer.notices.extend(
                Outcome::open(&secret, done, &sealed).into_iter().flat_map(|it| it.notices),
            );
        }
        Ok(Self { viewer, identity, secret })
    }
}

impl FromRequestParts<App> for OwnerSession {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, PageError> {
        let session = Session::from_request_parts(parts, app).await?;
        match session.identity {
            Identity::Owner { .. } => Ok(Self(session)),
            Identity::Member(_) => {
                Err(ApiError::new(StatusCode::FORBIDDEN, "only the server's owner can do this")
                    .into())
            }
        }
    }
}

/// The one that is named, or else the one signed in to, or else `me`, or else the first.
fn choose(accounts: Vec<Account>, named: Option<String>, identity: Identity) -> Option<Account> {
    let mut accounts = accounts.into_iter();
    match named {
        Some(name) => accounts.find(|account| account.name.to_string() == name),
        None => accounts
            .min_by_key(|it| (Some(it.id) != identity.login(), it.name != AccountName::me())),
    }
}

fn form_key_of(secret: &str) -> String {
    hex::encode(Sha256::digest(format!("form key of {secret}")))
}

pub fn secret_in(headers: &HeaderMap) -> Option<String> {
    headers.typed_get::<Cookie>()?.get(COOKIE).map(str::to_owned)
}

impl Deref for Session {
    type Target = Viewer;

    fn deref(&self) -> &Viewer {
        &self.viewer
    }
}

impl Deref for OwnerSession {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.0
    }
}

impl AsRef<Session> for Session {
    fn as_ref(&self) -> &Session {
        self
    }
}

impl AsRef<Session> for OwnerSession {
    fn as_ref(&self) -> &Session {
        self
    }
}
