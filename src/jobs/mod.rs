//! Background work. Jobs wait in PostgreSQL, so any instance may run them and a crash loses none.

mod count;
pub mod covers;
mod job;
mod runner;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use self::count::Count;
use self::covers::{CoverHosts, FetchCover};
use self::job::Job;
use crate::store::Store;

/// Runs jobs of every kind until `stop`.
pub async fn run(store: Store, cover_hosts: CoverHosts, stop: CancellationToken) {
    let kinds: Vec<Arc<dyn Job>> = vec![Arc::new(FetchCover::new(cover_hosts)), Arc::new(Count)];
    runner::run(store, &kinds, stop).await;
}
