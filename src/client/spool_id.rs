//! The name of a spool's folder.

use sha2::{Digest, Sha256};

#[derive(Clone, PartialEq)]
pub struct SpoolId(String);

impl SpoolId {
    /// Spools on disk are found by this, so its derivation must never change.
    pub(super) fn of_account(identity: &str) -> Self {
        Self(hex::encode(&Sha256::digest(identity)[..16]))
    }

    pub(super) fn provisional(profile: &str) -> Self {
        Self(format!("sign-in-{profile}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for SpoolId {
    type Error = hex::FromHexError;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        hex::decode(&id).map(|_| Self(id))
    }
}
