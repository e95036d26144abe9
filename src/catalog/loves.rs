//! An account's loves as people see them: corrected, and one for each track.

use std::collections::HashMap;

use chrono::TimeDelta;
use uuid::Uuid;

use super::entities::{EntityId, Kind};
use super::names::Names;
use super::report::Report;
use super::rules::Rules;
use crate::model::{Love, Play, Provenance, Score, Span, Spelling, Track};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Track(EntityId),
    Recording(Uuid),
}

pub struct Loves {
    /// Newest first, with their corrected names.
    all: Vec<Love>,
    /// The places of those that are neither hidden nor overruled by a newer one.
    shown: Vec<usize>,
    by_id: HashMap<Uuid, usize>,
    by_key: HashMap<Key, Vec<usize>>,
    group_editions: bool,
}

impl Loves {
    /// The loves must be newest first.
    pub fn new(stored: Vec<Love>, rules: &Rules, group_editions: bool) -> Self {
        let (by_id, by_key) = (HashMap::new(), HashMap::new());
        let mut loves = Self { all: Vec::new(), shown: Vec::new(), by_id, by_key, group_editions };
        stored.into_iter().for_each(|love| loves.add(love, rules));
        loves
    }

    fn add(&mut self, mut love: Love, rules: &Rules) {
        let (place, sent) = (self.all.len(), love.track());
        let mut keys = self.keys(&sent);
        if !rules.is_empty() {
            love.spelling = love.spelling.map(|it| rules.respell(it).spelling.clone());
        }
        if love.track() != sent {
            keys.extend(self.keys(&love.track()));
        }
        let newer = keys.iter().filter_map(|key| self.by_key.get(key)?.first()).min();
        match newer {
            Some(&newer) => {
                let newer = &mut self.all[newer];
                newer.recording_mbid = newer.recording_mbid.or(love.recording_mbid);
                newer.spelling = newer.spelling.take().or_else(|| love.spelling.clone());
            }
            None if !rules.is_empty() && is_always_hidden(sent, rules) => {}
            None => self.shown.push(place),
        }
        keys.into_iter().for_each(|key| self.by_key.entry(key).or_default().push(place));
        self.by_id.insert(love.id, place);
        self.all.push(love);
    }

    /// One player lists a track's artists and another sends only their text, so both are keys.
    fn keys(&self, track: &Track) -> Vec<Key> {
        let mut spellings = Vec::new();
        if !track.title.is_empty() {
            let (artist, title) = (track.artist.clone(), track.title.clone());
            let text = Spelling { artist, title, ..Spelling::default() };
            let artists = track.details.artists.clone();
            spellings.extend(artists.is_some().then(|| Spelling { artists, ..text.clone() }));
            spellings.push(text);
        }
        let id_of = |spelling| Names::new(spelling).id_of(Kind::Tracks, self.group_editions);
        let tracks = spellings.into_iter().filter_map(id_of).map(Key::Track);
        tracks.chain(track.details.recording_mbid.map(Key::Recording)).collect()
    }

    fn places(&self, track: &Track) -> impl Iterator<Item = usize> {
        let keys = if self.all.is_empty() { Vec::new() } else { self.keys(track) };
        keys.into_iter().filter_map(|key| self.by_key.get(&key)).flatten().copied()
    }

    /// The latest word on this track.
    pub fn of(&self, track: &Track) -> Option<&Love> {
        self.places(track).min().map(|place| &self.all[place])
    }

    pub fn has(&self, track: &Track) -> bool {
        self.of(track).is_some_and(|love| love.score == Score::Loved)
    }

    /// The ids of this track's loves and hates, under any of its names.
    pub fn ids_of(&self, track: &Track) -> Vec<Uuid> {
        let loves = self.places(track).map(|place| &self.all[place]);
        loves.filter(|love| love.score != Score::Cleared).map(|love| love.id).collect()
    }

    pub fn with_id(&self, id: Uuid) -> Option<&Love> {
        self.by_id.get(&id).map(|place| &self.all[*place])
    }

    /// The loves and the hates, newest first.
    pub fn listed(&self) -> impl Iterator<Item = &Love> + Clone {
        self.shown.iter().map(|place| &self.all[*place]).filter(|it| it.score != Score::Cleared)
    }

    /// The loves whose names are known, newest first.
    pub fn loved_tracks(&self) -> impl Iterator<Item = &Love> + Clone {
        self.listed().filter(|love| love.score == Score::Loved && love.spelling.is_some())
    }

    /// The recordings whose names are not known yet.
    pub fn unnamed(&self) -> Vec<Uuid> {
        let unnamed = self.all.iter().filter(|it| it.spelling.is_none());
        unnamed.filter(|it| it.score != Score::Cleared).filter_map(|it| it.recording_mbid).collect()
    }
}

/// A correction that hides only a stretch of time is about listens, and leaves the love.
fn is_always_hidden(track: Track, rules: &Rules) -> bool {
    let mut play = Play { id: Uuid::nil(), track, seen_at: Span::ALL.start };
    [Span::ALL.start, Span::ALL.end - TimeDelta::seconds(1)].into_iter().all(|time| {
        play.seen_at = time;
        !rules.apply(Report::of(&play, &Provenance::default()), &[]).is_shown()
    })
}
