//! Tidying text for storage, and folding it for comparison.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

/// The longest text, in Unicode scalar values.
pub const MAX_TEXT_CHARS: u64 = 4096;

/// Trims the text. A NUL counts as a space: tag readers emit them, and PostgreSQL stores none.
pub fn tidy(text: impl Into<String>) -> String {
    let text = text.into();
    let trimmed = text.trim_matches(|c: char| c == '\0' || c.is_whitespace());
    if trimmed.len() == text.len() && !text.contains('\0') {
        text
    } else {
        trimmed.replace('\0', " ")
    }
}

/// Tidies an optional text, for which blank means absent.
pub fn tidy_optional(text: Option<String>) -> Option<String> {
    text.map(tidy).filter(|text| !text.is_empty())
}

/// Tidies an optional text, and leaves out one that is too long to store.
pub fn storable(text: Option<String>) -> Option<String> {
    tidy_optional(text).filter(|text| text.chars().count() as u64 <= MAX_TEXT_CHARS)
}

/// One spelling for all texts that differ only by case or Unicode normalisation.
///
/// Stored track keys derive from it. It is done here because what PostgreSQL's `lower` does
/// depends on the database's locale.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfd().default_case_fold().nfc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nul_is_a_space_and_is_trimmed_like_one() {
        assert_eq!(tidy("\0 Low\0Tide\u{a0}\0"), "Low Tide");
        assert_eq!(tidy_optional(Some(" \0".into())), None);
    }

    #[test]
    fn folding_ignores_case_and_normalisation_but_not_accents() {
        assert_eq!(fold("BJÖRK"), fold("bjo\u{308}rk"));
        assert_eq!(fold("STRASSE"), fold("Straße"));
        assert_eq!(fold("ΟΔΟΣ"), fold("οδος"));
        assert_ne!(fold("Björk"), fold("Bjork"));
    }
}
