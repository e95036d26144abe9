//! Ingest tokens: making, rotating, revoking and recognising them.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::{Connection, FromRow, PgConnection, Row};
use utoipa::ToSchema;
use uuid::Uuid;

use super::health::note_old_token;
use super::token_secret::LegacyDigest;
use super::{AccountId, AccountName, Result, Store, StoreError, TokenHash, TokenSecret, Writer};
use crate::model::RemoteId;

/// The label of the token that a new server makes by itself.
pub const FIRST_START_LABEL: &str = "first start";

/// What a token is for: 1 to 200 characters on one line.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(try_from = "String")]
#[schema(example = "phone")]
#[sqlx(transparent)]
pub struct Label(String);

impl Label {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for Label {
    fn default() -> Self {
        Self("unnamed".to_owned())
    }
}

impl TryFrom<String> for Label {
    type Error = &'static str;

    fn try_from(label: String) -> Result<Self, Self::Error> {
        let label = label.trim();
        if (1..=200).contains(&label.chars().count()) && !label.contains(char::is_control) {
            Ok(Self(label.to_owned()))
        } else {
            Err("a label is 1 to 200 characters, with no control characters")
        }
    }
}

/// For how many seconds a rotated token still works: at most a year.
#[derive(Debug, Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(try_from = "i64")]
#[schema(minimum = 0, maximum = 31_536_000)]
pub struct Grace(i64);

impl TryFrom<i64> for Grace {
    type Error = &'static str;

    fn try_from(seconds: i64) -> Result<Self, Self::Error> {
        match seconds {
            0..=31_536_000 => Ok(Self(seconds)),
            _ => Err("a grace is 0 to 31536000 seconds"),
        }
    }
}

/// The one thing that a token may do. A token without a scope may do both.
#[derive(
    Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, sqlx::Type, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum Scope {
    /// Only send plays
    Send,
    /// Only read the history
    Read,
}

impl Scope {
    /// What a token with this scope, or with none, may do.
    pub fn describe(scope: Option<Self>) -> &'static str {
        match scope {
            Some(Self::Send) => "send only",
            Some(Self::Read) => "read only",
            None => "send, read and delete",
        }
    }
}

#[derive(Debug, Default, Deserialize, ToSchema, FromRow)]
#[serde(deny_unknown_fields)]
pub struct TokenRequest {
    pub label: Option<Label>,
    pub scope: Option<Scope>,
    /// Allows Last.fm's older, hashed sign-in. The database then holds enough to sign in with.
    #[serde(default)]
    pub legacy_auth: bool,
}

/// The only time that a token's secret is shown.
#[derive(Serialize, ToSchema)]
pub struct NewToken {
    pub id: Uuid,
    pub label: Label,
    pub scope: Option<Scope>,
    pub token: TokenSecret,
}

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct Token {
    pub id: Uuid,
    pub label: Label,
    pub scope: Option<Scope>,
    pub legacy_auth: bool,
    pub created_at: DateTime<Utc>,
    /// Right to within two minutes.
    pub last_used_at: Option<DateTime<Utc>>,
    /// The end of the grace, for a token that was rotated.
    pub expires_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct TokenList {
    pub tokens: Vec<Token>,
}

/// Who presented a token.
#[derive(Debug, Clone, FromRow)]
pub struct Bearer {
    pub token_id: Uuid,
    pub account_id: AccountId,
    pub account_name: AccountName,
    pub scope: Option<Scope>,
    /// The sender's id, which stays the same through the token's rotations.
    pub sender: String,
    /// The account at another spinslip that this request relays for.
    #[sqlx(skip)]
    pub origin: Option<RemoteId>,
}

impl From<&Bearer> for Writer {
    fn from(bearer: &Bearer) -> Self {
        Self { account: bearer.account_id, token: Some(bearer.token_id), origin: bearer.origin }
    }
}

impl Store {
    pub async fn create_token(
        &self,
        account: AccountId,
        request: TokenRequest,
    ) -> Result<NewToken> {
        self.write(async |db| insert_token(db, account, request, None).await).await
    }

    /// The tokens that work now, oldest first.
    pub async fn tokens(&self, account: AccountId) -> Result<TokenList> {
        let query = sqlx::query_as(
            "SELECT id, label, scope, legacy_md5 IS NOT NULL AS legacy_auth, created_at, last_used_at, expires_at
             FROM spinslip.live_tokens
             WHERE account_id = $1 ORDER BY created_at, id",
        )
        .bind(account);
        Ok(TokenList { tokens: self.write(async |db| query.fetch_all(db).await).await? })
    }

    /// Replaces a token with a new one of the same sender and scope. A second rotation of the old
    /// token can shorten its grace, but not lengthen it.
    pub async fn rotate_token(
        &self,
        account: AccountId,
        id: Uuid,
        grace: Grace,
    ) -> Result<NewToken> {
        let retire = sqlx::query(
            "UPDATE spinslip.live_tokens
             SET expires_at = least(expires_at, now() + $3 * interval '1 second')
             WHERE account_id = $1 AND id = $2
             RETURNING label, scope, sender, legacy_md5 IS NOT NULL AS legacy_auth",
        )
        .bind(account)
        .bind(id)
        .bind(grace.0);
        // A token with no grace is deleted here too, so that a clock set back cannot revive it.
        let sweep = sqlx::query(
            "DELETE FROM spinslip.tokens WHERE account_id = $1 AND expires_at <= now()",
        )
        .bind(account);
        let rotated = self.write(async |db| {
            let mut transaction = db.begin().await?;
            let Some(old) = retire.fetch_optional(&mut *transaction).await? else {
                return Ok(None);
            };
            sweep.execute(&mut *transaction).await?;
            let (request, sender) = (TokenRequest::from_row(&old)?, old.try_get("sender")?);
            let token = insert_token(&mut transaction, account, request, sender).await?;
            transaction.commit().await?;
            Ok(Some(token))
        });
        rotated.await?.ok_or_else(|| no_token(id))
    }

    pub async fn revoke_token(&self, account: AccountId, id: Uuid) -> Result<()> {
        let query = sqlx::query("DELETE FROM spinslip.tokens WHERE account_id = $1 AND id = $2")
            .bind(account)
            .bind(id);
        match self.write(async |db| query.execute(db).await).await?.rows_affected() {
            0 => Err(no_token(id)),
            _ => Ok(()),
        }
    }

    pub async fn legacy_digests(&self, account: &AccountName) -> Result<Vec<LegacyDigest>> {
        let query = sqlx::query_scalar(
            "SELECT legacy_md5 FROM spinslip.live_tokens
             WHERE account_id = (SELECT id FROM spinslip.accounts WHERE name = $1) AND legacy_md5 IS NOT NULL",
        )
        .bind(account);
        self.read(async |db| query.fetch_all(db).await).await
    }

    /// Looks up a token or its session key, and notes its use at most once a minute.
    pub async fn bearer(&self, token: TokenHash) -> Result<Option<Bearer>> {
        let find = sqlx::query(
            "SELECT token.id AS token_id, account_id, account.name AS account_name, scope, sender,
                    (last_used_at > now() - interval '1 minute') IS TRUE AS use_is_noted
             FROM spinslip.live_tokens token
             JOIN spinslip.accounts account ON account.id = token.account_id
             WHERE $1 IN (sha256, session_sha256)",
        )
        .bind(token.0);
        let note_use = sqlx::query(
            "UPDATE spinslip.tokens SET last_used_at = now() WHERE $1 IN (sha256, session_sha256)",
        )
        .bind(token.0);
        self.write(async |db| {
            // The notes may fail, since a read-only database can still serve reads.
            let Some(row) = find.fetch_optional(&mut *db).await? else {
                let _ = note_old_token(db, token).await;
                return Ok(None);
            };
            if !row.try_get("use_is_noted")? {
                let _ = note_use.execute(db).await;
            }
            Bearer::from_row(&row).map(Some)
        })
        .await
    }
}

/// If `sender` is `None`, the database gives the token a new sender id.
pub(super) async fn insert_token(
    db: &mut PgConnection,
    account: AccountId,
    request: TokenRequest,
    sender: Option<&str>,
) -> sqlx::Result<NewToken> {
    let (token, label) = (TokenSecret::generate(), request.label.unwrap_or_default());
    let id = sqlx::query_scalar(
        "INSERT INTO spinslip.tokens (account_id, label, sha256, session_sha256, legacy_md5, scope, sender)
         VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id",
    )
    .bind(account)
    .bind(&label)
    .bind(token.hash().0)
    .bind(token.session_key().hash().0)
    .bind(request.legacy_auth.then(|| token.legacy_digest()))
    .bind(request.scope)
    .bind(sender)
    .fetch_one(db)
    .await?;
    Ok(NewToken { id, label, scope: request.scope, token })
}

fn no_token(id: Uuid) -> StoreError {
    StoreError::NotFound(format!("token {id} in this account"))
}
