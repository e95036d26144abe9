//! Last.fm's sign-in by approval: a player gets a request token, a person approves it, and the
//! player exchanges it for a session key.

use chrono::{DateTime, TimeDelta, Utc};
use sha2::{Digest, Sha256};
use sqlx::{Connection, FromRow, Row};

use super::sessions::hash;
use super::tokens::insert_token;
use super::{AccountId, AccountName, Label, Result, Scope, Store, TokenRequest, TokenSecret};

const LIFETIME: TimeDelta = TimeDelta::hours(1);

/// It holds its time of issue, 80 random bits and a checksum, in the 32 characters that cmusfm
/// copies. Anybody may ask for one, so none is stored until it is approved.
pub struct RequestToken([u8; 16]);

impl RequestToken {
    pub fn issue() -> Self {
        let mut bytes: [u8; 16] = rand::random();
        bytes[..4].copy_from_slice(&(Utc::now().timestamp() as u32).to_be_bytes());
        Self(with_checksum(bytes))
    }

    /// `None` for text that was mistyped, or is another service's token.
    pub fn parse(text: &str) -> Option<Self> {
        let bytes = hex::FromHex::from_hex(text.trim()).ok()?;
        let token = Self(bytes);
        // Another instance's clock may be a little ahead.
        let is_issued = token.expires_at() < Utc::now() + LIFETIME + TimeDelta::minutes(5);
        (is_issued && with_checksum(bytes) == bytes).then_some(token)
    }

    pub fn has_expired(&self) -> bool {
        self.expires_at() <= Utc::now()
    }

    pub fn reveal(&self) -> String {
        hex::encode(self.0)
    }

    fn expires_at(&self) -> DateTime<Utc> {
        let seconds = u32::from_be_bytes(std::array::from_fn(|index| self.0[index]));
        DateTime::UNIX_EPOCH + TimeDelta::seconds(seconds.into()) + LIFETIME
    }
}

fn with_checksum(mut bytes: [u8; 16]) -> [u8; 16] {
    let digest = Sha256::digest(&bytes[..14]);
    bytes[14..].copy_from_slice(&digest[..2]);
    bytes
}

#[derive(FromRow)]
pub struct Approval {
    pub account_id: AccountId,
    /// Whether the player has fetched its session key.
    pub is_spent: bool,
}

impl Store {
    /// False if it had been approved already.
    pub async fn approve(
        &self,
        token: &RequestToken,
        account: AccountId,
        label: &Label,
        scope: Option<Scope>,
    ) -> Result<bool> {
        let query = sqlx::query(
            "WITH swept AS (DELETE FROM spinslip.approvals WHERE expires_at < now() - interval '1 day')
             INSERT INTO spinslip.approvals (sha256, account_id, label, scope, expires_at)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
        );
        let query = query.bind(hash(&token.reveal())).bind(account).bind(label).bind(scope);
        let approved = self.write(async |db| query.bind(token.expires_at()).execute(db).await);
        Ok(approved.await?.rows_affected() > 0)
    }

    pub async fn approval(&self, token: &RequestToken) -> Result<Option<Approval>> {
        let query =
            sqlx::query_as("SELECT account_id, is_spent FROM spinslip.approvals WHERE sha256 = $1");
        self.read(async |db| query.bind(hash(&token.reveal())).fetch_optional(db).await).await
    }

    /// Creates the token that was approved, once, and returns its account and its session key.
    pub async fn spend_approval(
        &self,
        token: &RequestToken,
    ) -> Result<Option<(AccountName, TokenSecret)>> {
        let spend = sqlx::query(
            "UPDATE spinslip.approvals SET is_spent = true WHERE sha256 = $1 AND NOT is_spent
             RETURNING account_id, (SELECT name FROM spinslip.accounts WHERE id = account_id),
                 label, scope, false AS legacy_auth",
        );
        self.write(async |db| {
            let mut transaction = db.begin().await?;
            let spent = spend.bind(hash(&token.reveal())).fetch_optional(&mut *transaction).await?;
            let Some(row) = spent else { return Ok(None) };
            let (account, request) = (row.try_get("account_id")?, TokenRequest::from_row(&row)?);
            let created = insert_token(&mut transaction, account, request, None).await?;
            transaction.commit().await?;
            Ok(Some((row.try_get("name")?, created.token.session_key())))
        })
        .await
    }
}
