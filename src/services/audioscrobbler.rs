//! The submissions of Audioscrobbler 1.2, which came before Last.fm's API and has the same fields.

use super::lastfm;
use super::scrobble::Scrobble;

/// The way in that a play records.
pub const SOURCE: &str = "audioscrobbler";

/// Each field's name in Last.fm's API, and here.
const FIELDS: [(&str, &str); 7] = [
    ("artist", "a"),
    ("track", "t"),
    ("timestamp", "i"),
    ("album", "b"),
    ("duration", "l"),
    ("trackNumber", "n"),
    ("mbid", "m"),
];

/// Any of these shows that a submission has an item of that index.
pub const IDENTIFYING_FIELDS: [&str; 3] = ["a", "t", "i"];

#[derive(PartialEq)]
pub enum Rating {
    Loved,
    /// The track was skipped or banned, and so not listened to.
    Skipped,
}

/// Reads one play or now-playing notice, given its parameters by name.
pub fn read_scrobble<'a>(parameter: impl Fn(&str) -> Option<&'a str>) -> Scrobble {
    lastfm::read_scrobble(|name| parameter(FIELDS.iter().find(|(long, _)| *long == name)?.1))
}

pub fn read_rating<'a>(parameter: impl Fn(&str) -> Option<&'a str>) -> Option<Rating> {
    match parameter("r")? {
        "L" => Some(Rating::Loved),
        "S" | "B" => Some(Rating::Skipped),
        _ => None,
    }
}
