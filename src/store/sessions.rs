//! What lets the owner into the pages: single-use links, and the sessions they are spent on.

use rand::distr::{Alphanumeric, SampleString};
use sha2::{Digest, Sha256};

use super::{Result, Store};

#[derive(Clone, Copy)]
pub enum OwnerCredential {
    Link,
    Session,
}

impl OwnerCredential {
    pub const fn lifetime_minutes(self) -> i32 {
        match self {
            Self::Link => 10,
            Self::Session => 12 * 60,
        }
    }

    fn kind(self) -> &'static str {
        match self {
            Self::Link => "link",
            Self::Session => "session",
        }
    }
}

impl Store {
    /// Returns the secret, of which only a hash is kept.
    pub async fn issue_credential(&self, credential: OwnerCredential) -> Result<String> {
        let secret = Alphanumeric.sample_string(&mut rand::rng(), 40);
        let query = sqlx::query(
            "WITH swept AS (DELETE FROM spinslip.owner_passes WHERE expires_at <= now())
             INSERT INTO spinslip.owner_passes (sha256, kind, expires_at)
             VALUES ($1, $2, now() + $3 * interval '1 minute')",
        )
        .bind(hash(&secret))
        .bind(credential.kind())
        .bind(credential.lifetime_minutes());
        self.write(async |db| query.execute(db).await).await?;
        Ok(secret)
    }

    pub async fn is_valid_credential(
        &self,
        credential: OwnerCredential,
        secret: &str,
    ) -> Result<bool> {
        let sql = "SELECT true FROM spinslip.owner_passes WHERE sha256 = $1 AND kind = $2 AND expires_at > now()";
        self.finds_credential(sql, credential, secret).await
    }

    /// Deletes the credential and returns whether it was valid, so that it works only once.
    pub async fn consume_credential(
        &self,
        credential: OwnerCredential,
        secret: &str,
    ) -> Result<bool> {
        let sql = "DELETE FROM spinslip.owner_passes WHERE sha256 = $1 AND kind = $2 AND expires_at > now()
             RETURNING true";
        self.finds_credential(sql, credential, secret).await
    }

    async fn finds_credential(
        &self,
        sql: &'static str,
        credential: OwnerCredential,
        secret: &str,
    ) -> Result<bool> {
        let query = sqlx::query(sql).bind(hash(secret)).bind(credential.kind());
        Ok(self.read(async |db| query.fetch_optional(db).await).await?.is_some())
    }
}

fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}
