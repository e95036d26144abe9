//! Accounts: whose plays these are, and who may see the card.

use std::fmt;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use sqlx::Connection;
use utoipa::ToSchema;

use super::account_id::lock_exclusively;
use super::{AccountId, Result, Store, StoreError};

/// Up to 32 lower-case letters, digits and hyphens.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(try_from = "String")]
#[schema(pattern = "^[a-z0-9-]{1,32}$", example = "me")]
#[sqlx(transparent)]
pub struct AccountName(String);

impl AccountName {
    /// The account that a new database starts with.
    pub fn me() -> Self {
        Self("me".to_owned())
    }
}

impl TryFrom<String> for AccountName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        if (1..=32).contains(&name.len()) && name.bytes().all(allowed) {
            Ok(Self(name))
        } else {
            Err("an account name is 1 to 32 lower-case letters, digits and hyphens")
        }
    }
}

impl fmt::Display for AccountName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// An IANA time zone.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String", into = "&str")]
#[schema(value_type = String, example = "Europe/Oslo")]
pub struct TimeZone(pub Tz);

impl TryFrom<String> for TimeZone {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        Tz::from_str_insensitive(name.trim())
            .map(Self)
            .map_err(|_| "a time zone is an IANA name such as Europe/Oslo")
    }
}

impl From<TimeZone> for &'static str {
    fn from(time_zone: TimeZone) -> Self {
        time_zone.0.name()
    }
}

#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct Account {
    #[serde(skip)]
    pub id: AccountId,
    pub name: AccountName,
    /// Whether anybody may see the card.
    pub public: bool,
    /// Whether anybody may read every play through the ListenBrainz and Last.fm APIs.
    pub public_history: bool,
    #[sqlx(try_from = "String")]
    pub time_zone: TimeZone,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AccountList {
    pub accounts: Vec<Account>,
}

/// Settings to change. One that is left out stays as it is.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AccountChanges {
    pub public: Option<bool>,
    pub public_history: Option<bool>,
    pub time_zone: Option<TimeZone>,
}

impl Store {
    pub async fn create_account(
        &self,
        name: &AccountName,
        settings: AccountChanges,
    ) -> Result<Account> {
        let query = sqlx::query_as(
            "INSERT INTO spinslip.accounts (name, public, public_history, time_zone)
             VALUES ($1, coalesce($2, true), coalesce($3, false), coalesce($4, 'UTC'))
             ON CONFLICT (name) DO NOTHING RETURNING *",
        )
        .bind(name)
        .bind(settings.public)
        .bind(settings.public_history)
        .bind(settings.time_zone.map(<&str>::from));
        let created = self.write(async |db| query.fetch_optional(db).await).await?;
        created.ok_or_else(|| StoreError::NameTaken(name.to_string()))
    }

    pub async fn accounts(&self) -> Result<AccountList> {
        let query = sqlx::query_as("SELECT * FROM spinslip.accounts ORDER BY name");
        Ok(AccountList { accounts: self.write(async |db| query.fetch_all(db).await).await? })
    }

    pub async fn account(&self, name: &AccountName) -> Result<Account> {
        let query = sqlx::query_as("SELECT * FROM spinslip.accounts WHERE name = $1").bind(name);
        let found = self.read(async |db| query.fetch_optional(db).await).await?;
        found.ok_or_else(|| no_account(name))
    }

    pub async fn change_account(
        &self,
        name: &AccountName,
        changes: AccountChanges,
    ) -> Result<Account> {
        let query = sqlx::query_as(
            "UPDATE spinslip.accounts
             SET public = coalesce($2, public), public_history = coalesce($3, public_history),
                 time_zone = coalesce($4, time_zone)
             WHERE name = $1 RETURNING *",
        )
        .bind(name)
        .bind(changes.public)
        .bind(changes.public_history)
        .bind(changes.time_zone.map(<&str>::from));
        let changed = self.write(async |db| query.fetch_optional(db).await).await?;
        let account: Account = changed.ok_or_else(|| no_account(name))?;
        self.last_writes.note(account.id);
        Ok(account)
    }

    /// Deletes the account with all its data.
    pub async fn delete_account(&self, account: AccountId) -> Result<()> {
        // The account's row is deleted first, since its lock waits for any update of the totals.
        let delete_row = sqlx::query("DELETE FROM spinslip.accounts WHERE id = $1").bind(account);
        let delete_data = sqlx::query(
            "WITH plays AS (DELETE FROM spinslip.plays WHERE account_id = $1),
                  stats AS (DELETE FROM spinslip.song_stats WHERE account_id = $1),
                  matches AS (DELETE FROM spinslip.import_matches WHERE account_id = $1),
                  tombstones AS (DELETE FROM spinslip.tombstones WHERE account_id = $1),
                  marks AS (DELETE FROM spinslip.changed_days WHERE account_id = $1),
                  days AS (DELETE FROM spinslip.counted_days WHERE account_id = $1)
             DELETE FROM spinslip.totals WHERE account_id = $1",
        )
        .bind(account);
        self.background(async |db| {
            let mut transaction = db.begin().await?;
            lock_exclusively(&mut transaction, account).await?;
            delete_row.execute(&mut *transaction).await?;
            delete_data.execute(&mut *transaction).await?;
            transaction.commit().await
        })
        .await?;
        self.last_writes.note(account);
        Ok(())
    }
}

fn no_account(name: &AccountName) -> StoreError {
    StoreError::NotFound(format!("account named {name}"))
}
