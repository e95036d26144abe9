//! Bringing the schema up to date, also while other instances serve from it.

use std::time::{Duration, Instant};

use sqlx::PgConnection;
use sqlx::migrate::{MigrateError, Migrator};

use super::error::lost_a_lock;

/// While a migration waits for a table, the batches of other instances queue behind it. It must
/// give way well before their own time limit, or they would be refused.
const SET_LOCK_TIMEOUT: &str = "SET lock_timeout = '1500ms'";

/// The pause between attempts lets the batches that were blocked by the migration commit.
const PAUSE: Duration = Duration::from_secs(1);

const MAX_WAIT: Duration = Duration::from_secs(15 * 60);

pub(super) async fn migrate(db: &mut PgConnection) -> Result<(), MigrateError> {
    let migrator = migrator(db).await?;
    // A read-only database would refuse even a run that has nothing to do.
    if schema_version(db).await?.is_some() && is_up_to_date(db, &migrator).await? {
        return Ok(());
    }
    sqlx::raw_sql(SET_LOCK_TIMEOUT).execute(&mut *db).await?;
    let started = Instant::now();
    loop {
        // The migrator holds an advisory lock throughout, also while it creates the schema.
        match migrator.run(&mut *db).await {
            Err(MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _))
                if lost_a_lock(&error) && started.elapsed() < MAX_WAIT =>
            {
                tracing::warn!("upgrading the database has to wait for other work in it");
                // This also sends the failed migration's rollback.
                sqlx::Connection::ping(db).await?;
                tokio::time::sleep(PAUSE).await;
            }
            outcome => return outcome,
        }
    }
}

/// This runs inside a restore's transaction, so no migration may need to be outside one.
pub(super) async fn migrate_to(db: &mut PgConnection, version: i64) -> Result<(), MigrateError> {
    migrator(db).await?.run_to(version, db).await
}

pub fn latest_schema_version() -> i64 {
    migrations().iter().map(|migration| migration.version).max().unwrap_or_default()
}

/// The last migration that the database has, unless spinslip has never used it.
pub(super) async fn schema_version(db: &mut PgConnection) -> sqlx::Result<Option<i64>> {
    let has_table = sqlx::query_scalar("SELECT to_regclass('spinslip.migrations') IS NOT NULL");
    if has_table.fetch_one(&mut *db).await? {
        return sqlx::query_scalar("SELECT max(version) FROM spinslip.migrations")
            .fetch_one(db)
            .await;
    }
    Ok(None)
}

fn migrations() -> Migrator {
    sqlx::migrate!()
}

async fn migrator(db: &mut PgConnection) -> sqlx::Result<Migrator> {
    let mut migrator = migrations();
    migrator.dangerous_set_table_name("spinslip.migrations");
    // Even `IF NOT EXISTS` needs the right to create, which a role that was only handed the schema
    // does not have.
    if sqlx::query_scalar("SELECT to_regnamespace('spinslip') IS NULL").fetch_one(db).await? {
        migrator.create_schema("spinslip");
    }
    Ok(migrator)
}

async fn is_up_to_date(db: &mut PgConnection, migrator: &Migrator) -> sqlx::Result<bool> {
    let applied: Vec<Vec<u8>> =
        sqlx::query_scalar("SELECT checksum FROM spinslip.migrations ORDER BY version")
            .fetch_all(db)
            .await?;
    Ok(migrator.iter().map(|migration| &*migration.checksum).eq(applied.iter().map(Vec::as_slice)))
}
