//! The events of Apple Music's Play Activity. They are in no order, and a pause splits a play into
//! several, so they become plays only once all have been read.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::former::Reading;
use super::parsed_format::ParsedFormat;
use super::{MIN_PLAYED_MS, Reason};
use crate::model::{Draft, Track, positive_ms};

#[derive(PartialEq, Eq, Hash)]
pub struct Song {
    pub artist: Option<String>,
    pub title: String,
    pub album: Option<String>,
}

pub struct Event {
    pub started_at: DateTime<Utc>,
    /// Earlier releases took a time without a zone for UTC, whatever zone was asked for.
    pub former_start: DateTime<Utc>,
    pub song: Rc<Song>,
    pub line: u64,
    pub played_ms: f32,
    pub duration_ms: f32,
    pub is_resumed: bool,
}

#[derive(Default)]
pub struct PlayActivity {
    events: Vec<Event>,
    /// The events of one song share its names.
    songs: HashMap<Rc<Song>, ()>,
}

impl PlayActivity {
    pub fn add(&mut self, event: Event) {
        let song = self.songs.entry(event.song).insert_entry(()).key().clone();
        self.events.push(Event { song, ..event });
    }

    pub fn settle(mut self, parsed: &mut ParsedFormat) -> Result<()> {
        self.events.sort_unstable_by_key(|event| (event.started_at, event.line));
        let continues = |before: &Event, event: &Event| {
            event.is_resumed
                && (&event.song.artist, &event.song.title)
                    == (&before.song.artist, &before.song.title)
        };
        for parts in self.events.chunk_by(continues) {
            let (first, played_ms) =
                (&parts[0], parts.iter().map(|part| f64::from(part.played_ms)).sum());
            let draft = match &first.song.artist {
                _ if played_ms < MIN_PLAYED_MS => Err(Reason::TooShort),
                None => {
                    parsed.rows.warn("newer files of this kind name no artists; import Play History Daily Tracks too, which does");
                    Err(Reason::ArtistUnknown)
                }
                Some(artist) => Ok(Draft {
                    started_at: first.started_at,
                    track: Track {
                        album: first.song.album.clone(),
                        duration_ms: positive_ms(first.duration_ms.into()),
                        ..Track::named(Some(artist.clone()), Some(first.song.title.clone()))
                    },
                    played_ms: positive_ms(played_ms),
                }),
            };
            if let Ok(draft) = &draft {
                parsed.note_as_written(draft, Reading::of(first.former_start, &draft.track));
            }
            parsed.settle(first.line, draft)?;
            parts[1..]
                .iter()
                .try_for_each(|part| parsed.settle(part.line, Err(Reason::Continuation)))?;
        }
        Ok(())
    }
}
