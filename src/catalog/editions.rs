//! Remasters, and deluxe, expanded and anniversary editions.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

const MARKERS: &str = r"re-?master(?:ed|ing|izad[oa]|isé)?|deluxe|expanded|ann?ivers(?:ary|ario)";

/// A suffix with any other word may name another recording, such as "Live, 2011 Remaster".
const FILLERS: &str = concat!(
    r"\d+(?:st|nd|rd|th)?|edition|edición|version|versión|digital(?:ly)?|super|special|limited|collector'?s|",
    r"bonus|tracks?|reissue|years?|the|and|in|with|tenth|twentieth|hd"
);

/// Removing one suffix can bring another to the end. A limit keeps a long name from taking
/// quadratic time.
const MAX_PASSES: usize = 3;

static EDITION: LazyLock<Regex> = LazyLock::new(|| {
    let gap = r"[ ,;/&+.\-]+";
    let words = format!("(?:(?:{FILLERS}){gap})*(?:{MARKERS})(?:{gap}(?:{FILLERS}|{MARKERS}))*");
    let unmarked = r"(?:(?:super )?deluxe|expanded|\d+(?:st|nd|rd|th) anniversary) edition";
    let pattern =
        format!(r" ?\({words}\)| ?\[{words}\]|(?: -|:) {words}$| (?:{unmarked}|remastered)$");
    Regex::new(&pattern).expect("a valid pattern")
});

/// A folded name without what says which edition it is.
pub fn without_edition(folded: &str) -> Cow<'_, str> {
    let mut name = Cow::Borrowed(folded);
    for _ in 0..MAX_PASSES {
        match EDITION.replace_all(&name, "") {
            Cow::Owned(rest) if !rest.is_empty() => name = rest.trim().to_owned().into(),
            _ => break,
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::fold_name;

    #[test]
    fn an_edition_is_left_out() {
        for suffix in [
            " (Remastered)",
            " – 2011 Remaster",
            " - Remastered 2009",
            " [2015 Digital Remaster]",
            " (Super Deluxe Edition)",
            " (Expanded & Remastered)",
            " (25th Anniversary Edition)",
            ": Deluxe Version",
            " Deluxe Edition",
            " - Remastered (Deluxe)",
        ] {
            assert_eq!(without_edition(&fold_name(&format!("Tide{suffix}"))), "tide", "{suffix}");
        }
        assert_eq!(without_edition("tide (remastered) [live]"), "tide [live]");
    }

    #[test]
    fn other_recordings_and_other_names_stay() {
        for name in [
            "tide (live)",
            "tide - live; 2011 remaster",
            "tide (deluxe remix)",
            "tide (anniversary waltz)",
            "tide - happy anniversary",
            "tide deluxe",
            "(deluxe)",
            "tide (2011)",
        ] {
            assert_eq!(without_edition(name), name);
        }
    }
}
