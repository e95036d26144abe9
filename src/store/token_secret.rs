//! An ingest token's secret and its stored form. Neither has `Debug`, to keep both out of logs.

use rand::distr::{Alphanumeric, SampleString};
use serde::Serialize;
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

const PREFIX: &str = "spinslip_";

/// About 238 bits, so a fast unsalted hash is enough.
const RANDOM_CHARS: usize = 40;

#[derive(Serialize, ToSchema)]
pub struct TokenSecret(String);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TokenHash(pub(super) [u8; 32]);

impl TokenSecret {
    pub(super) fn generate() -> Self {
        Self(format!("{PREFIX}{}", Alphanumeric.sample_string(&mut rand::rng(), RANDOM_CHARS)))
    }

    /// `None` for text that cannot be a token, which spares the database a look-up.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        (text.strip_prefix(PREFIX)?.len() == RANDOM_CHARS).then(|| Self(text.to_owned()))
    }

    pub fn hash(&self) -> TokenHash {
        TokenHash(Sha256::digest(&self.0).into())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}
