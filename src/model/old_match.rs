//! A match that an earlier release made when it imported a play that another sender already had.

use serde::Serialize;
use uuid::Uuid;

/// The imported play was not stored, and its source has a claim on the other play. So importing it
/// again must go by this, or it would count as a repeat.
#[derive(Serialize)]
pub struct OldMatch {
    pub source: String,
    pub imported_id: Uuid,
    pub play_id: Uuid,
}
