//! The job that looks up covers for the albums of the accounts that asked for it.
//!
//! The database has one such job, so its lease makes all accounts and instances share one rate.

use std::time::Duration;

use anyhow::Result;
use futures_util::future::BoxFuture;
use tokio::time::{Instant, sleep_until};

use super::finder::CoverFinder;
use crate::jobs::job::Job;
use crate::model::CoverImage;
use crate::services::musicbrainz::{AlbumSearch, Mbid};
use crate::store::{ClaimedJob, Lookup, Store, WantedAlbum};

/// MusicBrainz allows one request a second. This is counted from its last reply, so that a delay
/// on the way cannot bring two requests closer.
const SEARCH_INTERVAL: Duration = Duration::from_secs(1);

/// Accounts take turns of this many albums, and a newly heard album waits for one round at most.
const ALBUMS_PER_TURN: u32 = 5;

/// Misses expire, since people keep adding covers to the archive.
const MISS_EXPIRY: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// After this many failures in a row the album is postponed, so that it cannot hold up the rest.
const ATTEMPTS_BEFORE_POSTPONING: i32 = 3;
const POSTPONEMENT: Duration = Duration::from_secs(60 * 60);

pub struct LookUpCovers(pub CoverFinder);

impl Job for LookUpCovers {
    fn kind(&self) -> &'static str {
        "look_up_covers"
    }

    fn run<'a>(&'a self, store: &'a Store, job: &'a ClaimedJob) -> BoxFuture<'a, Result<()>> {
        // The last holder of the lease may have searched a moment ago.
        let next_search_at = Instant::now() + SEARCH_INTERVAL;
        Box::pin(Run { finder: &self.0, store, job, next_search_at }.until_none_is_wanted())
    }
}

struct Run<'a> {
    finder: &'a CoverFinder,
    store: &'a Store,
    job: &'a ClaimedJob,
    next_search_at: Instant,
}

impl Run<'_> {
    async fn until_none_is_wanted(mut self) -> Result<()> {
        let mut has_progressed = false;
        loop {
            let albums = self.store.albums_wanting_covers(ALBUMS_PER_TURN).await?;
            if albums.is_empty() {
                return Ok(());
            }
            for album in &albums {
                match self.look_up(album).await {
                    Ok(()) => has_progressed = true,
                    // Ending well resets the attempts, so only failures in a row lengthen the backoff.
                    Err(error) if has_progressed => {
                        tracing::info!("pausing the look-up of covers: {error:#}");
                        return Ok(());
                    }
                    Err(error) => {
                        if self.job.attempts >= ATTEMPTS_BEFORE_POSTPONING {
                            self.keep(album, Lookup::AgainAfter(POSTPONEMENT)).await?;
                        }
                        return Err(error);
                    }
                }
            }
        }
    }

    async fn look_up(&mut self, album: &WantedAlbum) -> Result<()> {
        let releases = album.release_mbids.iter().copied().map(Mbid::Release);
        let groups = album.release_group_mbids.iter().copied().map(Mbid::ReleaseGroup);
        for mbid in releases.chain(groups) {
            if !self.may_ask_about(album).await? {
                return Ok(());
            }
            if let Some(image) = self.finder.front(mbid).await? {
                return self.keep(album, Lookup::Found(image)).await;
            }
        }
        let mut found = None;
        if let Some(search) = AlbumSearch::new(&album.name.artist, &album.name.album) {
            sleep_until(self.next_search_at).await;
            if !self.may_ask_about(album).await? {
                return Ok(());
            }
            found = self.by_search(&search).await?;
        }
        self.keep(album, found.map_or(Lookup::AgainAfter(MISS_EXPIRY), Lookup::Found)).await
    }

    async fn by_search(&mut self, search: &AlbumSearch<'_>) -> Result<Option<CoverImage>> {
        let hit = self.finder.search(search).await;
        self.next_search_at = Instant::now() + SEARCH_INTERVAL;
        match hit? {
            Some(mbid) => self.finder.front(mbid).await,
            None => Ok(None),
        }
    }

    /// Since the album was listed, its owner may have turned the look-up off, or another instance
    /// may have taken the job.
    async fn may_ask_about(&self, album: &WantedAlbum) -> Result<bool> {
        self.store.renew_lease(self.job.lease).await?;
        Ok(self.store.allows_cover_lookup(album.account).await?)
    }

    async fn keep(&self, album: &WantedAlbum, lookup: Lookup) -> Result<()> {
        Ok(self.store.keep_lookup(self.job.lease, album, &lookup).await?)
    }
}
