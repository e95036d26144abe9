//! Listens or a chart in; HTML, SVG, JSON, Atom or a picture out. No I/O and no clock.

mod age;
mod collage;
mod colour;
mod content;
mod feed;
mod fit;
mod html;
mod json;
mod look;
mod now;
mod parameters;
mod snippets;
mod svg;
mod theme;
mod top;
mod widths;

pub use self::content::Content;
pub use self::feed::atom_feed;
pub use self::html::Setting;
pub use self::json::{CardJson, ListenJson, TopJson};
pub use self::look::{Layout, Look, MAX_LIMIT, NOW_LAYOUTS, TOP_LAYOUTS};
pub use self::now::Card;
pub use self::parameters::{KINDS, LookParameters, NowParameters, TopParameters};
pub use self::snippets::Snippets;
pub use self::theme::THEMES;
pub use self::top::{TopCard, TopEntry};

/// Artwork that this server holds.
pub struct Cover {
    /// Relative to the card's own URL.
    pub path: String,
    /// Only an album's own cover has a larger size.
    pub large_path: Option<String>,
    /// Needed only for an image, which has to carry its covers inside it.
    pub jpeg: Option<Vec<u8>>,
}

impl Cover {
    fn path_for(&self, look: &Look) -> &str {
        self.large_path.as_ref().filter(|_| look.links_large_covers()).unwrap_or(&self.path)
    }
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
