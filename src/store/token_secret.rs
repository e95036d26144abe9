//! An ingest token's secret and what derives from it. None has `Debug`, to keep them out of logs.

use md5::Md5;
use rand::distr::{Alphanumeric, SampleString};
use serde::Serialize;
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

const PREFIX: &str = "spinslip_";

/// This makes 36 characters, the most that some players keep. It is 160 bits, so a fast unsalted
/// hash is enough.
const RANDOM_CHARS: usize = 27;

/// The tokens of the first release still work.
const FORMER_RANDOM_CHARS: usize = 40;

#[derive(Serialize, ToSchema)]
pub struct TokenSecret(String);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TokenHash(pub(super) [u8; 32]);

/// A token's MD5 in hex, from which Last.fm's older sign-ins derive their proofs.
#[derive(sqlx::Type)]
#[sqlx(transparent)]
pub struct LegacyDigest(String);

impl LegacyDigest {
    /// The session key, if `auth_token` is `md5(username + md5(token))`.
    pub fn sign_in(&self, username: &str, auth_token: &str) -> Option<TokenSecret> {
        self.key_if_proven(format!("{username}{}", self.0), auth_token)
    }

    /// The session key, if Audioscrobbler's `proof` is `md5(md5(token) + time)`.
    pub fn shake_hands(&self, time: &str, proof: &str) -> Option<TokenSecret> {
        self.key_if_proven(format!("{}{time}", self.0), proof)
    }

    fn key_if_proven(&self, text: String, its_md5: &str) -> Option<TokenSecret> {
        let expected = hex::encode(Md5::digest(text));
        // Hashes are compared, so that a timing attack learns nothing about the proof.
        (Sha256::digest(expected) == Sha256::digest(its_md5.to_ascii_lowercase()))
            .then(|| self.session_key())
    }

    /// Clients keep this key for good, so its derivation must never change.
    fn session_key(&self) -> TokenSecret {
        TokenSecret(hex::encode(&Sha256::digest(format!("session key of {}", self.0))[..16]))
    }
}

impl TokenSecret {
    pub(super) fn generate() -> Self {
        Self(format!("{PREFIX}{}", Alphanumeric.sample_string(&mut rand::rng(), RANDOM_CHARS)))
    }

    /// `None` for text that cannot be a token, which spares the database a look-up.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        matches!(text.strip_prefix(PREFIX)?.len(), RANDOM_CHARS | FORMER_RANDOM_CHARS)
            .then(|| Self(text.to_owned()))
    }

    /// A Last.fm session key has the 32 hex digits that clients expect.
    pub fn parse_session_key(text: &str) -> Option<Self> {
        (text.len() == 32).then(|| Self(text.to_owned()))
    }

    /// The key is always the same for one token, so it needs no row of its own and ends with the token.
    pub fn session_key(&self) -> Self {
        self.legacy_digest().session_key()
    }

    pub(super) fn legacy_digest(&self) -> LegacyDigest {
        LegacyDigest(hex::encode(Md5::digest(&self.0)))
    }

    pub fn hash(&self) -> TokenHash {
        TokenHash(Sha256::digest(&self.0).into())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}
