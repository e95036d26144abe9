//! The settings that say which database to use, and opening it.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::builder::BoolishValueParser;
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use url::Url;

use super::logging;
use crate::connections::KeySource;
use crate::postgres::{IfMissing, PrivatePostgres, default_data_dir};
use crate::store::{Connections, Schema, Store};

/// Where Supabase's transaction pooler listens.
const TRANSACTION_POOLER_PORT: u16 = 6543;

#[derive(clap::Args)]
#[command(next_help_heading = "Database")]
pub struct DatabaseArgs {
    /// Your own PostgreSQL, 15 or later. Prefer the variable: other users can see arguments
    #[arg(long, global = true, value_name = "URL", env = "DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,

    /// Where backups and the key to connections are kept, and a private PostgreSQL runs when there is no URL [default: the platform's data folder]
    #[arg(long, global = true, value_name = "DIR", env = "SPINSLIP_DATA_DIR")]
    data_dir: Option<PathBuf>,

    /// The folder with `postgres` and `initdb` [default: found, or else downloaded]
    #[arg(long, global = true, value_name = "DIR", env = "SPINSLIP_POSTGRES_BIN")]
    postgres_bin: Option<PathBuf>,

    /// Never run a private PostgreSQL, as on a host whose disk does not last
    #[arg(long, global = true, env = "SPINSLIP_REQUIRE_DATABASE_URL", value_parser = BoolishValueParser::new())]
    require_database_url: bool,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Server {
        connections: u32,
    },
    Command,
    /// The database is neither created nor upgraded.
    Inspect,
    /// A private database is created even if the folder has lost one, and none is upgraded.
    Restore,
}

impl DatabaseArgs {
    /// Opens the database for a short command, whether or not the server is up.
    pub async fn with_store<T>(&self, work: impl AsyncFnOnce(&Store) -> Result<T>) -> Result<T> {
        self.with_store_for(Purpose::Command, work).await
    }

    /// Opens the database, does `work`, and closes it again however that went.
    pub async fn with_store_for<T>(
        &self,
        purpose: Purpose,
        work: impl AsyncFnOnce(&Store) -> Result<T>,
    ) -> Result<T> {
        let (connections, schema) = match purpose {
            Purpose::Server { connections } => (Connections::Divided(connections), Schema::Upgrade),
            Purpose::Command => (Connections::Shared(2), Schema::Upgrade),
            Purpose::Inspect | Purpose::Restore => (Connections::Shared(2), Schema::LeaveAlone),
        };
        if let Connections::Shared(_) = connections {
            logging::init_for_command();
        }
        let open_and_work = async |options: PgConnectOptions| {
            let store =
                Store::open(options.application_name("spinslip"), connections, schema).await?;
            let outcome = work(&store).await;
            store.close().await;
            outcome
        };
        if let Some(url) = &self.database_url {
            return open_and_work(connect_options(url)?).await;
        }
        let postgres = self.private_postgres(purpose).await?;
        let outcome = open_and_work(postgres.connect_options()).await;
        postgres.stop().await;
        outcome
    }

    /// Where the plays are kept, for a person to read.
    pub fn describe(&self) -> Result<String> {
        Ok(match self.database_url {
            Some(_) => "your PostgreSQL, in the schema spinslip".to_owned(),
            None => format!("a private PostgreSQL in {}", self.data_dir()?.display()),
        })
    }

    /// A shell command that runs `arguments` on this same database. It never holds the URL.
    pub fn command_line(&self, arguments: &str) -> String {
        let program = std::env::args().next().unwrap_or_else(|| "spinslip".to_owned());
        let mut line = format!("{} {arguments}", shell_words::quote(&program));
        if self.database_url.is_some() {
            return format!("{line}   # with DATABASE_URL set as for this server");
        }
        for (flag, path) in [("--data-dir", &self.data_dir), ("--postgres-bin", &self.postgres_bin)]
        {
            if let Some(path) = path {
                line = format!("{line} {flag} {}", shell_words::quote(&path.to_string_lossy()));
            }
        }
        line
    }

    /// On a host whose disk does not last, a key in a file would be lost at the next start.
    pub fn key_source(&self) -> Result<KeySource> {
        let is_lasting = !self.require_database_url || self.data_dir.is_some();
        KeySource::new(self.data_dir().ok().filter(|_| is_lasting))
    }

    pub fn is_private(&self) -> bool {
        self.database_url.is_none() && !self.require_database_url
    }

    /// The folder of the private PostgreSQL, or one that was named beside a URL.
    pub fn data_folder(&self) -> Option<PathBuf> {
        self.data_dir().ok().filter(|_| self.is_private() || self.data_dir.is_some())
    }

    fn data_dir(&self) -> Result<PathBuf> {
        let chosen = self.data_dir.clone().or_else(default_data_dir);
        chosen.context("this user has no home folder; set --data-dir or DATABASE_URL")
    }

    async fn private_postgres(&self, purpose: Purpose) -> Result<PrivatePostgres> {
        ensure!(
            !self.require_database_url,
            "DATABASE_URL is not set, and SPINSLIP_REQUIRE_DATABASE_URL rules out a private PostgreSQL"
        );
        let (data_dir, binaries) = (self.data_dir()?, self.postgres_bin.clone());
        let if_missing = match purpose {
            Purpose::Server { .. } => {
                return PrivatePostgres::for_server(&data_dir, binaries).await;
            }
            Purpose::Command => IfMissing::CreateFirst,
            Purpose::Inspect => IfMissing::Refuse,
            Purpose::Restore => IfMissing::Create,
        };
        PrivatePostgres::for_command(&data_dir, binaries, if_missing).await
    }
}

/// No message repeats the URL, which holds a password.
fn connect_options(url: &str) -> Result<PgConnectOptions> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "postgres" | "postgresql"));
    let Some(url) = url.filter(|url| url.fragment().is_none() && !url.path().contains('@')) else {
        bail!(
            "DATABASE_URL must look like postgres://user:password@host:5432/database, with any \
             / ? # or @ in the password percent-encoded"
        );
    };
    let options = PgConnectOptions::from_url(&url)
        .map_err(|error| anyhow!("DATABASE_URL is not valid: {error}"))?;
    ensure!(
        options.get_port() != TRANSACTION_POOLER_PORT || !options.get_host().contains(".supabase."),
        "DATABASE_URL names Supabase's transaction pooler (port 6543), which cannot keep prepared \
         statements; use the session pooler or the direct connection, on port 5432"
    );
    Ok(options)
}
