//! An album's cover.

use chrono::{DateTime, Utc};
use serde::Serialize;

/// A cover belongs to this text and not to a derived row, so that it outlives any recounting.
#[derive(Debug, Clone, Serialize)]
pub struct AlbumName {
    /// The album's artist.
    pub artist: String,
    pub album: String,
}

/// Square JPEGs: the small one for cards, and the large one for pages.
pub struct CoverImage {
    pub small: Vec<u8>,
    pub large: Vec<u8>,
}

/// What the owner decided about an album's cover.
pub struct CoverChoice {
    pub name: AlbumName,
    /// The upload. `None` means that the owner removed the looked-up cover.
    pub image: Option<CoverImage>,
    pub changed_at: DateTime<Utc>,
}
