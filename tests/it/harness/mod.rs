//! Starts what the tests need. Nothing has to be running beforehand.

mod api;
mod artwork;
mod database;
mod events;
mod files;
mod link;
mod musicbrainz;
mod owner;
mod page;
mod process;
mod samples;
mod server;
mod snapshot;
mod socket;

use std::time::{Duration, Instant};

pub use api::{Api, Reply};
pub use artwork::{ArtworkHost, Colour, png_in};
pub use database::{Database, postgres_binaries, private_database_url};
pub use events::Events;
pub use files::{sample_export, zip_of};
pub use link::{Link, LinkState};
pub use musicbrainz::MusicBrainz;
pub use owner::Owner;
pub use page::{Form, Page};
pub use process::{Finished, Process, as_owner_of, is_alive, run_in, scratch_dir, spinslip};
pub use samples::{listen, play, play_at, plays, stat, stats, with};
pub use server::{Fixture, JWT_SECRET, Server, jwt};
pub use snapshot::snapshot_filters;
pub use socket::RawRequest;

/// How long anything may take before a test calls it stuck.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until `probe` gives a value.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = probe().await {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(15)).await;
    }
}

/// Polls until `condition` holds.
pub async fn until(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    eventually(what, async || condition().await.then_some(())).await;
}
