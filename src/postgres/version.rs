//! Which version of PostgreSQL will do.

use std::fmt;
use std::path::Path;

use super::runner::Runner;

const OLDEST_MAJOR: u32 = 15;

pub const RESTORE_ADVICE: &str = "to go back to a backup, move the folder `postgres` out of the data folder and run `spinslip restore`";

/// Which major versions will do.
#[derive(Clone, Copy)]
pub enum RequiredVersion {
    AnySupported,
    /// The one that wrote the existing data. No other can open it.
    Exactly(u32),
}

impl RequiredVersion {
    /// Whether `folder` holds such a PostgreSQL, and `runner` can really run it.
    pub async fn is_in(self, folder: &Path, runner: &Runner) -> bool {
        match (self, major_version(folder, runner).await) {
            (_, None) => false,
            (Self::AnySupported, Some(major)) => major >= OLDEST_MAJOR,
            (Self::Exactly(wanted), Some(major)) => major == wanted,
        }
    }

    pub fn advice(self) -> String {
        let (apt, brew, otherwise) = match self {
            Self::AnySupported => ("postgresql".to_owned(), 17, "or set DATABASE_URL"),
            Self::Exactly(major) => (format!("postgresql-{major}"), major, RESTORE_ADVICE),
        };
        format!(
            "install it (`apt install {apt}` or `brew install postgresql@{brew}`), or name its bin \
             folder with --postgres-bin; {otherwise}"
        )
    }
}

impl fmt::Display for RequiredVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AnySupported => write!(formatter, "PostgreSQL {OLDEST_MAJOR} or later"),
            Self::Exactly(major) => write!(formatter, "PostgreSQL {major} (which wrote this data)"),
        }
    }
}

async fn major_version(folder: &Path, runner: &Runner) -> Option<u32> {
    if !folder.is_absolute() || !folder.join("initdb").is_file() {
        return None;
    }
    // It prints, for example, `postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)`.
    let output = runner.command(folder.join("postgres")).arg("-V").output().await.ok()?;
    let version = str::from_utf8(&output.stdout).ok()?.split_whitespace().nth(2)?;
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
