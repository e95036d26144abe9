//! `spinslip cover`

use std::io::{IsTerminal, Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tokio::io::AsyncReadExt;

use super::output::{Output, escape_controls, table, time};
use crate::artwork::{MAX_IMAGE_BYTES, make_cover};
use crate::catalog::EntityId;
use crate::model::{AlbumName, CoverImage};
use crate::store::{Account, Store, StoreError, album_id};

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the covers that you set or removed, and what each look-up found
    List,
    /// Give an album a cover of your own, in place of any other
    Set {
        #[command(flatten)]
        album: Album,
        /// A JPEG, PNG or WebP file, of up to 8 MiB and 4,096 pixels a side
        file: PathBuf,
    },
    /// Write an album's cover to standard output, as a JPEG
    Get(Album),
    /// Remove an album's cover. One that was looked up is not looked up again
    Remove(Album),
    /// Have an album's cover looked up again, also after you removed it
    Retry(Album),
}

#[derive(clap::Args)]
pub struct Album {
    /// The album's artist, as the charts show it
    artist: String,
    /// The album's name
    album: String,
}

pub async fn perform(
    action: Action,
    store: &Store,
    account: Account,
    output: &Output,
) -> Result<()> {
    let account = &account;
    match action {
        Action::List => {
            let covers = store.listed_covers(account.id).await?;
            let rows = covers.iter().map(|cover| {
                let [artist, album] =
                    [&cover.artist, &cover.album].map(|name| escape_controls(name));
                [artist, album, cover.state.replace('_', " "), time(cover.changed_at)]
            });
            let text = table(["ARTIST", "ALBUM", "COVER", "SINCE"], rows, "No covers.");
            output.print(&json!({"covers": covers}), text)
        }
        Action::Set { album, file } => {
            let name = store.album_name(account, album.id(account)).await;
            let name = name.map_err(|error| album.explain(error))?;
            let image = read_cover(&file).await.with_context(|| file.display().to_string())?;
            store.upload_cover(account.id, &name, &image).await?;
            output.print(&json!({"set": name}), format!("Set the cover of {album}."))
        }
        Action::Get(album) => {
            ensure!(!stdout().is_terminal(), "a cover is a picture; add `> cover.jpg` to save it");
            stdout().write_all(&store.large_cover(account, album.id(account)).await?)?;
            Ok(stdout().flush()?)
        }
        Action::Remove(album) => {
            store.remove_cover(account, album.id(account)).await?;
            output
                .print(&json!({"removed": album.name()}), format!("Removed the cover of {album}."))
        }
        Action::Retry(album) => {
            ensure!(
                account.cover_lookup,
                "covers are not looked up for this account; `spinslip account set {} --cover-lookup` turns that on",
                account.name
            );
            let forgotten = store.forget_lookup(account, album.id(account)).await;
            forgotten.map_err(|error| album.explain(error))?;
            let text = format!("The server will look up {album}, unless you have set its cover.");
            output.print(&json!({"retry": album.name()}), text)
        }
    }
}

/// One byte past the limit is enough to refuse a file, however large it is.
async fn read_cover(path: &Path) -> Result<CoverImage> {
    let mut original = Vec::new();
    let file = tokio::fs::File::open(path).await?;
    file.take(MAX_IMAGE_BYTES as u64 + 1).read_to_end(&mut original).await?;
    Ok(make_cover(original).await?)
}

impl Album {
    fn name(&self) -> AlbumName {
        AlbumName { artist: self.artist.clone(), album: self.album.clone() }
    }

    fn id(&self, account: &Account) -> EntityId {
        album_id(&self.name(), account.group_editions)
    }

    fn explain(&self, error: StoreError) -> anyhow::Error {
        match error {
            StoreError::NotFound(_) => anyhow::anyhow!(
                "this account has not listened to {self}; give the artist and then the album, as the charts show them"
            ),
            error => error.into(),
        }
    }
}

impl std::fmt::Display for Album {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "\"{}\" by {}", self.album, self.artist)
    }
}
