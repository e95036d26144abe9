//! Signing in by a password, a link, an invitation or an admin token, and signing out.

use askama::Template;
use axum::extract::State;
use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};
use chrono::TimeDelta;
use headers::{Cookie, HeaderMapExt};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::passwords::MIN_CHARS;
use super::session::{COOKIE, Session, secret_in};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{BaseUrl, FormBody, Query};
use crate::server::pages::forms::FormHeader;
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageError, PageResult, page};
use crate::store::{AccountName, LINK_SESSION_LIFETIME, PASSWORD_SESSION_LIFETIME};
use crate::words::sentence;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Credentials {
    form_id: Option<Uuid>,
    name: String,
    password: String,
    link: String,
    invitation: String,
    admin_token: String,
    /// The page that asked for a sign-in.
    back: String,
}

#[derive(Template)]
#[template(path = "pages/sign_in.html")]
struct SignInPage<'a> {
    form_id: Uuid,
    name: &'a str,
    link: &'a str,
    back: &'a str,
    /// The secret, and the account that it is for.
    invitation: Option<(&'a str, AccountName)>,
    problem: Option<String>,
}

/// A browser sends this only with a form from our own site.
const FORM_COOKIE: &str = "spinslip_sign_in";

const SPENT_INVITATION: &str = "that invitation has been used or has expired; ask for a new one";

/// Opening a link does not spend it, or a chat app that previews links would.
pub async fn show(State(app): State<App>, Query(given): Query<Credentials>) -> PageResult {
    let mut form = SignInPage::new(&app, &given).await?;
    if form.invitation.is_none() && !given.invitation.is_empty() {
        form.problem = Some(sentence(SPENT_INVITATION));
    }
    let marker = [(SET_COOKIE, format!("{FORM_COOKIE}=1; HttpOnly; SameSite=Strict"))];
    let marker = given.link.is_empty().then_some(marker);
    Ok((marker, page(SignInPage { link: &given.link, ..form })?).into_response())
}

pub async fn submit(
    State(app): State<App>,
    BaseUrl(base_url): BaseUrl,
    headers: HeaderMap,
    FormBody(given): FormBody<Credentials>,
) -> PageResult {
    // Another site could otherwise sign a visitor in to an account of its choosing.
    if !given.password.is_empty() && is_from_another_site(&headers, &base_url) {
        return Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "sign in on this server's own page, with cookies allowed",
        )
        .into());
    }
    let secret = given.session_secret();
    let lifetime = match start_session(&app, &given, &secret).await {
        Ok(lifetime) => lifetime,
        Err(error) => {
            let problem = Some(sentence(error.message()));
            let form = SignInPage { problem, ..SignInPage::new(&app, &given).await? };
            return Err(PageError::Refused(error, form.to_string()));
        }
    };
    if let Some(older) = secret_in(&headers).filter(|older| *older != secret) {
        app.store.end_session(&older).await?;
    }
    let onward = Link::parse(&given.back).unwrap_or_else(|| Link::to("home")).to_string();
    Ok(([(SET_COOKIE, cookie(&secret, lifetime, &base_url))], Redirect::to(&onward))
        .into_response())
}

/// Over plain HTTP a browser does not say where a form was. A script sends no `Origin`.
fn is_from_another_site(headers: &HeaderMap, base_url: &str) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin" && site != "none";
    }
    let has_cookie = headers.typed_get::<Cookie>().is_some_and(|it| it.get(FORM_COOKIE).is_some());
    !has_cookie && headers.get(ORIGIN).is_some_and(|origin| origin != base_url)
}

/// Returns how long the session lasts. It succeeds too if the same form has already begun it.
async fn start_session(
    app: &App,
    given: &Credentials,
    secret: &str,
) -> Result<TimeDelta, ApiError> {
    let store = &app.store;
    let (lifetime, problem) = if !given.link.is_empty() {
        store.spend_link(&given.link, secret).await?;
        (LINK_SESSION_LIFETIME, "that link has been used or has expired")
    } else if !given.admin_token.is_empty() {
        if app.admin_key.accepts(given.admin_token.trim()) {
            store.start_owner_session(secret).await?;
        }
        (LINK_SESSION_LIFETIME, "that admin token is wrong or has expired")
    } else if !given.invitation.is_empty() {
        if let Some(name) = store.invited_account(&given.invitation).await? {
            let hash = app.passwords.hash_new(&given.password).await?;
            store.accept_invitation(&given.invitation, hash, secret).await?;
            app.passwords.forgive(&name);
        }
        (PASSWORD_SESSION_LIFETIME, SPENT_INVITATION)
    } else {
        // A phone's keyboard adds a capital and a space.
        if let Ok(name) = AccountName::try_from(given.name.trim().to_lowercase())
            && let Some(login) = app.passwords.check(store, &name, &given.password).await?
        {
            store.start_session(&login, secret).await?;
        }
        (PASSWORD_SESSION_LIFETIME, "the name or the password is wrong")
    };
    let identity = store.identity(secret).await?;
    identity.map(|_| lifetime).ok_or_else(|| ApiError::new(StatusCode::UNAUTHORIZED, problem))
}

impl Credentials {
    /// A form that is posted twice gives one session. Its random id is stored nowhere, so the
    /// secret can be neither guessed nor used to guess the password.
    fn session_secret(&self) -> String {
        let Self { form_id, name, password, link, invitation, admin_token, back: _ } = self;
        let form_id = form_id.unwrap_or_else(Uuid::new_v4);
        let parts = serde_json::json!([form_id, name, password, link, invitation, admin_token]);
        hex::encode(Sha256::digest(parts.to_string()))
    }
}

impl<'a> SignInPage<'a> {
    async fn new(app: &App, given: &'a Credentials) -> PageResult<Self> {
        let invitation = match given.invitation.as_str() {
            "" => None,
            secret => app.store.invited_account(secret).await?.map(|name| (secret, name)),
        };
        Ok(Self {
            form_id: Uuid::new_v4(),
            name: &given.name,
            link: "",
            back: &given.back,
            invitation,
            problem: None,
        })
    }
}

pub async fn sign_out(
    State(app): State<App>,
    session: Session,
    FormBody(header): FormBody<FormHeader>,
) -> PageResult {
    session.check_form_key(&header.form_key)?;
    app.store.end_session(&session.secret).await?;
    let cookie = cookie("", TimeDelta::zero(), &session.base_url);
    Ok(([(SET_COOKIE, cookie)], Redirect::to("sign-in")).into_response())
}

/// The cookie has no `Path`, so the browser scopes it to `/admin` under any proxy prefix.
fn cookie(secret: &str, lifetime: TimeDelta, base_url: &str) -> String {
    let secure = if base_url.starts_with("https:") { "; Secure" } else { "" };
    let seconds = lifetime.num_seconds();
    format!("{COOKIE}={secret}; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}")
}
