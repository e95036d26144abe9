//! The outcome of one flush.

use super::verdict::SendError;

#[derive(Default)]
pub struct FlushReport {
    /// Entries that the destination now holds, duplicates included.
    pub sent: usize,
    pub duplicates: usize,
    pub refused: usize,
    /// The reason for the last refusal.
    pub refusal: Option<String>,
    /// The error that ended the flush. Declining to wait for the pace is not one.
    pub error: Option<SendError>,
}
