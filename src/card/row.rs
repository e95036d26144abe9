//! A track as the templates draw it. They do the escaping.

use chrono::SecondsFormat;
use sha2::{Digest, Sha256};

use super::age::age;
use super::{Card, Cover, printable, web_url};
use crate::model::Track;

pub struct Row<'a> {
    pub title: String,
    pub artist: String,
    pub album: Option<String>,
    pub link: Option<String>,
    pub cover: Option<&'a Cover>,
    pub sleeve: Sleeve,
    pub when: When,
}

pub enum When {
    Now,
    Past {
        age: String,
        datetime: String,
    },
    /// The one row of an empty card.
    Never,
}

/// The generated cover: a record on a sleeve, the same for every track of an album.
pub struct Sleeve {
    pub hue: u32,
    pub second_hue: u32,
    pub saturation: u32,
}

impl Card {
    /// Now playing, then the plays. There is always one row.
    pub(super) fn rows(&self, limit: u32) -> Vec<Row<'_>> {
        let now = self.now.with_timezone(&self.time_zone);
        let playing = self.now_playing.iter().map(|track| (track, When::Now));
        let played = self.plays.iter().map(|play| {
            let datetime = play.seen_at.to_rfc3339_opts(SecondsFormat::Secs, true);
            (&play.track, When::Past { age: age(play.seen_at, now), datetime })
        });
        let shown = playing.chain(played).zip(&self.covers).take(limit as usize);
        let rows: Vec<_> =
            shown.map(|((track, when), cover)| Row::new(track, cover.as_ref(), when)).collect();
        if rows.is_empty() { vec![Row::empty()] } else { rows }
    }
}

impl<'a> Row<'a> {
    fn new(track: &Track, cover: Option<&'a Cover>, when: When) -> Self {
        let digest = Sha256::digest(track.album.as_deref().unwrap_or(&track.artist));
        let hue = u32::from(digest[0]) * 360 / 256;
        Self {
            title: printable(&track.title),
            artist: printable(&track.artist),
            album: track.album.as_deref().map(printable),
            link: web_url(track.url.as_deref()).map(printable),
            cover,
            sleeve: Sleeve {
                hue,
                second_hue: hue + 25 + u32::from(digest[1]) % 40,
                saturation: 64,
            },
            when,
        }
    }

    fn empty() -> Self {
        Self {
            title: "Nothing played yet".to_owned(),
            artist: "The first play will show here".to_owned(),
            album: None,
            link: None,
            cover: None,
            sleeve: Sleeve { hue: 240, second_hue: 260, saturation: 6 },
            when: When::Never,
        }
    }

    /// The row as a sentence, for a screen reader.
    pub fn spoken(&self) -> String {
        let Self { title, artist, .. } = self;
        match &self.when {
            When::Now => format!("Now playing: {title} by {artist}."),
            When::Past { age, .. } => format!("{title} by {artist}, {age}."),
            When::Never => format!("{title}."),
        }
    }
}

impl When {
    pub fn is_now(&self) -> bool {
        matches!(self, Self::Now)
    }

    pub fn is_never(&self) -> bool {
        matches!(self, Self::Never)
    }
}
