//! Ingest tokens at the door: whose a request is, and whether it is within its rate.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::request::Parts;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use moka::sync::Cache;
use tokio::sync::Semaphore;
use uuid::Uuid;

use crate::server::http::error::{ApiError, Retryable};
use crate::server::http::extract::bearer_credential;
use crate::server::limits::body_budget::{Holder, Reservation};
use crate::server::{App, Shared};
use crate::store::{Bearer, Store, TokenHash, TokenSecret};

pub const TOKEN_HEADER: &str = "x-ingest-token";

/// How often a token in use is looked up, which is what notes its use.
const VERIFY_EVERY: Duration = Duration::from_secs(60);
const MAX_CACHED: u64 = 10_000;

/// Look-ups at once of tokens that were never good here, so that a flood of made-up ones leaves
/// room for the others.
const MAX_UNKNOWN_LOOKUPS: usize = 256;

pub struct TokenAuth {
    store: Store,
    /// With when each was last found good.
    cache: Cache<TokenHash, (Bearer, Instant)>,
    unknown_lookups: Semaphore,
    limiter: Option<DefaultKeyedRateLimiter<Uuid>>,
}

impl TokenAuth {
    pub fn new(store: Store, requests_per_minute: Option<NonZeroU32>) -> Self {
        Self {
            store,
            cache: Cache::new(MAX_CACHED),
            unknown_lookups: Semaphore::new(MAX_UNKNOWN_LOOKUPS),
            limiter: requests_per_minute.map(|rate| RateLimiter::keyed(Quota::per_minute(rate))),
        }
    }

    /// Asks the database whose token this is.
    pub async fn verify(&self, token: TokenHash) -> Result<Bearer, Retryable> {
        let place = (!self.cache.contains_key(&token)).then(|| self.unknown_lookups.try_acquire());
        let _place = place.transpose().map_err(|_| Retryable::OVERLOADED)?;
        let Some(bearer) = self.store.bearer(token).await? else {
            self.forget(token);
            return Err(Retryable::BAD_TOKEN);
        };
        self.cache.insert(token, (bearer.clone(), Instant::now()));
        Ok(bearer)
    }

    /// Like `verify`, but from memory if the token was good a moment ago. Only for a request that
    /// ends in a write as this bearer, which checks the token again.
    pub async fn verify_cached(&self, token: TokenHash) -> Result<Bearer, Retryable> {
        match self.cache.get(&token) {
            Some((bearer, verified_at)) if verified_at.elapsed() < VERIFY_EVERY => Ok(bearer),
            _ => self.verify(token).await,
        }
    }

    /// Verifies the token, and counts the request against its rate.
    pub async fn authenticate(&self, token: TokenHash) -> Result<Bearer, Retryable> {
        let bearer = self.verify(token).await?;
        self.check_rate(&bearer)?;
        Ok(bearer)
    }

    pub fn forget(&self, token: TokenHash) {
        self.cache.invalidate(&token);
    }

    /// Counts one request against the token's rate.
    pub fn check_rate(&self, bearer: &Bearer) -> Result<(), Retryable> {
        let Some(limiter) = &self.limiter else { return Ok(()) };
        limiter.check_key(&bearer.token_id).map_err(|not_until| Retryable::RateLimited {
            retry_after: not_until.wait_time_from(limiter.clock().now()),
        })
    }
}

impl Shared {
    /// Like `TokenAuth::authenticate`, but the request takes its place in its account's room before it waits
    /// for the database.
    pub async fn authenticate_and_reserve(
        &self,
        token: TokenHash,
    ) -> Result<(Bearer, Reservation<'_>), Retryable> {
        let reservation = self
            .body_budget
            .reserve(Holder::Account(self.token_auth.verify_cached(token).await?.account_id))?;
        Ok((self.token_auth.authenticate(token).await?, reservation))
    }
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

pub fn hash_of(text: &str) -> Result<TokenHash, Retryable> {
    let misshapen = Retryable::Unauthorized(
        "that is no ingest token, which is spinslip_ and 40 letters and digits",
    );
    Ok(TokenSecret::parse(text).ok_or(misshapen)?.hash())
}

/// A handler that takes a `Bearer` runs only for a token that is good now and within its rate.
impl FromRequestParts<App> for Bearer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        Ok(app.token_auth.authenticate(presented_token(&parts.headers)?).await?)
    }
}
