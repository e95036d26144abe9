//! The one row that all instances on a database share.

use rand::distr::{Alphanumeric, SampleString};

use super::{Result, Store};

impl Store {
    /// The generated secret for admin tokens. The first caller's is kept.
    pub async fn jwt_secret(&self) -> Result<String> {
        let read = sqlx::query_scalar("SELECT jwt_secret FROM spinslip.installation");
        let generate = sqlx::query_scalar(
            "UPDATE spinslip.installation SET jwt_secret = coalesce(jwt_secret, $1)
             RETURNING jwt_secret",
        )
        .bind(Alphanumeric.sample_string(&mut rand::rng(), 64));
        self.write(async |db| match read.fetch_one(&mut *db).await? {
            Some(secret) => Ok(secret),
            None => generate.fetch_one(db).await,
        })
        .await
    }

    /// True for exactly one caller in the life of the database.
    pub async fn claim_first_start(&self) -> Result<bool> {
        let started =
            sqlx::query_scalar("SELECT first_started_at IS NOT NULL FROM spinslip.installation");
        let claim = sqlx::query(
            "UPDATE spinslip.installation SET first_started_at = now()
             WHERE first_started_at IS NULL",
        );
        // Reading first lets a server start while its database is read-only.
        self.write(async |db| {
            let started: bool = started.fetch_one(&mut *db).await?;
            Ok(!started && claim.execute(db).await?.rows_affected() == 1)
        })
        .await
    }

    /// Where the server that started last is reached.
    pub async fn base_url(&self) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT base_url FROM spinslip.installation");
        self.write(async |db| query.fetch_one(db).await).await
    }

    pub async fn set_base_url(&self, base_url: &str) -> Result<()> {
        let query = sqlx::query("UPDATE spinslip.installation SET base_url = $1").bind(base_url);
        self.write(async |db| query.execute(db).await.map(drop)).await
    }

    /// The id of the key to connections' credentials that the server started with last, if it had one.
    pub async fn key_id(&self) -> Result<Option<i64>> {
        let query = sqlx::query_scalar("SELECT key_id FROM spinslip.installation");
        self.write(async |db| query.fetch_one(db).await).await
    }

    pub async fn set_key_id(&self, id: Option<i64>) -> Result<()> {
        let query = sqlx::query(
            "UPDATE spinslip.installation SET key_id = $1 WHERE key_id IS DISTINCT FROM $1",
        );
        self.write(async |db| query.bind(id).execute(db).await.map(drop)).await
    }

    /// Checks that the database takes writes. A small update can succeed on a full disk, so the
    /// statement also spills 1 MiB to a temporary file.
    pub async fn probe_writes(&self) -> Result<()> {
        let probe = sqlx::raw_sql(
            "SET LOCAL work_mem = '64kB';
             SELECT count(*) FROM unnest(array_fill(repeat('x', 1024), ARRAY[1024]));
             UPDATE spinslip.installation SET probed_at = now()",
        );
        self.read(async |db| probe.execute(db).await.map(drop)).await
    }
}
