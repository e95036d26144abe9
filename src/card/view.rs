//! A play as the templates draw it. They do the escaping.

use chrono::{DateTime, SecondsFormat};
use chrono_tz::Tz;
use sha2::{Digest, Sha256};

use super::age::age;
use super::web_url;
use crate::wire::{Play, Track};

pub struct Row {
    pub title: String,
    pub artist: String,
    pub album: Option<String>,
    pub link: Option<String>,
    pub cover: Cover,
    pub age: String,
    pub datetime: String,
}

/// A generated cover, the same for every track of an album. Real artwork is never linked, since
/// that would send the card's visitors to somebody else's server.
pub struct Cover {
    pub hue: u32,
    pub second_hue: u32,
}

impl Row {
    pub fn new(play: &Play, now: DateTime<Tz>) -> Self {
        let track = &play.track;
        Self {
            title: printable(&track.title),
            artist: printable(&track.artist),
            album: track.album.as_deref().map(printable),
            link: web_url(track.url.as_deref()).map(printable),
            cover: Cover::of(track),
            age: age(play.seen_at, now),
            datetime: play.seen_at.to_rfc3339_opts(SecondsFormat::Secs, true),
        }
    }
}

impl Cover {
    fn of(track: &Track) -> Self {
        let digest = Sha256::digest(track.album.as_deref().unwrap_or(&track.artist));
        let hue = u32::from(digest[0]) * 360 / 256;
        Self { hue, second_hue: (hue + 25 + u32::from(digest[1]) % 40) % 360 }
    }
}

/// Turns what XML forbids, and HTML cannot show, into spaces.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
