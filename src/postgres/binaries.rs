//! Finding PostgreSQL's programs.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::download::download;
use super::folder::DataFolder;
use super::version::RequiredVersion;

/// Where packages put it: Debian, Red Hat, Homebrew on either processor, Postgres.app.
const INSTALL_PATTERNS: [&str; 5] = [
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
];

/// The folder with `postgres` and `initdb`: the chosen one, else an earlier download, else an
/// installed one, else a new download.
pub async fn find(
    folder: &DataFolder,
    chosen: Option<&Path>,
    wanted: RequiredVersion,
) -> Result<PathBuf> {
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
