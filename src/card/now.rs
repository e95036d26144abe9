//! The card of what is playing and what was played.

use chrono::{DateTime, SecondsFormat, Utc};
use chrono_tz::Tz;

use super::age::age;
use super::content::{Content, Row, Sleeve, Status};
use super::{Cover, Look, printable, web_url};
use crate::model::{Play, Track};

pub const NAME: &str = "Recently played";

pub struct Card {
    pub account: String,
    pub now_playing: Option<Track>,
    /// The listens, newest first.
    pub plays: Vec<Play>,
    /// One for what is playing, if anything is, and then one for each play. `None` is drawn instead.
    pub covers: Vec<Option<Cover>>,
    /// Whether the newest listen is the one that is still playing.
    pub is_playing_stored: bool,
    pub now: DateTime<Utc>,
    pub time_zone: Tz,
}

impl Card {
    pub fn content(&self, look: Look) -> Content<'_> {
        let now = self.now.with_timezone(&self.time_zone);
        let playing = self.now_playing.iter().map(|track| (track, Status::Playing));
        let played = self.plays.iter().map(|play| {
            let datetime = play.seen_at.to_rfc3339_opts(SecondsFormat::Secs, true);
            (&play.track, Status::Played { age: age(play.seen_at, now), datetime })
        });
        let rows = playing.chain(played).zip(&self.covers).map(|((track, status), cover)| Row {
            title: printable(&track.title),
            artist: Some(printable(&track.artist)),
            album: track.album.as_deref().map(printable),
            link: web_url(track.url.as_deref()).map(printable),
            cover: cover.as_ref(),
            sleeve: Sleeve::of(track.album.as_deref().unwrap_or(&track.artist)),
            status,
        });
        let mut rows: Vec<_> = rows.collect();
        if rows.is_empty() {
            let explanation = "The first play will show here";
            let notice = Content::notice(NAME, "Nothing played yet", explanation, look);
            return Content { has_feed: true, ..notice };
        }
        if self.is_playing_stored {
            let stored = rows.remove(1);
            // Some players send a track's artwork only with its play.
            rows[0].cover = rows[0].cover.or(stored.cover);
        }
        rows.truncate(look.rows() as usize);
        Content { name: NAME.to_owned(), rows, look, has_feed: true }
    }
}
