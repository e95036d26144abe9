//! The one way in. The native route, the ListenBrainz and Last.fm APIs, connections, imports and
//! replays all hand their plays to `Ingest`, which stamps them with their sender and stores them.

mod by_hand;
mod edits;
mod group_commit;
mod imported;
mod mending;
mod metrics;
mod polled;
mod rejected;
mod scrobbles;
mod sync_log;

use self::group_commit::GroupCommit;
pub use self::imported::ImportedChunk;
pub use self::mending::SentPlay;
pub use self::metrics::IngestMetrics;
pub use self::polled::Polled;
pub use self::rejected::{ReplayError, items_of};
pub use self::scrobbles::{CheckedScrobbles, sent_through};
use self::sync_log::SyncLog;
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
    sync_log: SyncLog,
}

impl Ingest {
    pub fn new(store: Store) -> Self {
        let group_commit = GroupCommit::new(store.clone());
        Self {
            store,
            group_commit,
            metrics: IngestMetrics::default(),
            sync_log: SyncLog::default(),
        }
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
        self.sync_log.note_request(bearer.account_id, &bearer.sender, &receipt);
        Ok(receipt)
    }
}
