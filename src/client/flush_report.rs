//! The outcome of one flush.

use super::verdict::SendError;

#[derive(Default)]
pub struct FlushReport {
    /// Entries that the destination now holds, duplicates included.
    pub sent: usize,
    pub duplicates: usize,
    pub refused: usize,
    /// Why the last refused batch was.
    pub refusal: Option<String>,
    /// `None` if nothing kept the queue from being emptied but, in a hurry, the pace.
    pub stop: Option<SendError>,
}
