//! One PostgreSQL for the whole run, and a database in it for each test.
//!
//! It is the private one of a `spinslip serve`, so the tests run wherever the server does.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use url::Url;
use uuid::Uuid;

use super::{Finished, Process, scratch_dir, spinslip, until};

/// Runs the server until its standard input ends, as it does when the tests exit, and tidies up.
const HOST_SCRIPT: &str = r#"
"$0" serve --listen 127.0.0.1:0 --data-dir "$1" --log-format text --log-level warn 2>&1 </dev/null &
server=$!
exec >&-
read -r _
kill $server; wait $server; rm -rf "$1"
"#;

struct Host {
    data_dir: PathBuf,
    _script: Child,
}

static HOST: LazyLock<Host> = LazyLock::new(|| {
    let data_dir = scratch_dir().keep();
    let mut command = Command::new("/bin/sh");
    command.args(["-c", HOST_SCRIPT, env!("CARGO_BIN_EXE_spinslip")]).arg(&data_dir);
    command.env_clear().envs(std::env::vars().filter(|(name, _)| {
        name == "SPINSLIP_POSTGRES_BIN"
            || !(name == "DATABASE_URL" || name.starts_with("SPINSLIP_"))
    }));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut script = command.spawn().unwrap();

    let lines = BufReader::new(script.stdout.take().unwrap()).lines().map(Result::unwrap);
    let running = lines.inspect(|line| eprintln!("{line}")).any(|line| line.contains("is running"));
    assert!(running, "no PostgreSQL could be started for the tests");
    Host { data_dir, _script: script }
});

/// The folder of the `postgres` that the host found or downloaded, to spare each test a search.
pub fn postgres_binaries() -> PathBuf {
    let started_as = std::fs::read_to_string(HOST.data_dir.join("postgres/data/postmaster.opts"));
    started_as.unwrap().split_once("/postgres \"-D\"").unwrap().0.into()
}

/// The URL of the private PostgreSQL in a data folder with a short path.
pub fn private_database_url(data_dir: &Path) -> Url {
    let mut url =
        Url::parse("postgres://spinslip@localhost:5432/postgres?sslmode=disable").unwrap();
    url.query_pairs_mut().append_pair("host", data_dir.join("postgres").to_str().unwrap());
    url
}

#[derive(Clone)]
pub struct Database {
    pub url: Url,
}

impl Database {
    pub async fn create() -> Self {
        Self::create_with("").await
    }

    /// `options` follow `CREATE DATABASE name`.
    pub async fn create_with(options: &str) -> Self {
        let name = format!("test_{}", Uuid::new_v4().simple());
        let mut database = Self::host();
        database.execute(&format!("CREATE DATABASE {name} TEMPLATE template0 {options}")).await;
        database.url.set_path(&name);
        database
    }

    /// The same database, as a new role of its name that owns only the schema. `options` follow `LOGIN`.
    pub async fn as_schema_owner(&self, options: &str) -> Self {
        let (role, mut url) = (self.name(), self.url.clone());
        self.execute(&format!(
            "CREATE ROLE {role} LOGIN {options}; CREATE SCHEMA spinslip AUTHORIZATION {role}"
        ))
        .await;
        url.set_username(role).unwrap();
        Self { url }
    }

    pub fn host() -> Self {
        Self { url: private_database_url(&HOST.data_dir) }
    }

    pub fn socket_path() -> PathBuf {
        HOST.data_dir.join("postgres/.s.PGSQL.5432")
    }

    pub fn name(&self) -> &str {
        self.url.path().trim_start_matches('/')
    }

    /// Runs a command on it.
    pub async fn run(&self, arguments: &[&str]) -> Finished {
        Process::run(spinslip(arguments).env("DATABASE_URL", self.url.as_str())).await
    }

    pub async fn connect(&self) -> PgConnection {
        PgConnection::connect(self.url.as_str()).await.unwrap()
    }

    pub async fn execute(&self, sql: &str) {
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut self.connect().await).await.unwrap();
    }

    /// A query's one column, as text.
    pub async fn column(&self, sql: &str) -> Vec<String> {
        self.try_column(sql).await.unwrap()
    }

    pub async fn try_column(&self, sql: &str) -> sqlx::Result<Vec<String>> {
        let sql = format!("SELECT value::text FROM ({sql}) AS query (value)");
        let mut connection = PgConnection::connect(self.url.as_str()).await?;
        sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(&mut connection).await
    }

    pub async fn count(&self, table: &str) -> usize {
        self.column(&format!("SELECT count(*) FROM {table}")).await[0].parse().unwrap()
    }

    /// Changes a default, and ends the sessions that still have the old one.
    pub async fn alter(&self, change: &str) {
        let name = self.name();
        Self::host()
            .execute(&format!(
                "ALTER DATABASE {name} {change}; COMMIT;
                 SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
            ))
            .await;
    }

    /// Opens a transaction, whose locks last until the connection is dropped.
    pub async fn hold(&self, sql: &str) -> PgConnection {
        let mut connection = self.connect().await;
        sqlx::raw_sql(AssertSqlSafe(format!("BEGIN; {sql}")))
            .execute(&mut connection)
            .await
            .unwrap();
        connection
    }

    /// Makes a batch with a play on `day` wait before its commit, until the connection is dropped.
    pub async fn hold_batches_on(&self, day: &str) -> PgConnection {
        self.execute(&format!(
            "CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END';
             CREATE TRIGGER wait BEFORE INSERT ON spinslip.changed_days
             FOR EACH ROW WHEN (NEW.day = '{day}') EXECUTE FUNCTION wait()"
        ))
        .await;
        self.hold("SELECT pg_advisory_xact_lock(1)").await
    }

    /// Makes every query that meets a counted listen of `me` sleep for ten minutes.
    pub async fn slow_down_the_history_of_me(&self) {
        self.execute(
            "CREATE FUNCTION slow(account bigint) RETURNS boolean LANGUAGE plpgsql STABLE COST 9999
             AS 'BEGIN IF account = 1 THEN PERFORM pg_sleep(600); END IF; RETURN true; END'",
        )
        .await;
        for table in ["listens", "spellings", "day_counts"] {
            self.execute(&format!(
                "ALTER TABLE spinslip.{table} RENAME TO quick_{table};
                 CREATE VIEW spinslip.{table} AS SELECT * FROM spinslip.quick_{table} WHERE slow(account_id)"
            ))
            .await;
        }
    }

    /// Leaves the marked days to whoever reads next.
    pub async fn remove_the_counting_job(&self) {
        self.execute("DELETE FROM spinslip.jobs WHERE kind = 'count'").await;
    }

    pub async fn sleeping_sessions(&self) -> usize {
        self.count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")
            .await
    }

    pub async fn until_sessions_wait_for_locks(&self, sessions: usize) {
        let enough = async || self.sessions_waiting_for_locks().await >= sessions;
        until("sessions wait for a lock", enough).await;
    }

    /// A commit that accounts share is left out, since it gives way within a moment.
    pub async fn sessions_waiting_for_locks(&self) -> usize {
        let waiting = "pg_stat_activity WHERE datname = current_database()
            AND wait_event_type = 'Lock' AND query NOT LIKE '%admit_batches%'";
        self.count(waiting).await
    }
}
