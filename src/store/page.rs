//! Paging by position, so that rows written meanwhile shift nothing.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A place in a listing, which callers see as an opaque string.
pub trait Cursor: Serialize + DeserializeOwned {
    fn encode(&self) -> String {
        let json = serde_json::to_vec(self).expect("a position is plain data");
        BASE64_URL_SAFE_NO_PAD.encode(json)
    }

    fn decode(text: &str) -> Option<Self> {
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(text).ok()?).ok()
    }
}

pub struct Page<T> {
    pub rows: Vec<T>,
    /// The cursor for the next page, if there is one.
    pub next: Option<String>,
}

impl<T> Page<T> {
    /// Cuts a page from up to `limit + 1` rows; the extra one shows that more follow.
    pub(super) fn cut<C: Cursor>(mut rows: Vec<T>, limit: u32, position: fn(&T) -> C) -> Self {
        let more_follow = rows.len() > limit as usize;
        rows.truncate(limit as usize);
        let next = rows.last().filter(|_| more_follow).map(|last| position(last).encode());
        Self { rows, next }
    }
}
