//! Which part of a listen's artist text stands for which artist.

use super::entities::EntityId;
use super::featuring::find_word;
use super::names::credited;
use crate::model::Spelling;

/// The artist's whole text in pieces, each with the artist that it names, if any. A text that
/// names none of those credited stands for the first.
pub fn artist_pieces(spelling: &Spelling) -> Vec<(&str, Option<EntityId>)> {
    let text = spelling.artist.as_str();
    let mut named: Vec<_> = credited(spelling)
        .filter_map(|name| find_word(text, name))
        .filter(|it| !it.is_empty())
        .collect();
    if named.is_empty() {
        return vec![(text, credited(spelling).next().map(EntityId::of_artist))];
    }
    named.sort_by_key(|range| (range.start, usize::MAX - range.end));
    let (mut pieces, mut end) = (Vec::new(), 0);
    for range in named {
        if range.start >= end {
            let name = &text[range.clone()];
            pieces
                .extend([(&text[end..range.start], None), (name, Some(EntityId::of_artist(name)))]);
            end = range.end;
        }
    }
    pieces.push((&text[end..], None));
    pieces.retain(|(piece, _)| !piece.is_empty());
    pieces
}

pub fn first_artist(spelling: &Spelling) -> &str {
    credited(spelling).next().unwrap_or(&spelling.artist)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_are_the_whole_text_and_each_name_is_its_artist() {
        for (artist, listed, expected) in [
            ("Ana feat. Bo", &[][..], "[Ana] feat. [Bo]"),
            ("Ana & Bo", &[], "[Ana & Bo]"),
            ("Bob • Bo (live)", &["Bo", "Bob"], "[Bob] • [Bo] (live)"),
            ("Ana Bo", &["Ana", "Ana Bo"], "[Ana Bo]"),
            ("The Duo", &["Ana", "Bo"], "[The Duo]"),
        ] {
            let artists = Some(listed.iter().map(|name| name.to_string()).collect());
            let spelling = Spelling { artist: artist.into(), artists, ..Spelling::default() };
            let pieces = artist_pieces(&spelling).into_iter();
            let marked = pieces.map(|(text, id)| id.map_or(text.into(), |_| format!("[{text}]")));
            assert_eq!(marked.collect::<String>(), expected);
        }
    }
}
