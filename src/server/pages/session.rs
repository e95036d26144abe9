//! A signed-in owner's request, and the forms that they post.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};
use chrono::{DateTime, Utc};
use headers::{Cookie, HeaderMapExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::reply::{PageError, PageResult};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{FormBody, Query};
use crate::store::{Account, AccountName, OwnerCredential};

pub const COOKIE: &str = "spinslip_owner";

/// A handler that takes this runs only for the owner.
pub struct Session {
    /// The one that `?account=` names, or else `me`, or else the first.
    pub account: Account,
    pub account_names: Vec<AccountName>,
    pub secret: String,
    /// Every form carries this CSRF token. Another site can make a browser post, but cannot learn it.
    pub form_key: String,
}

#[derive(Deserialize)]
struct WhichAccount {
    account: Option<AccountName>,
}

impl Session {
    /// A relative link to a page of the same account. More parameters may follow it.
    pub fn link(&self, page: &str) -> String {
        format!("{page}?account={}", self.account.name)
    }

    pub fn redirect(&self, page: &str, parameters: &[(&str, &str)]) -> PageResult {
        let link = self.link(page);
        let mut url = url::form_urlencoded::Serializer::for_suffix(link, page.len() + 1);
        Ok(Redirect::to(&url.extend_pairs(parameters).finish()).into_response())
    }

    pub fn check_form_key(&self, form_key: &str) -> Result<(), ApiError> {
        // Hashes are compared, so that a timing attack learns nothing about the key.
        if Sha256::digest(form_key) == Sha256::digest(&self.form_key) {
            return Ok(());
        }
        let message = "that form is stale or from another site; go back, reload and try again";
        Err(ApiError::new(StatusCode::FORBIDDEN, message))
    }

    /// In the account's time zone.
    pub fn local(&self, time: &DateTime<Utc>) -> String {
        time.with_timezone(&self.account.time_zone.0).format("%-d %b %Y, %H:%M").to_string()
    }
}

impl FromRequestParts<App> for Session {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, PageError> {
        let session = session_in(&parts.headers).ok_or(PageError::SignedOut)?;
        if !app.store.is_valid_credential(OwnerCredential::Session, &session).await? {
            return Err(PageError::SignedOut);
        }
        let Query(WhichAccount { account: named }) = Query::from_request_parts(parts, app).await?;
        let mut accounts = app.store.accounts().await?.accounts;
        let account_names: Vec<_> = accounts.iter().map(|account| account.name.clone()).collect();
        let position = |name: &AccountName| account_names.iter().position(|other| other == name);
        let index = match &named {
            Some(name) => position(name),
            None => position(&AccountName::me()).or((!accounts.is_empty()).then_some(0)),
        };
        let missing =
            || ApiError::not_found("there is no such account; `spinslip account create` makes one");
        Ok(Self {
            account: accounts.swap_remove(index.ok_or_else(missing)?),
            account_names,
            form_key: hex::encode(Sha256::digest(format!("form key of {session}"))),
            secret: session,
        })
    }
}

fn session_in(headers: &HeaderMap) -> Option<String> {
    headers.typed_get::<Cookie>()?.get(COOKIE).map(str::to_owned)
}

/// A form that came from one of our own pages.
pub struct CheckedForm<T>(pub Session, pub T);

#[derive(Deserialize)]
struct WithCsrfToken<T> {
    #[serde(default)]
    form_key: String,
    #[serde(flatten)]
    form: T,
}

impl<T: DeserializeOwned> FromRequest<App> for CheckedForm<T> {
    type Rejection = PageError;

    async fn from_request(request: Request, app: &App) -> Result<Self, PageError> {
        let (mut parts, body) = request.into_parts();
        let session = Session::from_request_parts(&mut parts, app).await?;
        let FormBody(WithCsrfToken { form_key, form }) =
            FormBody::from_request(Request::from_parts(parts, body), app).await?;
        session.check_form_key(&form_key)?;
        Ok(Self(session, form))
    }
}
