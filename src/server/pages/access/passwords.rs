//! Hashing and checking passwords with Argon2id, within limits of rate and memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use moka::sync::Cache;
use tokio::sync::{Mutex, Semaphore};
use unicode_normalization::UnicodeNormalization;

use crate::server::http::error::{ApiError, Retryable};
use crate::store::{AccountName, Login, Store};

pub const MIN_CHARS: usize = 8;
const MAX_CHARS: usize = 1000;

const MAX_TRIES: u32 = 10;
const TRIES_WINDOW: Duration = Duration::from_secs(15 * 60);

/// This is more names than can be tried within the window, so none can be pushed out.
const MAX_NAMES: u64 = 200_000;

const MAX_WAITING: usize = 16;

pub struct Passwords {
    /// The tries since the last right one. Unknown names count too, so the limit tells nothing.
    tries: Cache<AccountName, Arc<AtomicU32>>,
    waiting: Semaphore,
    /// A hash takes 19 MB, so one is made at a time.
    hashing: Arc<Mutex<()>>,
}

impl Default for Passwords {
    fn default() -> Self {
        Self {
            tries: Cache::builder().max_capacity(MAX_NAMES).time_to_live(TRIES_WINDOW).build(),
            waiting: Semaphore::new(MAX_WAITING),
            hashing: Arc::default(),
        }
    }
}

impl Passwords {
    pub(super) async fn hash_new(&self, password: &str) -> Result<String, ApiError> {
        if !(MIN_CHARS..=MAX_CHARS).contains(&password.chars().count()) {
            return Err(ApiError::bad_request(format!(
                "a password has {MIN_CHARS} to {MAX_CHARS} characters"
            )));
        }
        let _place = self.waiting.try_acquire().map_err(|_| Retryable::OVERLOADED)?;
        let hash =
            self.in_turn(password, |password| Argon2::default().hash_password(password).ok()).await;
        Ok(hash
            .ok_or(Retryable::Unavailable("the password cannot be set just now; try again"))?
            .to_string())
    }

    /// The login, if this is its password.
    pub(super) async fn check(
        &self,
        store: &Store,
        name: &AccountName,
        password: &str,
    ) -> Result<Option<Login>, ApiError> {
        let _place = self.waiting.try_acquire().map_err(|_| Retryable::OVERLOADED)?;
        let login = store.login(name).await?;
        if self.tries.get_with_by_ref(name, Arc::default).fetch_add(1, Ordering::Relaxed)
            >= MAX_TRIES
        {
            let message =
                "too many wrong passwords; wait a quarter of an hour, or sign in by a link";
            return Err(ApiError::rate_limited(message, TRIES_WINDOW));
        }
        let stored = login.as_ref().and_then(|login| PasswordHash::new(&login.password_hash).ok());
        let is_right = self.in_turn(password, move |password| match stored {
            Some(hash) => Argon2::default().verify_password(password, &hash).ok(),
            // An unknown name takes as long as a wrong password.
            None => Argon2::default().hash_password(password).ok().and(None),
        });
        Ok(is_right.await.and(login).inspect(|_| self.forgive(name)))
    }

    pub(super) fn forgive(&self, name: &AccountName) {
        self.tries.invalidate(name);
    }

    /// Keyboards compose accents differently, so the password is normalised first.
    async fn in_turn<T: Send + 'static>(
        &self,
        password: &str,
        work: impl FnOnce(&[u8]) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        let (password, turn) =
            (password.nfc().collect::<String>(), self.hashing.clone().lock_owned().await);
        let hashed = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(password.as_bytes())
        });
        hashed.await.ok().flatten()
    }
}
