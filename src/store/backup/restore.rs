//! Loading a backup in one transaction, so that a failure leaves the database as it was.
//!
//! The schema is built as it stood when the backup was made. Once the rows are in, the later
//! migrations run on them as they would in an upgrade.

use std::io::{BufRead, ErrorKind};

use sqlx::migrate::Migrate;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::tables::{kept_tables, quoted, tables_with_data};
use super::{BackupError, Contents, Table};
use crate::store::Store;
use crate::store::changed_days::mark_every_day;
use crate::store::error::lost_a_lock;
use crate::store::migrate::{latest_schema_version, migrate_to, schema_version};
use crate::store::setup::OpenError;

const BYTES_AT_ONCE: usize = 256 * 1024;

/// A server that runs on the empty database can be in the way of a lock for a moment.
const LOCK_ATTEMPTS: usize = 5;

/// Readers lock a view before its table.
const LOCK_EVERYTHING: &str = "DO $$ DECLARE relation regclass; BEGIN
    FOR relation IN SELECT oid FROM pg_class
        WHERE relnamespace = to_regnamespace('spinslip') AND relkind IN ('r', 'p', 'v') ORDER BY relkind DESC
    LOOP EXECUTE format('LOCK %s', relation); END LOOP;
END $$";

/// The schema itself stays, since the role may have no right to create it again.
const DROP_EVERYTHING: &str = "DO $$ BEGIN EXECUTE (
    SELECT coalesce(string_agg(format('DROP %s IF EXISTS %s CASCADE;', type, identity), ''), '')
    FROM pg_depend, pg_identify_object(classid, objid, 0)
    WHERE refclassid = 'pg_namespace'::regclass AND refobjid = to_regnamespace('spinslip')
      AND type IN ('table', 'view', 'function', 'type')
); END $$";

/// A running server's caches go by these numbers, so none that was given out since the backup may
/// be given out again.
const SKIP_USED_NUMBERS: &str = "
    SELECT setval(name, greatest(nextval(name), (extract(epoch FROM clock_timestamp()) * 1000)::bigint))
    FROM unnest('{spinslip.corrections_number_seq, spinslip.loves_revision_seq}'::regclass[]) name";

impl Store {
    /// `rows` is what `Snapshot::write_rows` wrote. It is read to its end before the commit.
    pub async fn restore(
        &self,
        contents: &Contents,
        rows: &mut impl BufRead,
    ) -> Result<(), BackupError> {
        let mut session = self.pools.long_session().await?;
        let db = session.connection();
        // A database that is in use is refused before any lock can hold its plays up.
        refuse_data(db).await?;
        // No server migrates until this session has ended.
        db.lock().await.map_err(OpenError::from)?;
        let mut transaction = db.begin_with("BEGIN; SET LOCAL statement_timeout = 0").await?;
        let db = &mut *transaction;
        lock_everything(db).await?;
        refuse_data(db).await?;
        let installation = installation(db).await?;
        sqlx::raw_sql(DROP_EVERYTHING).execute(&mut *db).await?;

        migrate_to(db, contents.schema_version).await.map_err(OpenError::from)?;
        load(db, contents, rows).await?;
        migrate_to(db, latest_schema_version()).await.map_err(OpenError::from)?;
        keep_for_running_server(db, installation).await?;
        sqlx::raw_sql(SKIP_USED_NUMBERS).execute(&mut *db).await?;
        let accounts = sqlx::query_scalar("SELECT id FROM spinslip.accounts");
        for account in accounts.fetch_all(&mut *db).await? {
            mark_every_day(db, account).await?;
        }
        sqlx::raw_sql("ANALYZE spinslip.plays").execute(db).await?;
        Ok(transaction.commit().await?)
    }
}

async fn refuse_data(db: &mut PgConnection) -> Result<(), BackupError> {
    let tables = tables_with_data(db).await?;
    let plainest = tables.into_iter().min_by_key(|it| (it != "plays", it != "tokens"));
    plainest.map_or(Ok(()), |table| Err(BackupError::HoldsData(table)))
}

async fn lock_everything(db: &mut PgConnection) -> sqlx::Result<()> {
    let mut attempts = 1;
    loop {
        let mut savepoint = db.begin().await?;
        match sqlx::raw_sql(LOCK_EVERYTHING).execute(&mut *savepoint).await {
            Ok(_) => return savepoint.commit().await,
            Err(error) if lost_a_lock(&error) && attempts < LOCK_ATTEMPTS => attempts += 1,
            Err(error) => return Err(error),
        }
        savepoint.rollback().await?;
    }
}

/// The row as JSON, without its nulls.
async fn installation(db: &mut PgConnection) -> sqlx::Result<String> {
    if schema_version(db).await?.is_none() {
        return Ok("{}".to_owned());
    }
    let query = "SELECT jsonb_strip_nulls(to_jsonb(it))::text FROM spinslip.installation it";
    sqlx::query_scalar(query).fetch_one(db).await
}

/// A server that has started on this database goes on with its own secret, address and key.
async fn keep_for_running_server(db: &mut PgConnection, installation: String) -> sqlx::Result<()> {
    let query = sqlx::query(
        "UPDATE spinslip.installation
         SET jwt_secret = coalesce(own->>'jwt_secret', jwt_secret),
             base_url = coalesce(own->>'base_url', base_url), key_id = (own->>'key_id')::bigint
         FROM CAST($1 AS jsonb) own",
    );
    query.bind(installation).execute(db).await.map(drop)
}

async fn load(
    db: &mut PgConnection,
    contents: &Contents,
    rows: &mut impl BufRead,
) -> Result<(), BackupError> {
    let seeded = "DELETE FROM spinslip.accounts; DELETE FROM spinslip.installation";
    sqlx::raw_sql(seeded).execute(&mut *db).await?;
    let known = kept_tables(db).await?;
    for table in &contents.tables {
        if let Some(known) = known.iter().find(|it| it.name == table.name) {
            let added: Vec<_> =
                table.columns.iter().filter(|it| !known.columns.contains(it)).collect();
            for column in &added {
                tracing::warn!(
                    table = table.name,
                    column,
                    "leaving out a column that is not spinslip's"
                );
                alter(db, table, &format!("ADD {} text", quoted(column))).await?;
            }
            load_table(db, table, rows).await?;
            for column in added {
                alter(db, table, &format!("DROP {}", quoted(column))).await?;
            }
        } else {
            tracing::warn!(table = table.name, "leaving out a table that is not spinslip's");
            (0..table.rows).try_for_each(|_| rows.skip_until(b'\n').map(drop))?;
        }
    }
    if !rows.fill_buf()?.is_empty() {
        return Err(BackupError::File(ErrorKind::InvalidData.into()));
    }
    let set_sequences = sqlx::query(
        "SELECT setval(to_regclass(format('spinslip.%I', name)), value)
         FROM unnest($1::text[], $2::bigint[]) sequences (name, value)",
    );
    let (names, values): (Vec<String>, Vec<i64>) = contents.sequences.clone().into_iter().unzip();
    set_sequences.bind(names).bind(values).execute(db).await?;
    Ok(())
}

async fn alter(db: &mut PgConnection, table: &Table, change: &str) -> sqlx::Result<()> {
    let statement = format!("ALTER TABLE {} {change}", table.sql_name());
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(db).await.map(drop)
}

async fn load_table(
    db: &mut PgConnection,
    table: &Table,
    rows: &mut impl BufRead,
) -> Result<(), BackupError> {
    let statement = format!("COPY {} ({}) FROM STDIN", table.sql_name(), table.sql_columns());
    let mut copy = db.copy_in_raw(&statement).await?;
    let mut bytes = Vec::new();
    for row in 1..=table.rows {
        if rows.read_until(b'\n', &mut bytes)? == 0 {
            return Err(BackupError::File(ErrorKind::UnexpectedEof.into()));
        }
        if bytes.len() >= BYTES_AT_ONCE || row == table.rows {
            copy.send(bytes.as_slice()).await?;
            bytes.clear();
        }
    }
    copy.finish().await?;
    Ok(())
}
