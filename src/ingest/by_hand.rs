//! Plays that somebody types into a page.

use chrono::Utc;

use super::Ingest;
use crate::model::{Checked, Play, Provenance};
use crate::store::{AccountId, BatchWrite, HeldConnection, StoreError, Writer};
use crate::wire::Receipt;

/// It is the way in, and the sender's id and label.
const SOURCE: &str = "by_hand";

impl Ingest {
    /// Says how many are new.
    pub async fn add_by_hand(
        &self,
        account: AccountId,
        plays: &[Checked<Play>],
    ) -> Result<usize, StoreError> {
        let provenance = Provenance {
            source: SOURCE.to_owned(),
            sender: Some(SOURCE.to_owned()),
            received_at: Some(Utc::now()),
            ..Provenance::default()
        };
        self.add_from_a_page(account, plays, &provenance).await
    }

    pub(super) async fn add_from_a_page(
        &self,
        account: AccountId,
        plays: &[Checked<Play>],
        provenance: &Provenance,
    ) -> Result<usize, StoreError> {
        let write = BatchWrite {
            writer: Writer::owner(account),
            plays: plays.iter().map(|play| (play, provenance)).collect(),
            song_stats: Vec::new(),
            import_id: None,
            sent_at: None,
        };
        let new = self.store.add_batch(&mut HeldConnection::default(), &write).await?.len();
        self.metrics.count_plays(SOURCE, &Receipt::new(plays.len(), new, 0));
        Ok(new)
    }
}
