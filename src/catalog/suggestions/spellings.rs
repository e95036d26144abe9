//! Names that differ by an accent, by punctuation or by a slip of the finger.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::{Heard, Suggestion, id_of};
use crate::catalog::entities::Kind;
use crate::catalog::featuring::artists_in_artist;
use crate::catalog::fold::fold_name;
use crate::catalog::search::plain;
use crate::model::{Conditions, Correction, Edits};

/// Shorter names that differ by a letter are usually different names.
const LETTERS_FOR_A_SLIP: std::ops::RangeInclusive<usize> = 6..=80;
const MIN_LETTERS_OF_A_MISSPELT_WORD: usize = 4;

/// A name is compared with only so many of the most played that resemble it in one way.
const MAX_COMPARED: usize = 8;

struct Name<'a> {
    heard: &'a Heard,
    plain: String,
    letters: String,
}

/// Each name that resembles a more played one. Albums and tracks are compared within their artist.
pub fn misspellings(kind: Kind, heard: &[Heard]) -> Vec<Suggestion> {
    let mut by_artist = BTreeMap::<_, Vec<_>>::new();
    for heard in heard {
        by_artist.entry(main_artist(heard).map(fold_name)).or_default().push(heard);
    }
    by_artist.into_values().flat_map(|names| among(kind, names)).collect()
}

fn among(kind: Kind, mut heard: Vec<&Heard>) -> Vec<Suggestion> {
    // Of two that are played as much, the longer has the accent or the punctuation.
    heard.sort_by_key(|it| (Reverse(it.listens), Reverse(it.name.len()), &it.name));
    let names: Vec<_> = heard.into_iter().map(Name::new).collect();
    let (mut suggestions, mut by_key) = (Vec::new(), HashMap::<_, Vec<usize>>::new());
    for (place, name) in names.iter().enumerate() {
        let keys = name.keys();
        let mut alike: Vec<_> = keys.iter().filter_map(|key| by_key.get(key)).flatten().collect();
        alike.sort_unstable();
        let found = alike.into_iter().find_map(|better| {
            let better = &names[*better];
            Some(suggest(kind, name.heard, better.heard, name.difference(better, kind)?))
        });
        match found {
            Some(suggestion) => suggestions.push(suggestion),
            None => keys.into_iter().for_each(|key| {
                let places = by_key.entry(key).or_default();
                places.extend((places.len() < MAX_COMPARED).then_some(place));
            }),
        }
    }
    suggestions
}

impl<'a> Name<'a> {
    fn new(heard: &'a Heard) -> Self {
        let plain = plain(&heard.name);
        Self { heard, letters: words(&plain).collect(), plain }
    }

    /// Names that are one edit apart share one of these: the letters, whole or less one.
    fn keys(&self) -> Vec<String> {
        let mut keys = vec![self.letters.clone()];
        if LETTERS_FOR_A_SLIP.contains(&self.letters.chars().count()) {
            let letters = self.letters.char_indices().filter(|(_, it)| it.is_alphabetic());
            keys.extend(letters.map(|(at, letter)| {
                [&self.letters[..at], &self.letters[at + letter.len_utf8()..]].concat()
            }));
        }
        keys
    }

    fn difference(&self, better: &Self, kind: Kind) -> Option<&'static str> {
        let is_same_name = fold_name(&self.heard.name) == fold_name(&better.heard.name);
        if is_same_name
            || self.letters.is_empty()
            || !numbers(&self.plain).eq(numbers(&better.plain))
        {
            None
        } else if self.plain == better.plain {
            Some("an accent")
        } else if self.letters == better.letters {
            Some("punctuation or spaces")
        } else {
            self.is_slip_for(better, kind).then_some("one letter")
        }
    }

    /// A short word that differs is more often what tells two apart, as in "Side A" and "Part II".
    fn is_slip_for(&self, better: &Self, kind: Kind) -> bool {
        let [own, theirs] = [self, better].map(|name| words(&name.plain).collect::<Vec<_>>());
        let is_in_a_long_word = match own.iter().zip(&theirs).find(|(own, theirs)| own != theirs) {
            Some((a, b)) if own.len() == theirs.len() => [a, b].iter().any(|word| {
                word.chars().count() >= MIN_LETTERS_OF_A_MISSPELT_WORD
                    && !word.chars().all(|letter| "ivx".contains(letter))
            }),
            _ => kind == Kind::Artists,
        };
        is_in_a_long_word
            && self.heard.listens < better.heard.listens
            && strsim::osa_distance(&self.letters, &better.letters) == 1
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_numeric()).filter(|number| !number.is_empty())
}

fn main_artist(heard: &Heard) -> Option<&str> {
    heard.artist.as_deref().map(|artist| &artist[artists_in_artist(artist).swap_remove(0)])
}

fn suggest(kind: Kind, wrong: &Heard, right: &Heard, difference: &str) -> Suggestion {
    let artist = main_artist(wrong);
    let mut r#match = Conditions { artist: artist.map(str::to_owned), ..Conditions::default() };
    let mut set = Edits::default();
    let (subject, from, to) = match kind {
        Kind::Artists => ("artist", &mut r#match.artist, &mut set.artist),
        Kind::Albums => ("album", &mut r#match.album, &mut set.album),
        Kind::Tracks => ("title", &mut r#match.title, &mut set.title),
    };
    (*from, *to) = (Some(wrong.name.clone()), Some(right.name.clone()));
    let subject_by_artist = format!("{subject}\0{}", fold_name(artist.unwrap_or_default()));
    Suggestion {
        id: id_of(&subject_by_artist, [&wrong.name, &right.name]),
        correction: Correction { r#match, set },
        listens: wrong.listens.into(),
        reason: format!("The two spellings of the {subject} differ only by {difference}."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_suggested(kind: Kind, wrong: &str, right: &str) -> bool {
        let heard = |name: &str, listens| Heard { name: name.to_owned(), artist: None, listens };
        !misspellings(kind, &[heard(wrong, 1), heard(right, 2)]).is_empty()
    }

    #[test]
    fn accents_punctuation_and_slips_are_suggested() {
        for wrong in [
            "Harbour Lîghts",
            "Harbour-Lights!",
            "Harbor Lights",
            "Harbour Lihgts",
            "Harbour Loghts",
        ] {
            assert!(is_suggested(Kind::Tracks, wrong, "Harbour Lights"), "{wrong}");
        }
        assert!(is_suggested(Kind::Artists, "Salt y Tide", "Salt & Tide"));
    }

    #[test]
    fn numbered_parts_and_short_names_are_not() {
        for (wrong, right) in [
            ("Low Tide 2", "Low Tide 1"),
            ("Low Tide 1.1", "Low Tide 11"),
            ("Low Tide VIII", "Low Tide VII"),
            ("Low Tide B", "Low Tide"),
            ("Tide, Side B", "Tide, Side A"),
            ("Tides", "Tide"),
            ("???", "!!!"),
        ] {
            assert!(!is_suggested(Kind::Tracks, wrong, right), "{wrong}");
        }
    }
}
