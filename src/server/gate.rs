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

use super::error::{ApiError, Curable};
use super::extract::bearer_credential;
use super::room::{Seat, Sender};
use super::{App, Shared};
use crate::store::{Bearer, Store, TokenHash, TokenSecret};

pub const TOKEN_HEADER: &str = "x-ingest-token";

/// How often a token in use is looked up, which is what notes its use.
const VERIFY_EVERY: Duration = Duration::from_secs(60);
const MAX_REMEMBERED: u64 = 10_000;

/// Look-ups at once of tokens that were never good here, so that a flood of made-up ones leaves
/// room for the others.
const MAX_STRANGERS: usize = 256;

pub struct Gate {
    store: Store,
    /// With when each was last found good.
    remembered: Cache<TokenHash, (Bearer, Instant)>,
    strangers: Semaphore,
    limiter: Option<DefaultKeyedRateLimiter<Uuid>>,
}

impl Gate {
    pub fn new(store: Store, requests_per_minute: Option<NonZeroU32>) -> Self {
        Self {
            store,
            remembered: Cache::new(MAX_REMEMBERED),
            strangers: Semaphore::new(MAX_STRANGERS),
            limiter: requests_per_minute.map(|rate| RateLimiter::keyed(Quota::per_minute(rate))),
        }
    }

    /// Asks the database whose token this is.
    pub async fn verify(&self, token: TokenHash) -> Result<Bearer, Curable> {
        let place = (!self.remembered.contains_key(&token)).then(|| self.strangers.try_acquire());
        let _place = place.transpose().map_err(|_| Curable::OVERLOADED)?;
        let Some(bearer) = self.store.bearer(token).await? else {
            self.forget(token);
            return Err(Curable::BAD_TOKEN);
        };
        self.remembered.insert(token, (bearer.clone(), Instant::now()));
        Ok(bearer)
    }

    /// Like `verify`, but from memory if the token was good a moment ago. Only for a request that
    /// ends in a write as this bearer, which checks the token again.
    pub async fn recall(&self, token: TokenHash) -> Result<Bearer, Curable> {
        match self.remembered.get(&token) {
            Some((bearer, verified_at)) if verified_at.elapsed() < VERIFY_EVERY => Ok(bearer),
            _ => self.verify(token).await,
        }
    }

    /// Verifies the token, and counts the request against its rate.
    pub async fn admit(&self, token: TokenHash) -> Result<Bearer, Curable> {
        let bearer = self.verify(token).await?;
        self.charge(&bearer)?;
        Ok(bearer)
    }

    pub fn forget(&self, token: TokenHash) {
        self.remembered.invalidate(&token);
    }

    /// Counts one request against the token's rate.
    pub fn charge(&self, bearer: &Bearer) -> Result<(), Curable> {
        let Some(limiter) = &self.limiter else { return Ok(()) };
        limiter.check_key(&bearer.token_id).map_err(|not_until| Curable::RateLimited {
            retry_after: not_until.wait_time_from(limiter.clock().now()),
        })
    }
}

impl Shared {
    /// Like `Gate::admit`, but the request takes its place in its account's room before it waits
    /// for the database.
    pub async fn admit_with_seat(&self, token: TokenHash) -> Result<(Bearer, Seat<'_>), Curable> {
        let seat = self.room.seat(Sender::Account(self.gate.recall(token).await?.account_id))?;
        Ok((self.gate.admit(token).await?, seat))
    }
}

/// `X-Ingest-Token` comes first, because Supabase clients fill `Authorization` with their anon key.
pub fn presented_token(headers: &HeaderMap) -> Result<TokenHash, Curable> {
    let text = match headers.get(TOKEN_HEADER) {
        Some(value) => value.to_str().unwrap_or_default(),
        None => bearer_credential(headers)
            .ok_or(Curable::Unauthorized("send an ingest token in the X-Ingest-Token header"))?,
    };
    hash_of(text)
}

pub fn hash_of(text: &str) -> Result<TokenHash, Curable> {
    let misshapen = Curable::Unauthorized(
        "that is no ingest token, which is spinslip_ and 40 letters and digits",
    );
    Ok(TokenSecret::parse(text).ok_or(misshapen)?.hash())
}

/// A handler that takes a `Bearer` runs only for a token that is good now and within its rate.
impl FromRequestParts<App> for Bearer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        Ok(app.gate.admit(presented_token(&parts.headers)?).await?)
    }
}
