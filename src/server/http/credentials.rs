//! Finding a credential in a request's headers.

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;

use super::error::Retryable;
use crate::model::RemoteId;
use crate::store::{TokenHash, TokenSecret};

pub const TOKEN_HEADER: &str = "x-ingest-token";

/// The scheme and the credential of `Authorization`.
pub fn authorization(headers: &HeaderMap) -> Option<(&str, &str)> {
    headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')
}

pub fn bearer_credential(headers: &HeaderMap) -> Option<&str> {
    let (scheme, credential) = authorization(headers)?;
    scheme.eq_ignore_ascii_case("bearer").then(|| credential.trim())
}

/// Only ListenBrainz clients write `Authorization: Token`.
pub fn has_token_scheme(headers: &HeaderMap) -> bool {
    authorization(headers).is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("token"))
}

/// Whether the request has a token in any of the ways that a player sends one, right or not.
pub fn is_from_a_player(headers: &HeaderMap) -> bool {
    headers.contains_key(TOKEN_HEADER)
        || has_token_scheme(headers)
        || presented_token(headers).is_ok()
}

/// `X-Ingest-Token` comes first, because Supabase clients fill `Authorization` with their anon key.
pub fn presented_token(headers: &HeaderMap) -> Result<TokenHash, Retryable> {
    let text = match headers.get(TOKEN_HEADER) {
        Some(value) => value.to_str().unwrap_or_default(),
        None => bearer_credential(headers)
            .ok_or(Retryable::Unauthorized("send an ingest token in the X-Ingest-Token header"))?,
    };
    hash_of(text)
}

/// The account that another spinslip relays for, if the request is from one.
pub fn relayed_from(headers: &HeaderMap) -> Option<RemoteId> {
    RemoteId::parse(headers.get(RemoteId::HEADER)?.to_str().ok()?)
}

pub fn hash_of(text: &str) -> Result<TokenHash, Retryable> {
    let misshapen = Retryable::Unauthorized(
        "that is no ingest token, which starts with spinslip_ and has 36 characters, or 49 if it is older",
    );
    Ok(TokenSecret::parse(text).ok_or(misshapen)?.hash())
}
