//! One example for each rule.

use super::detect;

/// Polls the lists in turn, and returns the new plays of each after the first.
fn plays<T: Clone + PartialEq>(lists: &[Vec<T>]) -> Vec<Vec<T>> {
    let mut bookmark = Vec::new();
    let poll = |list: &Vec<T>| {
        let detection = detect(&bookmark, list);
        bookmark = detection.bookmark;
        list[..detection.new_plays].to_vec()
    };
    let mut plays: Vec<_> = lists.iter().map(poll).collect();
    assert!(plays.remove(0).is_empty(), "the first list holds no new play");
    plays
}

#[test]
fn each_rule_finds_what_it_should() {
    // A hyphen stands for an empty list.
    for (lists, expected) in [
        ("- ABC", "-"),
        ("ABC - ABC", "- -"),
        ("AX BAX", "B"),
        ("AX ABX", "AB"),
        ("AX CABX", "CAB"),
        ("ABC CAB", "C"),
        ("ABC AAB", "A"),
        ("AB BA AB", "B A"),
        ("CBA ACB BAC CBA", "A B C"),
        ("ABCD ACDZ ABCD", "- -"),
        ("ABCD NACZ", "N"),
        ("ABCD NBCD NABC", "N -"),
        ("ABCD NAYZ", "NAYZ"),
        ("ABCD EFG ABCD EFG", "EFG - -"),
        ("ABCD EFD", "EFD"),
        ("AB ABCDEF NABCDE", "- N"),
        ("ABCDE DNABC ABCDE DNABC", "DN - -"),
    ] {
        let parse = |text: &str| -> Vec<Vec<char>> {
            text.split(' ').map(|list| list.replace('-', "").chars().collect()).collect()
        };
        assert_eq!(plays(&parse(lists)), parse(expected), "{lists}");
    }
}

#[test]
fn the_bookmark_is_bounded() {
    let mut bookmark = Vec::new();
    for top in 30..500 {
        bookmark = detect(&bookmark, &(top - 30..top).rev().collect::<Vec<_>>()).bookmark;
    }
    assert_eq!(bookmark.len(), 90);
}
