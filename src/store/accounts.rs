//! Accounts: whose plays these are, and who may see the card.

use std::fmt;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use serde::{Deserialize, Deserializer, Serialize};
use sqlx::{Connection, PgConnection};
use utoipa::ToSchema;

use super::account_id::lock_exclusively;
use super::counting::{begin_counting, delete_derived, start_afresh};
use super::{AccountId, AlertUrl, Identity, Result, Store, StoreError};
use crate::model::RemoteId;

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
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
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
    /// Whether anybody may read every listen, through the ListenBrainz and Last.fm APIs and on the public pages.
    pub public_history: bool,
    /// Whether anybody may see the charts, artists, albums and years in review, at `/u/{account}`.
    pub public_charts: bool,
    #[sqlx(try_from = "String")]
    pub time_zone: TimeZone,
    /// Whether remasters and deluxe, expanded and anniversary editions count with the original.
    pub group_editions: bool,
    /// Whether albums' names may be sent to MusicBrainz, to find their covers.
    pub cover_lookup: bool,
    /// Where new problems are posted.
    pub alert_url: Option<AlertUrl>,
    pub created_at: DateTime<Utc>,
}

impl Account {
    /// What another spinslip knows it by, under whichever address it reaches this server.
    pub fn remote_id(&self) -> RemoteId {
        RemoteId::of(&self.created_at.timestamp_micros().to_string(), &self.name.0)
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AccountList {
    pub accounts: Vec<Account>,
}

/// Settings to change. One that is left out stays as it is.
#[derive(Debug, Default, PartialEq, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AccountChanges {
    pub public: Option<bool>,
    pub public_history: Option<bool>,
    pub public_charts: Option<bool>,
    pub time_zone: Option<TimeZone>,
    pub group_editions: Option<bool>,
    pub cover_lookup: Option<bool>,
    /// Null or a blank turns the posts off.
    #[serde(default, deserialize_with = "new_alert_url")]
    #[schema(value_type = Option<String>)]
    pub alert_url: Option<Option<AlertUrl>>,
}

fn new_alert_url<'de, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<Option<AlertUrl>>, D::Error> {
    AlertUrl::unless_blank(Option::deserialize(field)?).map(Some).map_err(serde::de::Error::custom)
}

/// An account has a row of settings only once one of them has been changed.
macro_rules! accounts {
    () => {
        "SELECT id, name, public, public_history, time_zone, created_at, alert_url,
                coalesce(public_charts, false) AS public_charts,
                coalesce(group_editions, true) AS group_editions, coalesce(cover_lookup, false) AS cover_lookup
         FROM spinslip.accounts LEFT JOIN spinslip.account_settings ON account_id = id"
    };
}

impl Store {
    pub async fn create_account(
        &self,
        name: &AccountName,
        settings: AccountChanges,
    ) -> Result<Account> {
        let create = sqlx::query_scalar(
            "INSERT INTO spinslip.accounts (name) VALUES ($1) ON CONFLICT (name) DO NOTHING RETURNING id",
        );
        let created = self.write(async |db| {
            let mut transaction = db.begin().await?;
            let account = match create.bind(name).fetch_optional(&mut *transaction).await? {
                Some(id) => change(&mut transaction, id, &settings).await?,
                None => None,
            };
            transaction.commit().await.map(|()| account)
        });
        created.await?.ok_or_else(|| StoreError::NameTaken(name.to_string()))
    }

    pub async fn accounts(&self) -> Result<AccountList> {
        let query = sqlx::query_as(concat!(accounts!(), " ORDER BY name"));
        Ok(AccountList { accounts: self.write(async |db| query.fetch_all(db).await).await? })
    }

    pub async fn accounts_with_alerts(&self) -> Result<Vec<Account>> {
        let query = sqlx::query_as(concat!(accounts!(), " WHERE alert_url IS NOT NULL"));
        self.read(async |db| query.fetch_all(db).await).await
    }

    /// The accounts that this person may see and change, by name.
    pub async fn accounts_open_to(&self, identity: Identity) -> Result<Vec<Account>> {
        let only = match identity {
            Identity::Owner { .. } => None,
            Identity::Member(account) => Some(account),
        };
        let query =
            sqlx::query_as(concat!(accounts!(), " WHERE id = $1 OR $1 IS NULL ORDER BY name"));
        self.read(async |db| query.bind(only).fetch_all(db).await).await
    }

    pub async fn account(&self, name: &AccountName) -> Result<Account> {
        let query = sqlx::query_as(concat!(accounts!(), " WHERE name = $1")).bind(name);
        let found = self.read(async |db| query.fetch_optional(db).await).await?;
        found.ok_or_else(|| no_account(name))
    }

    pub async fn account_with_id(&self, id: AccountId) -> Result<Account> {
        self.read(async |db| find(db, id).await).await?.ok_or(StoreError::WriterGone)
    }

    pub async fn change_account(
        &self,
        name: &AccountName,
        mut changes: AccountChanges,
    ) -> Result<Account> {
        let Account { id, group_editions, .. } = self.account(name).await?;
        // Every album's and track's id depends on this setting, so a change has them counted afresh.
        changes.group_editions.take_if(|wanted| *wanted == group_editions);
        let changed = async {
            if changes.group_editions.is_none() {
                return self.write(async |db| change(db, id, &changes).await).await;
            }
            self.counting(id, async |db| {
                let mut transaction = begin_counting(db, id).await?;
                start_afresh(&mut transaction, id).await?;
                let account = change(&mut transaction, id, &changes).await?;
                transaction.commit().await.map(|()| account)
            })
            .await
        };
        self.invalidating_cards(id, changed).await?.ok_or_else(|| no_account(name))
    }

    /// Deletes the account with all its data.
    pub async fn delete_account(&self, account: AccountId) -> Result<()> {
        let delete = sqlx::query(
            "WITH plays AS (DELETE FROM spinslip.plays WHERE account_id = $1),
                  stats AS (DELETE FROM spinslip.song_stats WHERE account_id = $1),
                  matches AS (DELETE FROM spinslip.import_matches WHERE account_id = $1),
                  tombstones AS (DELETE FROM spinslip.tombstones WHERE account_id = $1),
                  batches AS (DELETE FROM spinslip.outbox_batches WHERE account_id = $1),
                  outbox AS (DELETE FROM spinslip.outbox WHERE account_id = $1),
                  remote_listens AS (DELETE FROM spinslip.remote_listens WHERE account_id = $1),
                  revision AS (DELETE FROM spinslip.count_revisions WHERE account_id = $1),
                  marks AS (DELETE FROM spinslip.changed_days WHERE account_id = $1)
             DELETE FROM spinslip.accounts WHERE id = $1",
        );
        let deleted = self.background(async |db| {
            let mut transaction = begin_counting(db, account).await?;
            delete_derived(&mut transaction, account).await?;
            lock_exclusively(&mut transaction, account).await?;
            delete.bind(account).execute(&mut *transaction).await?;
            transaction.commit().await
        });
        self.invalidating_cards(account, deleted).await
    }
}

/// Returns the account as it then is.
async fn change(
    db: &mut PgConnection,
    account: AccountId,
    changes: &AccountChanges,
) -> sqlx::Result<Option<Account>> {
    let query = sqlx::query(
        "WITH changed AS (
             UPDATE spinslip.accounts
             SET public = coalesce($2, public), public_history = coalesce($3, public_history),
                 time_zone = coalesce($4, time_zone)
             WHERE id = $1 RETURNING id
         )
         INSERT INTO spinslip.account_settings AS stored (account_id, group_editions, cover_lookup, public_charts, alert_url)
         SELECT id, coalesce($5, true), coalesce($6, false), coalesce($7, false), $9
         FROM changed WHERE coalesce($5, $6, $7) IS NOT NULL OR $8
         ON CONFLICT (account_id) DO UPDATE
         SET group_editions = coalesce($5, stored.group_editions), cover_lookup = coalesce($6, stored.cover_lookup),
             public_charts = coalesce($7, stored.public_charts), alert_url = CASE WHEN $8 THEN $9 ELSE stored.alert_url END",
    )
    .bind(account)
    .bind(changes.public)
    .bind(changes.public_history)
    .bind(changes.time_zone.map(<&str>::from))
    .bind(changes.group_editions)
    .bind(changes.cover_lookup)
    .bind(changes.public_charts)
    .bind(changes.alert_url.is_some())
    .bind(changes.alert_url.as_ref().and_then(Option::as_ref));
    query.execute(&mut *db).await?;
    find(db, account).await
}

async fn find(db: &mut PgConnection, account: AccountId) -> sqlx::Result<Option<Account>> {
    sqlx::query_as(concat!(accounts!(), " WHERE id = $1")).bind(account).fetch_optional(db).await
}

pub(super) async fn groups_editions(
    db: &mut PgConnection,
    account: AccountId,
) -> sqlx::Result<bool> {
    Ok(find(db, account).await?.is_none_or(|account| account.group_editions))
}

fn no_account(name: &AccountName) -> StoreError {
    StoreError::NotFound(format!("account named {name}"))
}
