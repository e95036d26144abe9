//! The server's account of a stored batch.

use serde::Serialize;
use utoipa::ToSchema;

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
    pub fn new(plays: usize, inserted: usize, song_stats: usize) -> Self {
        let duplicates = plays - inserted;
        let summary = format!("{inserted} new, {duplicates} dup");
        Self { inserted, duplicates, song_stats, summary }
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
