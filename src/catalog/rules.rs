//! An account's corrections, applied to a play oldest first, each to the result of those before.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use uuid::Uuid;

use super::featuring::{artists_in_artist, artists_in_title, find_word};
use super::fold::{fold_name, name_key};
use super::names::{Names, credited};
use super::report::Report;
use crate::model::{
    Correction, Details, Edits, MAX_TEXT_CHARS, Play, Provenance, Sender, Span, Spelling, Track,
};

#[derive(Default)]
pub struct Rules {
    rules: Vec<Rule>,
    /// The places of the rules that need a name or a play, so that no play is tried against all.
    by_trigger: HashMap<Trigger, Vec<usize>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Trigger {
    Name(i64),
    Play(Uuid),
    Always,
}

struct Rule {
    number: i64,
    artist: Option<i64>,
    album: Option<i64>,
    title: Option<i64>,
    sender_ids: Option<HashSet<String>>,
    span: Span,
    ids: Option<HashSet<Uuid>>,
    set: Edits,
}

/// A play with those that collapse into it, as the corrections leave it.
pub struct Corrected {
    /// Without the senders that are hidden.
    pub report: Report,
    /// The numbers of the corrections that matched.
    pub(super) corrections: Vec<i64>,
    pub(super) is_hidden: bool,
    /// What the owner has set, no other sender's play may fill in.
    pub(super) has_set_artist: bool,
    pub(super) has_set_album: bool,
}

impl Rules {
    /// Each correction comes with its number, oldest first.
    pub fn new(corrections: Vec<(i64, Correction)>, senders: &[Sender]) -> Self {
        let mut rules = Self::default();
        for (place, (number, correction)) in corrections.into_iter().enumerate() {
            let rule = Rule::new(number, correction, senders);
            for trigger in rule.triggers() {
                rules.by_trigger.entry(trigger).or_default().push(place);
            }
            rules.rules.push(rule);
        }
        rules
    }

    /// `ids` are those of the play and of the plays that collapse into it.
    pub fn apply(&self, report: Report, ids: &[Uuid]) -> Corrected {
        let mut play = Corrected {
            report,
            corrections: Vec::new(),
            is_hidden: false,
            has_set_artist: false,
            has_set_album: false,
        };
        let mut next = 0;
        while let Some(place) = self.first_match(&play.report, ids, next) {
            self.rules[place].apply(&mut play);
            next = place + 1;
        }
        play
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// For corrections that are not stored, and name no sender.
    pub fn of_names(corrections: &[Correction]) -> Self {
        Self::new((0..).zip(corrections.to_vec()).collect(), &[])
    }

    /// What they make of a spelling, by its names alone.
    pub fn respell(&self, spelling: Spelling) -> Arc<Names> {
        let play = Play {
            id: Uuid::nil(),
            track: Track::default().spelt(spelling),
            seen_at: Span::ALL.start,
        };
        self.apply(Report::of(&play, &Provenance::default()), &[]).report.names
    }

    fn first_match(&self, report: &Report, ids: &[Uuid], from: usize) -> Option<usize> {
        if from == self.rules.len() {
            return None;
        }
        let names = &report.names;
        let keys = names.artists().chain([&names.title]).map(|key| key.exact).chain(names.album);
        let triggers = keys.map(Trigger::Name).chain(ids.iter().copied().map(Trigger::Play));
        let lists = triggers.chain([Trigger::Always]).filter_map(|it| self.by_trigger.get(&it));
        let firsts = lists.filter_map(|places| {
            let later = &places[places.partition_point(|place| *place < from)..];
            later.iter().find(|place| self.rules[**place].matches(report, ids))
        });
        firsts.min().copied()
    }
}

impl Corrected {
    /// A play whose every sender is hidden is as if it had never come.
    pub(super) fn is_withdrawn(&self) -> bool {
        self.report.senders.is_empty()
    }

    pub fn is_shown(&self) -> bool {
        !(self.is_hidden || self.is_withdrawn() || self.report.is_deleted)
    }
}

impl Rule {
    fn new(number: i64, Correction { r#match: when, set }: Correction, senders: &[Sender]) -> Self {
        // An import's source is its own id.
        let sender_ids = when.sender.as_deref().map(fold_name).map(|label| {
            let labelled = senders.iter().filter(|sender| fold_name(&sender.label) == label);
            labelled.map(|sender| sender.id.clone()).chain([label.clone()]).collect()
        });
        Self {
            number,
            artist: when.artist.as_deref().map(name_key),
            album: when.album.as_deref().map(name_key),
            title: when.title.as_deref().map(name_key),
            sender_ids,
            span: Span::ALL.since(when.from).before(when.to),
            ids: when.ids.map(HashSet::from_iter),
            set,
        }
    }

    fn triggers(&self) -> Vec<Trigger> {
        match (&self.ids, self.title.or(self.album).or(self.artist)) {
            (Some(ids), _) => ids.iter().copied().map(Trigger::Play).collect(),
            (None, Some(key)) => vec![Trigger::Name(key)],
            (None, None) => vec![Trigger::Always],
        }
    }

    fn matches(&self, report: &Report, ids: &[Uuid]) -> bool {
        let (names, senders) = (&report.names, &report.senders);
        self.artist.is_none_or(|artist| names.artists().any(|key| key.exact == artist))
            && self.album.is_none_or(|album| names.album == Some(album))
            && self.title.is_none_or(|title| names.title.exact == title)
            && self.span.contains(report.seen_at)
            && self.sender_ids.as_ref().is_none_or(|it| senders.iter().any(|id| it.contains(id)))
            && self.ids.as_ref().is_none_or(|listed| ids.iter().any(|id| listed.contains(id)))
    }

    fn apply(&self, play: &mut Corrected) {
        play.corrections.push(self.number);
        match &self.sender_ids {
            // Withdrawing a deleted play would bring its listen back from another sender.
            Some(_) if self.set.hidden && play.report.is_deleted => {}
            Some(hidden) if self.set.hidden => {
                play.report.senders.retain(|sender| !hidden.contains(sender));
            }
            None if self.set.hidden => play.is_hidden = true,
            _ => {
                play.report.names = Arc::new(Names::new(self.edited(&play.report.names)));
                play.has_set_artist |= self.set.artist.is_some();
                play.has_set_album |= self.set.sets_album();
            }
        }
    }

    fn edited(&self, names: &Names) -> Spelling {
        let (set, mut spelling) = (self.set.clone(), names.spelling.clone());
        if let Some(artist) = &set.artist {
            self.set_artist(&mut spelling, names, artist);
        }
        if set.sets_album() {
            (spelling.release_mbid, spelling.release_group_mbid) = (None, None);
        }
        Spelling {
            title: set.title.unwrap_or(spelling.title),
            album: set.album.or(spelling.album),
            artists: set.artists.map(|new| self.credits(names, new)).or(spelling.artists),
            album_artist: set.album_artist.or(spelling.album_artist),
            ..spelling
        }
    }

    /// The key of the artist that it matched, if that is one credit of several.
    fn one_credit(&self, Names { credits, .. }: &Names) -> Option<i64> {
        self.artist.filter(|key| credits.len() > 1 && credits.iter().any(|it| it.exact == *key))
    }

    fn credits(&self, names: &Names, new: Vec<String>) -> Vec<String> {
        let Some(key) = self.one_credit(names) else { return new };
        let replaced =
            |name: &str| if name_key(name) == key { new.clone() } else { vec![name.into()] };
        credited(&names.spelling).flat_map(replaced).take(Details::MAX_ARTISTS).collect()
    }

    fn set_artist(&self, spelling: &mut Spelling, names: &Names, artist: &str) {
        match self.one_credit(names) {
            Some(key) => replace_credit(spelling, key, artist),
            None => (spelling.artist, spelling.artists) = (artist.to_owned(), None),
        }
        // Renaming an artist renames their albums too. Moving one track leaves its album alone.
        let is_rename = self.title.is_none() && self.ids.is_none();
        if let Some(album_artist) = &mut spelling.album_artist
            && is_rename
            && self.artist == Some(name_key(album_artist))
        {
            artist.clone_into(album_artist);
        }
    }
}

/// Replaces one artist wherever it is named: in the list, the artist's text and the title.
fn replace_credit(spelling: &mut Spelling, key: i64, new: &str) {
    let mut in_artist = artists_in_artist(&spelling.artist);
    for listed in spelling.artists.iter_mut().flatten().filter(|name| name_key(name) == key) {
        in_artist.extend(find_word(&spelling.artist, listed));
        new.clone_into(listed);
    }
    replace_first(&mut spelling.artist, in_artist, key, new);
    let in_title = artists_in_title(&spelling.title);
    replace_first(&mut spelling.title, in_title, key, new);
}

fn replace_first(text: &mut String, names: Vec<Range<usize>>, key: i64, new: &str) {
    if let Some(name) = names.into_iter().find(|name| name_key(&text[name.clone()]) == key) {
        text.replace_range(name, new);
        *text = text.chars().take(MAX_TEXT_CHARS as usize).collect();
    }
}
