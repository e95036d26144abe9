//! Background work. Jobs wait in PostgreSQL, so any instance may run them and a crash loses none.

mod count;
pub mod covers;
mod job;
mod runner;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use self::count::Count;
use self::covers::{CoverFinder, CoverSettings, FetchCover, LookUpCovers, PruneCovers};
use self::job::Job;
use crate::store::Store;

/// Runs jobs of every kind until `stop`. An instance that may not look covers up leaves that to others.
pub async fn run(
    store: Store,
    covers: &CoverSettings,
    public_url: Option<&str>,
    stop: CancellationToken,
) {
    let mut kinds: Vec<Arc<dyn Job>> = vec![
        Arc::new(Count),
        Arc::new(FetchCover::new(covers.hosts.clone())),
        Arc::new(PruneCovers),
    ];
    if let Some(finder) = CoverFinder::new(covers, public_url) {
        kinds.push(Arc::new(LookUpCovers(finder)));
    }
    runner::run(store, &kinds, stop).await;
}
