//! What makes two names the same, and the hashes by which they are compared.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{fold, hash};

static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[\p{Default_Ignorable_Code_Point}[\p{Cc}--\s]]").expect("a valid pattern")
});

/// One spelling for all names that differ only by case, Unicode normalisation, the kind of
/// apostrophe, quote, hyphen or space, runs of spaces, or invisible characters.
pub fn fold_name(name: &str) -> String {
    let folded = fold(&INVISIBLE.replace_all(name, ""));
    let mut name = String::with_capacity(folded.len());
    for word in folded.split_whitespace() {
        if !name.is_empty() {
            name.push(' ');
        }
        name.extend(word.chars().map(plain_punctuation));
    }
    name
}

fn plain_punctuation(character: char) -> char {
    match character {
        '‘' | '’' | '‚' | '‛' | 'ʼ' | 'ʻ' | '´' | '`' | '′' | '＇' => '\'',
        '“' | '”' | '„' | '‟' | '«' | '»' | '″' | '＂' => '"',
        '\u{2010}'..='\u{2015}' | '−' | '﹣' | '－' => '-',
        other => other,
    }
}

/// Equal for names that fold alike.
pub fn name_key(name: &str) -> i64 {
    NameKey::from_hashed(name).map_or_else(|| hash("name", [fold_name(name)]), |key| key.exact)
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct NameKey {
    /// Corrections compare this.
    pub(super) exact: i64,
    /// Two senders' plays are compared by this.
    pub(super) loose: i64,
}

impl NameKey {
    /// `essence` takes from the folded name whatever senders add or leave out.
    pub(super) fn new(name: &str, essence: impl FnOnce(&str) -> String) -> Self {
        Self::from_hashed(name).unwrap_or_else(|| {
            let folded = fold_name(name);
            // One of Last.fm's exporters deletes these two characters from every name.
            let loose = essence(&folded).replace([',', '"'], "");
            Self { exact: hash("name", [&folded]), loose: hash("loose", loose.split_whitespace()) }
        })
    }

    /// A text that has this key and does not give the name away.
    pub(super) fn to_hashed(self) -> String {
        format!("#{:016x}{:016x}", self.exact, self.loose)
    }

    fn from_hashed(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('#').filter(|digits| digits.len() == 32)?;
        let both = u128::from_str_radix(digits, 16).ok()?;
        Some(Self { exact: (both >> 64) as i64, loose: both as i64 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_ignores_typography_but_not_accents() {
        assert_eq!(fold_name("\u{feff}DON´T\u{a0} “Stop”\u{200b}–Me"), "don't \"stop\"-me");
        assert_eq!(fold_name("Bjo\u{200d}\u{308}rk"), "björk");
        assert_ne!(name_key("Björk"), name_key("Bjork"));
    }

    #[test]
    fn keys_stay_what_deleted_plays_already_hold() {
        let key = NameKey::new("Low, \"Tide\"", str::to_owned);
        assert_eq!(key.to_hashed(), "#7c65c339ccc5b38429254e610db615be");
        assert_eq!(NameKey::new(&key.to_hashed(), str::to_owned), key);
    }
}
