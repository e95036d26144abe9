//! Storing a file's records, a chunk at a time.

use super::Ingest;
use crate::model::{Checked, Deletion, Play, Sender, SongStat, StoredPlay};
use crate::store::{AccountId, BatchWrite, HeldConnection, StoreError, Writer};
use crate::wire::Receipt;

/// Only spinslip's own export holds anything but plays.
#[derive(Default)]
pub struct ImportedChunk {
    pub plays: Vec<StoredPlay<Checked<Play>>>,
    pub song_stats: Vec<Checked<SongStat>>,
    pub deletions: Vec<Deletion>,
    pub senders: Vec<Sender>,
}

impl ImportedChunk {
    pub fn records(&self) -> usize {
        self.plays.len() + self.song_stats.len() + self.deletions.len() + self.senders.len()
    }
}

impl Ingest {
    /// The import claims each play, also one that the account already has.
    pub async fn add_imported(
        &self,
        account: AccountId,
        import_id: i64,
        chunk: &ImportedChunk,
    ) -> Result<Receipt, StoreError> {
        let write = BatchWrite {
            writer: Writer::owner(account),
            plays: chunk.plays.iter().map(|stored| (&stored.play, &stored.provenance)).collect(),
            song_stats: chunk.song_stats.iter().collect(),
            import_id: Some(import_id),
            sent_at: None,
        };
        let new_ids = self.store.add_batch(&mut HeldConnection::default(), &write).await?;
        if !chunk.deletions.is_empty() {
            self.store.add_deletions(account, import_id, &chunk.deletions).await?;
        }
        if !chunk.senders.is_empty() {
            self.store.add_senders(account, &chunk.senders).await?;
        }
        let receipt = Receipt::new(chunk.plays.len(), new_ids.len(), chunk.song_stats.len());
        self.metrics.count_plays("import", &receipt);
        Ok(receipt)
    }
}
