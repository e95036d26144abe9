//! A spelling, with the artists that it credits and the keys by which it is compared.

use std::collections::HashSet;

use super::editions::without_edition;
use super::featuring::{artists_in_artist, artists_in_title, without_guests};
use super::fold::{NameKey, name_key};
use crate::model::{Conditions, Details, Spelling, Track, hash};

#[derive(Debug)]
pub struct Names {
    pub spelling: Spelling,
    /// Equal only for the very same spelling.
    pub key: i64,
    pub(super) artist: NameKey,
    pub(super) title: NameKey,
    pub(super) album: Option<i64>,
    /// Each artist credited, once.
    pub(super) credits: Vec<NameKey>,
}

impl Names {
    pub fn new(spelling: Spelling) -> Self {
        let artist_key = |name: &str| NameKey::new(name, str::to_owned);
        let artist = artist_key(&spelling.artist);
        let credit_key = |name| if name == spelling.artist { artist } else { artist_key(name) };
        let (mut credits, mut seen) = (Vec::new(), HashSet::new());
        credits.extend(credited(&spelling).map(credit_key).filter(|key| seen.insert(key.exact)));
        Self {
            key: hash("spelling", serde_json::to_vec(&spelling)),
            artist,
            title: NameKey::new(&spelling.title, |title| {
                without_edition(&without_guests(title)).into_owned()
            }),
            album: spelling.album.as_deref().map(name_key),
            credits,
            spelling,
        }
    }

    pub fn of(track: &Track) -> Self {
        Self::new(track.clone().into())
    }

    pub fn text_bytes(&self) -> usize {
        let Spelling { artist, title, album, artists, album_artist, .. } = &self.spelling;
        let names = [artist, title].into_iter().chain(album).chain(album_artist);
        names.chain(artists.iter().flatten()).map(|name| size_of::<String>() + name.len()).sum()
    }

    pub fn artist_key(&self) -> i64 {
        self.artist.exact
    }

    /// Only plays for which this is equal can be one listen.
    pub fn title_key(&self) -> i64 {
        self.title.loose
    }

    /// The keys by which corrections find it. They include the artists that its text names, since
    /// a correction meets a play before another sender's list of artists is filled in.
    pub fn index_keys(&self) -> impl Iterator<Item = i64> {
        let in_text = named_in_text(&self.spelling).map(name_key);
        let artists = self.artists().map(|key| key.exact).chain(in_text);
        tagged(artists, self.album, Some(self.title.exact))
    }

    pub fn is_same_track(&self, other: &Self) -> bool {
        self.title_key() == other.title_key() && self.shares_an_artist(other)
    }

    pub(super) fn shares_an_artist(&self, other: &Self) -> bool {
        let has = |key: &NameKey| other.artists().any(|other| other.loose == key.loose);
        self.artists().any(has)
    }

    pub(super) fn artists(&self) -> impl Iterator<Item = &NameKey> {
        self.credits.iter().chain([&self.artist])
    }

    /// A spelling that joins and is corrected like this one, and can be kept after a deletion.
    pub fn hashed(&self) -> Spelling {
        Spelling {
            artist: self.artist.to_hashed(),
            title: self.title.to_hashed(),
            album: self.album.map(|exact| NameKey { exact, loose: 0 }.to_hashed()),
            artists: Some(self.credits.iter().map(|credit| credit.to_hashed()).collect()),
            ..Spelling::default()
        }
    }
}

/// The keys by which the spellings that have the conditions' names are found.
pub fn lookup_keys(Conditions { artist, album, title, .. }: &Conditions) -> Vec<i64> {
    let [artist, album, title] = [artist, album, title].map(|name| name.as_deref().map(name_key));
    tagged(artist.into_iter(), album, title).collect()
}

/// An album and a title of the same name get different keys.
fn tagged(
    artists: impl Iterator<Item = i64>,
    album: Option<i64>,
    title: Option<i64>,
) -> impl Iterator<Item = i64> {
    artists.chain(album.map(|key| key ^ 1)).chain(title.map(|key| key ^ 2))
}

/// The artists that were sent as a list, or else those that the text names. One may come twice.
pub(super) fn credited(spelling: &Spelling) -> Box<dyn Iterator<Item = &str> + '_> {
    match spelling.artists.as_deref() {
        Some(listed @ [_, ..]) => Box::new(listed.iter().map(String::as_str)),
        _ => Box::new(named_in_text(spelling)),
    }
}

fn named_in_text(Spelling { artist, title, .. }: &Spelling) -> impl Iterator<Item = &str> {
    let in_artist = artists_in_artist(artist).into_iter().map(|range| &artist[range]);
    let in_title = artists_in_title(title).into_iter().map(|range| &title[range]);
    in_artist.chain(in_title).take(Details::MAX_ARTISTS)
}
