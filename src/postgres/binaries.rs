//! Finding PostgreSQL's programs.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::download::download;
use super::folder::DataFolder;
use super::runner::Runner;

const OLDEST_MAJOR: u32 = 15;

/// Where packages put it: Debian, Red Hat, Homebrew on either processor, Postgres.app.
const INSTALL_PATTERNS: [&str; 5] = [
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
];

/// Which major versions will do.
#[derive(Clone, Copy)]
pub enum Wanted {
    AnySupported,
    /// The one that wrote the existing data. No other can open it.
    Exactly(u32),
}

impl Wanted {
    /// Whether `folder` holds such a PostgreSQL, and `runner` can really run it.
    pub async fn is_in(self, folder: &Path, runner: &Runner) -> bool {
        match (self, major_version(folder, runner).await) {
            (_, None) => false,
            (Self::AnySupported, Some(major)) => major >= OLDEST_MAJOR,
            (Self::Exactly(wanted), Some(major)) => major == wanted,
        }
    }

    fn advice(self) -> String {
        let (apt, brew) = match self {
            Self::AnySupported => ("postgresql".to_owned(), "postgresql@17".to_owned()),
            Self::Exactly(major) => (format!("postgresql-{major}"), format!("postgresql@{major}")),
        };
        format!(
            "install it (`apt install {apt}` or `brew install {brew}`), name its bin folder with \
             --postgres-bin, or set DATABASE_URL"
        )
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AnySupported => write!(formatter, "PostgreSQL {OLDEST_MAJOR} or later"),
            Self::Exactly(major) => write!(formatter, "PostgreSQL {major} (which wrote this data)"),
        }
    }
}

/// The folder with `postgres` and `initdb`: the chosen one, else an earlier download, else an
/// installed one, else a new download.
pub async fn find(folder: &DataFolder, chosen: Option<&Path>, wanted: Wanted) -> Result<PathBuf> {
    if let Some(chosen) = chosen {
        let chosen = std::path::absolute(chosen)?;
        ensure!(
            wanted.is_in(&chosen, &folder.runner).await,
            "{} holds no {wanted} that {} can run; {}",
            chosen.display(),
            folder.runner,
            wanted.advice()
        );
        return Ok(chosen);
    }
    for candidate in candidates(&folder.downloads()) {
        if wanted.is_in(&candidate, &folder.runner).await {
            return Ok(candidate);
        }
    }
    download(folder, wanted).await.map_err(|error| {
        anyhow!("found no {wanted} and could not download it ({error:#}); {}", wanted.advice())
    })
}

fn candidates(downloads: &Path) -> Vec<PathBuf> {
    let downloaded = format!("{}/*/bin", glob::Pattern::escape(&downloads.to_string_lossy()));
    let patterns = [downloaded.as_str()].into_iter().chain(INSTALL_PATTERNS);
    let newest_first =
        |matches: glob::Paths| matches.flatten().collect::<Vec<_>>().into_iter().rev();
    let path = std::env::var_os("PATH").unwrap_or_default();
    patterns
        .flat_map(glob::glob)
        .flat_map(newest_first)
        .chain(std::env::split_paths(&path))
        .collect()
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
