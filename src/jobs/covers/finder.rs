//! Asking MusicBrainz and the Cover Art Archive.

use anyhow::{Context, Result};
use reqwest::StatusCode;
use url::Url;

use super::CoverSettings;
use super::fetch::{FetchError, Fetcher, USER_AGENT};
use crate::artwork::make_cover;
use crate::model::CoverImage;
use crate::services::musicbrainz::{AlbumSearch, Mbid};

/// Its methods return `None` when a service has no answer, and an error when it could not say.
pub struct CoverFinder {
    musicbrainz_url: Url,
    musicbrainz: Fetcher,
    archive_url: Url,
    archive: Fetcher,
}

impl CoverFinder {
    /// `None` unless covers may be fetched from the archive, without which a search is of no use.
    pub fn new(settings: &CoverSettings, contact: Option<&str>) -> Option<Self> {
        let user_agent =
            contact.map_or(USER_AGENT.to_owned(), |contact| format!("{USER_AGENT} ( {contact} )"));
        settings.hosts.allows(&settings.archive_url).then(|| Self {
            musicbrainz_url: settings.musicbrainz_url.clone(),
            // Following a redirect would be a second request within the second.
            musicbrainz: Fetcher::new(None, &user_agent),
            archive_url: settings.archive_url.clone(),
            archive: Fetcher::new(Some(settings.hosts.clone()), &user_agent),
        })
    }

    pub async fn search(&self, search: &AlbumSearch<'_>) -> Result<Option<Mbid>> {
        let reply = answer(self.musicbrainz.get(search.url(&self.musicbrainz_url)).await);
        let Some(reply) = reply.context("MusicBrainz gave no answer")? else { return Ok(None) };
        search.only_match(&reply).context("MusicBrainz's answer cannot be read")
    }

    pub async fn front(&self, mbid: Mbid) -> Result<Option<CoverImage>> {
        let reply = match self.archive.get(mbid.front_url(&self.archive_url)).await {
            Err(FetchError::Status(StatusCode::NOT_FOUND)) => None,
            reply => answer(reply).context("the Cover Art Archive gave no answer")?,
        };
        let Some(original) = reply else { return Ok(None) };
        let image = make_cover(original).await;
        Ok(image
            .inspect_err(|error| tracing::info!("a cover that was found is no use: {error}"))
            .ok())
    }
}

/// Asking again would not help after these refusals, so they count as "nothing found".
fn answer(reply: Result<Vec<u8>, FetchError>) -> Result<Option<Vec<u8>>, FetchError> {
    match reply {
        Err(FetchError::Status(StatusCode::BAD_REQUEST) | FetchError::TooLarge) => Ok(None),
        reply => reply.map(Some),
    }
}
