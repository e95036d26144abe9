//! Searching by name, whatever the case or accents.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::fold::fold_name;
use crate::model::Spelling;

/// Words that must all occur in a listen's title, artist or album.
#[derive(Default)]
pub struct Search(Vec<String>);

impl Search {
    pub const MAX_CHARS: usize = 200;

    pub fn new(query: &str) -> Result<Self, String> {
        if query.chars().count() > Self::MAX_CHARS {
            return Err(format!("a search is at most {} characters", Self::MAX_CHARS));
        }
        Ok(Self(plain(query).split_whitespace().map(str::to_owned).collect()))
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }

    /// The text in which the words are looked for.
    pub fn text_of(Spelling { title, artist, album, .. }: &Spelling) -> String {
        plain(&format!("{title} {artist} {}", album.as_deref().unwrap_or_default()))
    }
}

/// The text as somebody would type it on a keyboard with no accents.
pub fn plain(text: &str) -> String {
    let folded = fold_name(&text.replace('\0', " "));
    if folded.is_ascii() {
        return folded;
    }
    let mut plain = String::with_capacity(text.len());
    for character in fold_name(&folded.nfkd().collect::<String>()).nfd() {
        match character {
            'æ' => plain += "ae",
            'œ' => plain += "oe",
            'þ' => plain += "th",
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'đ' | 'ð' => plain.push('d'),
            'ı' => plain.push('i'),
            mark if is_combining_mark(mark) => {}
            other => plain.push(other),
        }
    }
    plain
}
