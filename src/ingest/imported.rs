//! Storing a file's records, a chunk at a time.

use std::collections::HashSet;

use uuid::Uuid;

use super::Ingest;
use crate::model::{
    Checked, CoverChoice, Deletion, Love, OldMatch, Play, Sender, SongStat, StoredCorrection,
    StoredPlay,
};
use crate::store::{AccountId, BatchWrite, HeldConnection, StoreError, Writer};
use crate::wire::Receipt;

/// Only spinslip's own export holds anything but plays.
#[derive(Default)]
pub struct ImportedChunk {
    pub plays: Vec<StoredPlay<Checked<Play>>>,
    pub song_stats: Vec<Checked<SongStat>>,
    pub deletions: Vec<Deletion>,
    pub senders: Vec<Sender>,
    pub corrections: Vec<StoredCorrection>,
    pub dismissals: Vec<Uuid>,
    pub old_matches: Vec<OldMatch>,
    pub covers: Vec<CoverChoice>,
    pub loves: Vec<Love>,
}

impl ImportedChunk {
    pub fn records(&self) -> usize {
        self.plays.len()
            + self.song_stats.len()
            + self.deletions.len()
            + self.senders.len()
            + self.corrections.len()
            + self.dismissals.len()
            + self.old_matches.len()
            + self.covers.len()
            + self.loves.len()
    }
}

impl Ingest {
    /// The import claims each play, also one that the account already has. Returns the ids of
    /// the new ones.
    pub async fn add_imported(
        &self,
        account: AccountId,
        import_id: i64,
        chunk: &ImportedChunk,
    ) -> Result<HashSet<Uuid>, StoreError> {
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
        if !chunk.corrections.is_empty() {
            self.store.restore_corrections(account, import_id, &chunk.corrections).await?;
        }
        if !chunk.dismissals.is_empty() {
            self.store.add_dismissals(account, Some(import_id), &chunk.dismissals).await?;
        }
        if !chunk.old_matches.is_empty() {
            self.store.restore_old_matches(account, import_id, &chunk.old_matches).await?;
        }
        for cover in &chunk.covers {
            self.store.restore_cover(account, import_id, cover).await?;
        }
        if !chunk.loves.is_empty() {
            self.store.restore_loves(account, import_id, &chunk.loves).await?;
        }
        let receipt = Receipt::new(chunk.plays.len(), new_ids.len(), chunk.song_stats.len());
        self.metrics.count_plays("import", &receipt);
        Ok(new_ids)
    }
}
