//! The server's account of a stored batch.

use serde::Serialize;
use utoipa::ToSchema;

use super::Batch;

/// Sent only once the batch is durable. `inserted + duplicates` is the number of plays sent.
#[derive(Debug, Serialize, ToSchema)]
pub struct Receipt {
    pub inserted: usize,
    pub duplicates: usize,
    /// The number of stats sent.
    pub song_stats: usize,
    #[schema(example = "98 new, 2 dup")]
    pub summary: String,
}

impl Receipt {
    pub fn new(batch: &Batch, inserted: usize) -> Self {
        let duplicates = batch.plays.len() - inserted;
        Self {
            inserted,
            duplicates,
            song_stats: batch.song_stats.len(),
            summary: format!("{inserted} new, {duplicates} dup"),
        }
    }
}

/// The receipt for the good items of a rejected batch.
#[derive(Debug, Serialize, ToSchema)]
pub struct ReplayReceipt {
    #[serde(flatten)]
    pub receipt: Receipt,
    /// The number of bad items left out.
    pub skipped: usize,
}
