//! The cache of shrunk artwork.

use sha2::{Digest, Sha256};
use sqlx::Connection;

use super::jobs::commit_if_leased;
use super::{AccountId, Lease, Result, Store};

/// The pages show years of listening, and a cover takes about 10 kB.
const MAX_COVERS: i64 = 5000;

/// The hash of an artwork URL. In a path it is in hex.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, sqlx::Type)]
#[sqlx(transparent, no_pg_array)]
pub struct CoverKey([u8; 32]);

impl CoverKey {
    pub fn of(artwork_url: &str) -> Self {
        Self(Sha256::digest(artwork_url).into())
    }

    pub fn from_hex(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text).ok().map(Self)
    }

    pub fn to_hex(self) -> String {
        hex::encode(self.0)
    }
}

#[derive(sqlx::FromRow)]
pub struct StoredCover {
    pub key: CoverKey,
    pub failed: bool,
    /// Only if images were asked for.
    pub jpeg: Option<Vec<u8>>,
}

impl Store {
    /// A fetch that failed is remembered for an hour, and then counts as never tried.
    pub async fn covers(
        &self,
        account: AccountId,
        keys: &[CoverKey],
        with_images: bool,
    ) -> Result<Vec<StoredCover>> {
        let query = sqlx::query_as(
            "SELECT url_sha256 AS key, jpeg IS NULL AS failed, CASE WHEN $3 THEN jpeg END AS jpeg
             FROM spinslip.covers
             WHERE account_id = $1 AND url_sha256 = ANY ($2)
               AND (jpeg IS NOT NULL OR fetched_at > now() - interval '1 hour')",
        )
        .bind(account)
        .bind(keys.iter().map(|key| key.0).collect::<Vec<_>>())
        .bind(with_images);
        self.read(async |db| query.fetch_all(db).await).await
    }

    /// Keeps a cover or, given none, the fact that it could not be had.
    pub async fn keep_cover(
        &self,
        lease: Lease,
        account: AccountId,
        key: CoverKey,
        jpeg: Option<&[u8]>,
    ) -> Result<()> {
        let keep = sqlx::query(
            "INSERT INTO spinslip.covers AS kept (account_id, url_sha256, jpeg) VALUES ($1, $2, $3)
             ON CONFLICT (account_id, url_sha256) DO UPDATE
             SET jpeg = coalesce(excluded.jpeg, kept.jpeg), fetched_at = now()",
        )
        .bind(account)
        .bind(key)
        .bind(jpeg);
        let trim = sqlx::query(
            "DELETE FROM spinslip.covers WHERE account_id = $1 AND url_sha256 IN (
                 SELECT url_sha256 FROM spinslip.covers WHERE account_id = $1
                 ORDER BY fetched_at DESC OFFSET $2
             )",
        )
        .bind(account)
        .bind(MAX_COVERS);
        let kept = self.background(async |db| {
            let mut transaction = db.begin().await?;
            keep.execute(&mut *transaction).await?;
            trim.execute(&mut *transaction).await?;
            commit_if_leased(transaction, lease).await
        });
        self.invalidating_cards(account, kept).await?
    }
}
