//! auth.getToken and auth.getSession, between which a person approves the player on a page.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::reply::{Code, Failure};
use super::session::session;
use crate::server::App;
use crate::server::compat::parameters::Parameters;
use crate::server::http::error::ApiError;
use crate::store::RequestToken;

pub fn request_token() -> Value {
    json!({"token": RequestToken::issue().reveal()})
}

pub async fn exchange(app: &App, parameters: &Parameters) -> Result<Value, Failure> {
    let refusal =
        |code, message| Failure::new(code, ApiError::new(StatusCode::UNAUTHORIZED, message));
    let token = parameters.get("token").and_then(RequestToken::parse);
    let token =
        token.ok_or_else(|| refusal(Code::SignInFailed, "this server did not issue that token"))?;
    if token.has_expired() {
        return Err(refusal(Code::TokenExpired, "that token has expired; start again"));
    }
    match app.store.approval(&token).await? {
        None => Err(refusal(Code::NotApproved, "that token has not been approved yet")),
        Some(_) => match app.store.spend_approval(&token).await? {
            Some((account, key)) => Ok(session(&account, &key)),
            None => Err(refusal(Code::SignInFailed, "that token has been used; start again")),
        },
    }
}
