//! Opening a database: checking that it will do.

use std::time::Duration;

use sqlx::migrate::MigrateError;
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection, Row};
use tokio::time::timeout;

use super::error::describe;
use super::migrate::migrate;
use super::{Connections, Result, Store};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const SECOND_SESSION_TIMEOUT: Duration = Duration::from_secs(2);
const OLDEST_VERSION_NUM: i32 = 150_000;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot connect to the database at {address}: {reason}")]
    Unreachable { address: String, reason: String },
    #[error("the database is PostgreSQL {0}, and spinslip needs 15 or later")]
    TooOld(i32),
    #[error(
        "the database's encoding is {0}, which cannot hold every title; create it with ENCODING 'UTF8'"
    )]
    Encoding(String),
    #[error(
        "the database is behind a pooler in transaction or statement mode, which loses the settings, \
         locks and prepared statements of a session; use pool_mode = session, or connect directly"
    )]
    TransactionPooling,
    #[error("a newer spinslip has upgraded this database; run that version or a later one")]
    FromTheFuture,
    #[error("cannot set up the schema spinslip: {0}")]
    Setup(String),
}

impl From<sqlx::Error> for OpenError {
    fn from(error: sqlx::Error) -> Self {
        Self::Setup(describe(&error))
    }
}

impl From<MigrateError> for OpenError {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMissing(_) => Self::FromTheFuture,
            MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => error.into(),
            error => Self::Setup(error.to_string()),
        }
    }
}

/// What opening a database does to its schema.
#[derive(Clone, Copy)]
pub enum Schema {
    Upgrade,
    /// It may then be that of any release, or be missing.
    LeaveAlone,
}

/// The server-wide settings that decide whether a commit survives a power cut.
#[derive(sqlx::FromRow)]
pub struct Durability {
    pub fsync: bool,
    pub full_page_writes: bool,
}

impl Store {
    /// Safe when several processes do so at once.
    pub async fn open(
        options: PgConnectOptions,
        connections: Connections,
        schema: Schema,
    ) -> Result<Self, OpenError> {
        // PgBouncer refuses this start-up parameter, and no float is stored.
        let options = options.extra_float_digits(None);
        let mut connection = connect(&options).await?;
        check_sessions_are_kept(&mut connection, &options).await?;
        check_suitable(&mut connection).await?;
        if let Schema::Upgrade = schema {
            migrate(&mut connection).await?;
        }
        connection.close().await?;
        Ok(Self::connect_lazily(&options, connections))
    }

    pub async fn durability(&self) -> Result<Durability> {
        let query = sqlx::query_as(
            "SELECT current_setting('fsync')::boolean AS fsync,
                    current_setting('full_page_writes')::boolean AS full_page_writes",
        );
        self.write(async |db| query.fetch_one(db).await).await
    }
}

async fn connect(options: &PgConnectOptions) -> Result<PgConnection, OpenError> {
    let reason = match timeout(CONNECT_TIMEOUT, PgConnection::connect_with(options)).await {
        Ok(Ok(connection)) => return Ok(connection),
        Ok(Err(error)) => describe(&error),
        Err(_) => format!("no answer in {} seconds", CONNECT_TIMEOUT.as_secs()),
    };
    let address = match options.get_socket() {
        Some(folder) => folder.display().to_string(),
        None => format!("{}:{}", options.get_host(), options.get_port()),
    };
    Err(OpenError::Unreachable { address, reason })
}

/// Detects a transaction-mode pooler: two open connections share a backend pid, or one's pid
/// changes. The queries are unprepared, so that nothing is left in a pooled session.
async fn check_sessions_are_kept(
    first: &mut PgConnection,
    options: &PgConnectOptions,
) -> Result<(), OpenError> {
    async fn session_of(db: &mut PgConnection) -> sqlx::Result<i32> {
        sqlx::raw_sql("SELECT pg_backend_pid()").fetch_one(db).await?.try_get(0)
    }
    let session = session_of(first).await?;
    let ask_second = async {
        let mut second = PgConnection::connect_with(options).await?;
        let session = session_of(&mut second).await?;
        second.close().await.map(|()| session)
    };
    // A failed second connection is no evidence of pooling, so the error is ignored.
    let other = timeout(SECOND_SESSION_TIMEOUT, ask_second).await.ok().and_then(Result::ok);
    if other == Some(session) || session_of(first).await? != session {
        return Err(OpenError::TransactionPooling);
    }
    Ok(())
}

async fn check_suitable(db: &mut PgConnection) -> Result<(), OpenError> {
    let (version_num, encoding): (i32, String) = sqlx::query_as(
        "SELECT current_setting('server_version_num')::integer, current_setting('server_encoding')",
    )
    .fetch_one(db)
    .await?;
    if version_num < OLDEST_VERSION_NUM {
        return Err(OpenError::TooOld(version_num / 10_000));
    }
    // UTF8 and SQL_ASCII can store any text. Another encoding would fail some batch on every retry.
    match encoding.as_str() {
        "UTF8" | "SQL_ASCII" => Ok(()),
        _ => Err(OpenError::Encoding(encoding)),
    }
}
