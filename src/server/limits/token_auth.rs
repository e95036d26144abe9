//! Whose token a request has, and whether the request is within its scope and its rate limit.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use moka::sync::Cache;
use tokio::sync::Semaphore;
use uuid::Uuid;

use crate::server::http::error::Retryable;
use crate::store::{Bearer, Scope, Store, TokenHash};

/// A cached token is looked up again this often, which also updates its `last_used_at`.
const VERIFY_EVERY: Duration = Duration::from_secs(60);
const MAX_CACHED: u64 = 10_000;

/// Only this many tokens that are not in the cache are looked up at once, so that a flood of
/// made-up ones cannot starve the known ones.
const MAX_UNKNOWN_LOOKUPS: usize = 256;

/// What a request wants to do with its token.
#[derive(Clone, Copy)]
pub enum Access {
    Send,
    Read,
    /// Only a token without a scope may delete.
    Delete,
    /// Any token may ask whose it is.
    Identify,
}

pub struct TokenAuth {
    store: Store,
    /// Each entry has the time when its token was last found good.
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

    /// Verifies the token in the database, and counts the request against its rate.
    pub async fn authenticate(
        &self,
        token: TokenHash,
        access: Access,
    ) -> Result<Bearer, Retryable> {
        let bearer = self.verify(token, access).await?;
        self.check_rate(&bearer)?;
        Ok(bearer)
    }

    pub async fn verify(&self, token: TokenHash, access: Access) -> Result<Bearer, Retryable> {
        let permit = (!self.cache.contains_key(&token)).then(|| self.unknown_lookups.try_acquire());
        let _permit = permit.transpose().map_err(|_| Retryable::OVERLOADED)?;
        let Some(bearer) = self.store.bearer(token).await? else {
            self.cache.invalidate(&token);
            return Err(Retryable::BAD_TOKEN);
        };
        self.cache.insert(token, (bearer.clone(), Instant::now()));
        within_scope(bearer, access)
    }

    /// Verifies a token from the cache if possible. It may have been revoked since, so the caller's
    /// write must check it again in the database.
    pub async fn verify_cached(&self, token: TokenHash) -> Result<Bearer, Retryable> {
        match self.cache.get(&token) {
            Some((bearer, verified_at)) if verified_at.elapsed() < VERIFY_EVERY => {
                within_scope(bearer, Access::Send)
            }
            _ => self.verify(token, Access::Send).await,
        }
    }

    /// For a cached token that a write has refused. The look-up also notes that it was tried.
    pub async fn forget(&self, token: TokenHash) {
        if self.cache.remove(&token).is_some() {
            let _ = self.store.bearer(token).await;
        }
    }

    /// Counts one request against the token's rate.
    pub fn check_rate(&self, bearer: &Bearer) -> Result<(), Retryable> {
        let Some(limiter) = &self.limiter else { return Ok(()) };
        limiter.check_key(&bearer.token_id).map_err(|not_until| Retryable::RateLimited {
            retry_after: not_until.wait_time_from(limiter.clock().now()),
        })
    }
}

/// The refusal is a 401, since a phone would discard its batch on a 403.
fn within_scope(bearer: Bearer, access: Access) -> Result<Bearer, Retryable> {
    match (bearer.scope, access) {
        (Some(Scope::Read), Access::Send) => {
            Err(Retryable::Unauthorized("this token may only read; use one that may send plays"))
        }
        (Some(Scope::Send), Access::Read) => {
            Err(Retryable::Unauthorized("this token may only send plays; use one that may read"))
        }
        (Some(_), Access::Delete) => {
            Err(Retryable::Unauthorized("deleting needs a token that may both send and read"))
        }
        _ => Ok(bearer),
    }
}
