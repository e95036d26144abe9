//! Reading everything from one snapshot, which holds up no write.

use std::io::Write;

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, PgConnection};

use super::tables::{kept_tables, tables_with_data};
use super::{BackupError, Contents};
use crate::store::migrate::schema_version;
use crate::store::pools::LongSession;
use crate::store::{Result, Store};

/// Values are written in the forms that every version of PostgreSQL reads alike. A row security
/// policy is an error rather than a reason to leave rows out.
const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '1min'; SET LOCAL row_security = off;
    SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL bytea_output = hex;
    SET LOCAL max_parallel_workers_per_gather = 0";

pub struct Snapshot {
    session: LongSession,
    pub contents: Contents,
}

impl Store {
    pub async fn snapshot(&self) -> Result<Snapshot, BackupError> {
        let mut session = self.pools.long_session().await?;
        let db = session.connection();
        sqlx::raw_sql(BEGIN).execute(&mut *db).await?;
        let schema_version = schema_version(db).await?.ok_or(BackupError::Unused)?;
        let contents = contents(db, schema_version).await?;
        Ok(Snapshot { session, contents })
    }

    /// Of all accounts. It is never more than their plays, and is far quicker to find.
    pub async fn counted_listens(&self) -> Result<i64> {
        let query = sqlx::query_scalar(
            "SELECT coalesce(sum(listens), 0) FROM spinslip.day_counts WHERE days = 1",
        );
        self.background(async |db| query.fetch_one(db).await).await
    }

    /// Whether there is anything that a backup would save.
    pub async fn holds_data(&self) -> Result<bool> {
        Ok(!self.background(async |db| tables_with_data(db).await).await?.is_empty())
    }
}

impl Snapshot {
    /// Writes the rows of each table in turn, one a line, in the text format of `COPY`.
    pub async fn write_rows(mut self, output: &mut impl Write) -> Result<(), BackupError> {
        for table in &self.contents.tables {
            let (columns, rows) = (table.sql_columns(), table.sql_kept_rows());
            let copy = format!("COPY (SELECT {columns} FROM {rows}) TO STDOUT");
            let mut rows = self.session.connection().copy_out_raw(&copy).await?;
            while let Some(row) = rows.try_next().await? {
                output.write_all(&row)?;
            }
        }
        Ok(())
    }
}

async fn contents(db: &mut PgConnection, schema_version: i64) -> sqlx::Result<Contents> {
    let mut tables = kept_tables(db).await?;
    for table in &mut tables {
        let count = format!("SELECT count(*) FROM {}", table.sql_kept_rows());
        table.rows = sqlx::query_scalar(AssertSqlSafe(count)).fetch_one(&mut *db).await?;
    }
    let plays = sqlx::query_scalar("SELECT count(*) FROM spinslip.plays WHERE NOT deleted");
    let plays = plays.fetch_one(&mut *db).await?;
    let mut key_ids = Vec::new();
    if tables.iter().any(|table| table.name == "connections") {
        let query = sqlx::query_scalar(
            "SELECT key_id FROM spinslip.connections GROUP BY 1 ORDER BY max(coalesce(worked_at, created_at)) DESC",
        );
        key_ids = query.fetch_all(&mut *db).await?;
    }
    // Sequences are outside the snapshot, so these values are past every number in it.
    let sequences = sqlx::query_as(
        "SELECT sequencename::text, last_value FROM pg_sequences
         WHERE schemaname = 'spinslip' AND last_value IS NOT NULL",
    );
    let sequences = sequences.fetch_all(db).await?.into_iter().collect();
    Ok(Contents { schema_version, plays, key_ids, tables, sequences })
}
