//! "feat." clauses, which are the only place at which a name is ever split.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(?:feat\.|ft\.|featuring\b)").expect("a valid pattern"));

/// In a title, a clause without brackets ends where a suffix such as "(Live)" begins.
const SUFFIX_STARTS: &[&str] = &[" (", " [", " - ", " – "];

struct Clause {
    /// With the brackets that hold nothing else, and the space before.
    whole: Range<usize>,
    guests: Vec<Range<usize>>,
}

/// Where each artist is named in an artist's text, the main one first.
pub fn artists_in_artist(artist: &str) -> Vec<Range<usize>> {
    let clause = first_clause(artist, &[]);
    let main = 0..clause.as_ref().map_or(artist.len(), |clause| clause.whole.start);
    std::iter::once(main).chain(clause.into_iter().flat_map(|clause| clause.guests)).collect()
}

/// Where each guest is named in a title.
pub fn artists_in_title(title: &str) -> Vec<Range<usize>> {
    first_clause(title, SUFFIX_STARTS).map(|clause| clause.guests).unwrap_or_default()
}

pub fn without_guests(title: &str) -> String {
    let mut title = title.to_owned();
    if let Some(clause) = first_clause(&title, SUFFIX_STARTS) {
        title.replace_range(clause.whole, "");
    }
    title
}

/// Where a name stands in a text, other than as part of a longer word.
pub fn find_word(text: &str, word: &str) -> Option<Range<usize>> {
    let mut ranges = text.match_indices(word).map(|(start, _)| start..start + word.len());
    ranges.find(|range| {
        !text[..range.start].ends_with(char::is_alphanumeric)
            && !text[range.end..].starts_with(char::is_alphanumeric)
    })
}

/// A marker needs a name on each side, so "Ft. Worth Blues" has no clause.
fn first_clause(text: &str, suffix_starts: &[&str]) -> Option<Clause> {
    let is_filler = |c: char| c.is_whitespace() || "([,-–/".contains(c);
    let (marker, start) = MARKER.find_iter(text).find_map(|marker| {
        let start = text[..marker.start()].trim_end_matches(is_filler).len();
        (start > 0).then_some((marker, start))
    })?;
    let rest = &text[marker.end()..];
    let (length, closer) = match closing_bracket(rest) {
        Some(at) => (at, usize::from(text[start..marker.start()].contains(['(', '[']))),
        None => {
            (suffix_starts.iter().filter_map(|it| rest.find(it)).min().unwrap_or(rest.len()), 0)
        }
    };
    let end = marker.end() + length;

    let (mut guests, mut from) = (Vec::new(), marker.end());
    let later = MARKER.find_iter(&text[..end]).filter(|later| later.start() >= marker.end());
    for next in later.map(|later| later.range()).chain(std::iter::once(end..end)) {
        let name = text[from..next.start].trim_start();
        let name_start = next.start - name.len();
        guests.push(name_start..name_start + name.trim_end_matches(is_filler).len());
        from = next.end;
    }
    guests.retain(|guest| !guest.is_empty());
    (!guests.is_empty()).then_some(Clause { whole: start..end + closer, guests })
}

/// Finds the end of a bracket that was opened before this text.
fn closing_bracket(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i32::from(b"([".contains(&byte)) - i32::from(b")]".contains(&byte));
        depth < 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(text: &str, ranges: Vec<Range<usize>>) -> String {
        ranges.into_iter().map(|range| &text[range]).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn an_artist_is_split_at_the_three_markers_and_nowhere_else() {
        for (artist, expected) in [
            ("Ana FEAT. Bo & Cy", "Ana|Bo & Cy"),
            ("Ana (ft.Bo)", "Ana|Bo"),
            ("Ana, featuring Bo ft. Cy (UK)", "Ana|Bo|Cy (UK)"),
            ("Soft. Feat and Ana/Bo", "Soft. Feat and Ana/Bo"),
            ("Ft. Ana", "Ft. Ana"),
            ("Ana feat.", "Ana feat."),
        ] {
            assert_eq!(named(artist, artists_in_artist(artist)), expected);
        }
    }

    #[test]
    fn a_title_gives_up_its_guests_and_keeps_its_other_suffixes() {
        for (title, rest, guests) in [
            ("Tide (feat. Bo) - Live", "Tide - Live", "Bo"),
            ("Tide feat. Bo (Live)", "Tide (Live)", "Bo"),
            ("Tide [Remix, ft. (Little) Bo]", "Tide [Remix]", "(Little) Bo"),
            ("Tide - featuring Bo", "Tide", "Bo"),
            ("Ft. Worth Tide", "Ft. Worth Tide", ""),
        ] {
            assert_eq!(without_guests(title), rest);
            assert_eq!(named(title, artists_in_title(title)), guests);
        }
    }
}
