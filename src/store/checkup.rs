//! What `spinslip doctor` asks the database.

use chrono::{DateTime, TimeDelta, Utc};

use super::backup::BackupStatus;
use super::migrate::{latest_schema_version, schema_version};
use super::setup::Durability;
use super::{Result, Store, StoreError};

pub struct Checkup {
    pub server: DatabaseServer,
    pub durability: Durability,
    /// How far the database's clock is ahead of this machine's.
    pub clock_ahead: TimeDelta,
    /// `None` if spinslip has never used the database.
    pub schema_version: Option<i64>,
    /// The rest is asked only of a schema that this release knows.
    pub history: Option<History>,
    pub backups: Option<BackupStatus>,
    pub write_failure: Option<StoreError>,
}

#[derive(sqlx::FromRow)]
pub struct DatabaseServer {
    pub major_version: i32,
    pub now: DateTime<Utc>,
    /// Of spinslip's tables and their indexes.
    pub bytes: i64,
    pub damaged_pages: i64,
    pub free_connections: i64,
}

#[derive(sqlx::FromRow)]
pub struct History {
    pub plays: i64,
    /// The latest time that a server has written down by its own clock.
    pub last_active_at: Option<DateTime<Utc>>,
    /// Those that players sent this week, dated over five minutes after they arrived.
    pub plays_from_the_future: i64,
}

const SERVER: &str = "
    SELECT current_setting('server_version_num')::integer / 10000 AS major_version, now(),
           (SELECT coalesce(sum(pg_total_relation_size(oid)), 0)::bigint FROM pg_class
            WHERE relnamespace = to_regnamespace('spinslip') AND relkind = 'r') AS bytes,
           (SELECT coalesce(checksum_failures, 0) FROM pg_stat_database
            WHERE datname = current_database()) AS damaged_pages,
           current_setting('max_connections')::bigint - current_setting('superuser_reserved_connections')::bigint
             - (SELECT sum(numbackends)::bigint FROM pg_stat_database) AS free_connections";

const HISTORY: &str = "
    SELECT count(*) FILTER (WHERE NOT deleted) AS plays,
           (SELECT max(last_at) FROM spinslip.sync_log) AS last_active_at,
           count(*) FILTER (WHERE NOT deleted AND import_id IS NULL AND received_at > now() - interval '7 days'
                            AND seen_at > received_at + interval '5 minutes') AS plays_from_the_future
    FROM spinslip.plays";

impl Store {
    pub async fn checkup(&self) -> Result<Checkup> {
        let durability = self.durability().await?;
        let server: DatabaseServer =
            self.read(async |db| sqlx::query_as(SERVER).fetch_one(db).await).await?;
        let clock_ahead = server.now - Utc::now();
        let schema_version = self.read(async |db| schema_version(db).await).await?;
        let (history, backups, write_failure) = Default::default();
        let mut checkup = Checkup {
            server,
            durability,
            clock_ahead,
            schema_version,
            history,
            backups,
            write_failure,
        };
        if schema_version == Some(latest_schema_version()) {
            let history = self.background(async |db| sqlx::query_as(HISTORY).fetch_one(db).await);
            checkup.history = Some(history.await?);
            checkup.backups = Some(self.backup_status().await?);
            checkup.write_failure = self.probe_writes().await.err();
        }
        Ok(checkup)
    }
}
