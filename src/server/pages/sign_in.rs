//! Signing in, by a link or an admin token, and out.

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::SET_COOKIE;
use axum::response::{Html, IntoResponse, Redirect};
use serde::Deserialize;

use super::reply::{PageResult, page};
use super::session::{COOKIE, CheckedForm};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{BaseUrl, FormBody, Query};
use crate::store::OwnerCredential;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Credentials {
    link: String,
    admin_token: String,
}

#[derive(Template)]
#[template(path = "pages/sign_in.html")]
struct SignInPage<'a> {
    link: &'a str,
    problem: Option<&'a str>,
}

/// Opening a link does not spend it, or a chat app that previews links would.
pub async fn show(Query(credentials): Query<Credentials>) -> PageResult {
    page(SignInPage { link: &credentials.link, problem: None })
}

pub async fn submit(
    State(app): State<App>,
    BaseUrl(base_url): BaseUrl,
    FormBody(Credentials { link, admin_token }): FormBody<Credentials>,
) -> PageResult {
    let (is_owner, problem) = if link.is_empty() {
        (app.admin_key.accepts(admin_token.trim()), "That admin token is wrong or has expired.")
    } else {
        (
            app.store.consume_credential(OwnerCredential::Link, &link).await?,
            "That link has been used or has expired.",
        )
    };
    if !is_owner {
        let page = SignInPage { link: "", problem: Some(problem) }.to_string();
        return Ok(ApiError::new(StatusCode::UNAUTHORIZED, problem).reply_with(Html(page)));
    }
    let session = app.store.issue_credential(OwnerCredential::Session).await?;
    let cookie = cookie(&session, OwnerCredential::Session.lifetime_minutes() * 60, &base_url);
    Ok(([(SET_COOKIE, cookie)], Redirect::to("card")).into_response())
}

#[derive(Deserialize)]
pub struct NoFields {}

pub async fn sign_out(
    State(app): State<App>,
    BaseUrl(base_url): BaseUrl,
    CheckedForm(session, NoFields {}): CheckedForm<NoFields>,
) -> PageResult {
    app.store.consume_credential(OwnerCredential::Session, &session.secret).await?;
    Ok(([(SET_COOKIE, cookie("", 0, &base_url))], Redirect::to("sign-in")).into_response())
}

/// The cookie has no `Path`, so the browser scopes it to `/admin` under any proxy prefix.
fn cookie(session: &str, seconds: i32, base_url: &str) -> String {
    let secure = if base_url.starts_with("https:") { "; Secure" } else { "" };
    format!("{COOKIE}={session}; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}")
}
