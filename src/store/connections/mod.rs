//! Connections to other services: making, listing, changing and removing them.

mod freeze;
mod leases;
mod outbox;
mod polls;

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{Connection as _, FromRow};
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::leases::{ConnectionLease, FailureStreak, LeasedConnection};
pub use self::outbox::{Queued, SetAsideList};
use super::account_id::lock_exclusively;
use super::{AccountId, Result, Store, StoreError};
use crate::model::{ConnectionState, Direction, RemoteId, Service};

pub const MAX_CONNECTIONS: i64 = 20;

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct Connection {
    pub id: Uuid,
    pub kind: Service,
    pub direction: Direction,
    pub url: String,
    /// The account at the service, if it says.
    pub user_name: Option<String>,
    pub every_seconds: Option<i32>,
    pub state: ConnectionState,
    /// Plays that have yet to be passed on.
    pub waiting: i64,
    /// Plays that the service has refused.
    pub set_aside: i64,
    pub last_error: Option<String>,
    pub failing_since: Option<DateTime<Utc>>,
    /// When the service last answered as it should.
    pub worked_at: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
    /// The plays that it has refused since it last took one.
    #[serde(skip)]
    pub refusals: i32,
    #[serde(skip)]
    #[sqlx(flatten)]
    pub secrets: SealedSecrets,
}

#[derive(Debug, FromRow)]
pub struct SealedSecrets {
    #[sqlx(rename = "secrets")]
    pub bytes: Vec<u8>,
    pub key_id: i64,
}

/// What a sign-in at the service has settled.
pub struct ConnectionSettings {
    pub id: Uuid,
    pub url: String,
    pub user_name: Option<String>,
    pub remote: RemoteId,
    pub secrets: SealedSecrets,
    pub every_seconds: Option<i32>,
}

impl Connection {
    pub fn name(&self) -> &str {
        self.kind.name_at(&self.url)
    }
}

impl Store {
    /// Every batch that commits after this is queued for the connection, since it waits for those
    /// in flight.
    pub async fn add_connection(
        &self,
        account: AccountId,
        (kind, direction): (Service, Direction),
        settings: &ConnectionSettings,
        bookmark: Option<&str>,
    ) -> Result<()> {
        let query = sqlx::query(
            "WITH added AS (
                 INSERT INTO spinslip.connections (account_id, id, url, user_name, remote, secrets, key_id,
                     every_seconds, kind, direction, bookmark, sender)
                 SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, CASE $10 WHEN 'in' THEN right($2::text, 12) END
                 WHERE (SELECT count(*) FROM spinslip.connections WHERE account_id = $1) < $12
                 RETURNING sender
             ),
             senders AS (
                 INSERT INTO spinslip.senders (account_id, id, label)
                 SELECT $1, sender, $13 FROM added WHERE sender IS NOT NULL
             )
             SELECT FROM added",
        );
        let query = (settings.bind(query.bind(account)).bind(kind).bind(direction))
            .bind(bookmark)
            .bind(MAX_CONNECTIONS)
            .bind(kind.name_at(&settings.url));
        let added = self.write(async |db| {
            let mut transaction = db.begin().await?;
            lock_exclusively(&mut transaction, account).await?;
            let added = query.fetch_optional(&mut *transaction).await?;
            transaction.commit().await.map(|()| added)
        });
        added.await?.map(drop).ok_or(StoreError::TooManyConnections)
    }

    /// Oldest first.
    pub async fn connections(&self, account: AccountId) -> Result<Vec<Connection>> {
        let query = sqlx::query_as(
            "SELECT id, kind, direction, url, user_name, every_seconds, state, last_error, failing_since,
                    worked_at, created_at, refusals, secrets, key_id, queued + batched AS waiting, set_aside
             FROM spinslip.connections connection,
             LATERAL (
                 SELECT count(*) - count(refusal) AS queued, count(refusal) AS set_aside FROM spinslip.outbox
                 WHERE account_id = $1 AND connection_id = connection.id
             ) outbox,
             LATERAL (
                 SELECT coalesce(sum(plays), 0) AS batched FROM spinslip.outbox_batches
                 WHERE account_id = $1 AND connection_id = connection.id AND NOT is_from_remote
             ) batches
             WHERE account_id = $1 ORDER BY created_at, id",
        );
        self.read(async |db| query.bind(account).fetch_all(db).await).await
    }

    pub async fn connection(&self, account: AccountId, id: Uuid) -> Result<Connection> {
        let found = self.connections(account).await?.into_iter().find(|it| it.id == id);
        found.ok_or_else(|| no_connection(id))
    }

    /// The bookmark and what waits stay. A worker that has the old credential loses its lease.
    pub async fn change_connection(
        &self,
        account: AccountId,
        settings: &ConnectionSettings,
    ) -> Result<()> {
        let query = sqlx::query(concat!(
            "UPDATE spinslip.connections
             SET (url, user_name, remote, secrets, key_id, every_seconds) = ($3, $4, $5, $6, $7, $8),
                 run_at = now(), lease = NULL, ",
            leases::worked!(),
            " WHERE account_id = $1 AND id = $2",
        ));
        let query = settings.bind(query.bind(account));
        match self.write(async |db| query.execute(db).await).await?.rows_affected() {
            0 => Err(no_connection(settings.id)),
            _ => Ok(()),
        }
    }

    /// What waits is no longer passed on. The plays that it fetched stay.
    pub async fn remove_connection(&self, account: AccountId, id: Uuid) -> Result<()> {
        let remove =
            sqlx::query("DELETE FROM spinslip.connections WHERE account_id = $1 AND id = $2");
        // A long queue takes a while to empty, which batches need not wait for.
        let empty = sqlx::query(
            "WITH batches AS (DELETE FROM spinslip.outbox_batches WHERE account_id = $1 AND connection_id = $2)
             DELETE FROM spinslip.outbox WHERE account_id = $1 AND connection_id = $2",
        );
        let removed = self.background(async |db| {
            let mut transaction = db.begin().await?;
            lock_exclusively(&mut transaction, account).await?;
            let removed = remove.bind(account).bind(id).execute(&mut *transaction).await?;
            transaction.commit().await?;
            empty.bind(account).bind(id).execute(db).await.map(|_| removed)
        });
        match removed.await?.rows_affected() {
            0 => Err(no_connection(id)),
            _ => Ok(()),
        }
    }
}

type Query<'a> = sqlx::query::Query<'a, sqlx::Postgres, sqlx::postgres::PgArguments>;

impl ConnectionSettings {
    fn bind<'a>(&self, query: Query<'a>) -> Query<'a> {
        let Self { id, url, user_name, remote, secrets, every_seconds } = self;
        let query = query.bind(id).bind(url).bind(user_name).bind(remote);
        query.bind(&secrets.bytes).bind(secrets.key_id).bind(every_seconds)
    }
}

fn no_connection(id: Uuid) -> StoreError {
    StoreError::NotFound(format!("connection {id} in this account"))
}
