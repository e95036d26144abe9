//! Plays in; HTML, SVG or JSON out. No I/O and no clock.

mod age;
mod colour;
mod fit;
mod html;
mod json;
mod look;
mod row;
mod snippets;
mod svg;
mod theme;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;

pub use self::html::Setting;
pub use self::json::{CardJson, ListenJson};
pub use self::look::{LAYOUTS, Look, LookParameters, MAX_LIMIT};
pub use self::snippets::Snippets;
pub use self::theme::THEMES;
use crate::model::{Play, Track};

/// What a card shows.
pub struct Card {
    pub account: String,
    pub now_playing: Option<Track>,
    /// The listens, newest first.
    pub plays: Vec<Play>,
    /// One for what is playing, if anything is, and then one for each play. `None` is drawn instead.
    pub covers: Vec<Option<Cover>>,
    pub now: DateTime<Utc>,
    pub time_zone: Tz,
}

/// Artwork that this server holds.
pub struct Cover {
    /// Relative to the card's own URL.
    pub path: String,
    /// Only an album's own cover has a larger size.
    pub large_path: Option<String>,
    /// Needed only for an image, which has to carry its covers inside it.
    pub jpeg: Option<Vec<u8>>,
}

/// Turns what XML forbids, and HTML cannot show, into spaces.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// The URL, if it is http(s). Others, such as `javascript:`, never reach a page.
pub fn web_url(url: Option<&str>) -> Option<&str> {
    url.filter(|url| {
        url.split_once("://").is_some_and(|(scheme, _)| {
            scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http")
        })
    })
}
