//! The step in which the listener signs in at Apple. It is the one page with an outside script.

use askama::Template;
use axum::http::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY};
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;

use super::connect::{connect, open_step, seal_step};
use crate::connections::{Draft, SetupError};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::pages::access::Session;
use crate::server::pages::forms::Outcome;
use crate::server::pages::reply::PageResult;

/// MusicKit may call Apple and nothing else, not even this server.
const POLICY: &str = "default-src 'none'; script-src 'self' https://js-cdn.music.apple.com; \
    style-src 'self'; img-src 'self'; connect-src https://*.apple.com; frame-src https://*.apple.com; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Apple's window refuses to sign in unless the referrer names the site that opened it.
const REFERRER: &str = "strict-origin";

#[derive(Template)]
#[template(path = "pages/connections/apple_music.html")]
struct ApprovalPage<'a> {
    viewer: &'a Session,
    developer_token: String,
    step: String,
}

#[derive(Deserialize)]
pub struct Form {
    step: String,
    user_token: String,
}

/// Apple's script sees a token that lasts an hour, and never the key.
pub fn ask(app: &App, viewer: &Session, draft: &Draft) -> Result<Response, SetupError> {
    let (developer_token, step) = (draft.developer_token()?, seal_step(app, viewer, draft)?);
    let page = Html(ApprovalPage { viewer, developer_token, step }.to_string());
    Ok(([(CONTENT_SECURITY_POLICY, POLICY), (REFERRER_POLICY, REFERRER)], page).into_response())
}

pub async fn finish(app: App, session: Session, form: Form) -> PageResult<Outcome> {
    let mut draft: Draft = open_step(&app, &session, &form.step)?;
    draft.credential.set("user_token", &form.user_token);
    Ok(connect(&app, &session, draft).await.map_err(ApiError::from)?)
}
