//! The one way in. The native route, the ListenBrainz and Last.fm APIs, imports and replays all
//! hand their plays to `Ingest`, which stamps them with their sender, stores them and counts them.

mod by_hand;
mod group_commit;
mod imported;
mod mending;
mod metrics;
mod rejected;
mod retraction;
mod scrobbles;

use self::group_commit::GroupCommit;
pub use self::imported::ImportedChunk;
pub use self::mending::SentPlay;
pub use self::metrics::IngestMetrics;
pub use self::rejected::{ReplayError, items_of};
pub use self::scrobbles::CheckedScrobbles;
use crate::model::Batch;
use crate::store::{Bearer, Store, StoreError};
use crate::wire::Receipt;

/// The way in that a play of the native route records.
pub const NATIVE_SOURCE: &str = "ingest";

/// It is cheap to clone.
#[derive(Clone)]
pub struct Ingest {
    store: Store,
    group_commit: GroupCommit,
    metrics: IngestMetrics,
}

impl Ingest {
    pub fn new(store: Store) -> Self {
        let group_commit = GroupCommit::new(store.clone());
        Self { store, group_commit, metrics: IngestMetrics::default() }
    }

    pub fn metrics(&self) -> &IngestMetrics {
        &self.metrics
    }

    /// Stores what a token sent. The receipt comes only once the batch is committed.
    pub async fn add_batch(
        &self,
        bearer: &Bearer,
        source: &'static str,
        batch: Batch,
    ) -> Result<Receipt, StoreError> {
        let receipt = self.group_commit.add(bearer, source, batch).await?;
        self.metrics.count_plays(source, &receipt);
        Ok(receipt)
    }
}
