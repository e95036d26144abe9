//! How wide text is likely to be drawn, in thousandths of an em. An image cannot ask the viewer's font.

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};
use unicode_width::UnicodeWidthStr;

/// From space to `~`, in bold Helvetica. Arial and Liberation Sans share them, and the regular
/// weights are no wider.
#[rustfmt::skip]
const ASCII_ADVANCES: [u32; 95] = [
    278, 333, 474, 556, 556, 889, 722, 238, 333, 333, 389, 584, 278, 333, 278, 278,
    556, 556, 556, 556, 556, 556, 556, 556, 556, 556, 333, 333, 584, 584, 584, 611,
    1015, 722, 722, 722, 722, 667, 611, 778, 722, 278, 556, 722, 611, 833, 722, 778,
    667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 333, 278, 333, 584, 556,
    333, 556, 611, 556, 611, 556, 333, 611, 611, 278, 278, 556, 278, 889, 611, 611,
    611, 611, 389, 556, 333, 611, 556, 778, 556, 556, 500, 389, 280, 389, 584,
];

/// Outside ASCII this is an estimate, on the wide side.
pub fn advance(grapheme: &str) -> u32 {
    if is_shaped(grapheme) {
        return grapheme.chars().filter_map(shaped_advance).sum();
    }
    let base = grapheme.nfd().next().unwrap_or(' ');
    match (base, grapheme.width()) {
        (_, 0) => 0,
        (' '..='~', 1) => ASCII_ADVANCES[base as usize - ' ' as usize],
        ('‘' | '’' | '·', _) => 333,
        (_, 2) if base.is_alphabetic() => 1020,
        ('ж' | 'ф' | 'ш' | 'щ' | 'ы' | 'ю' | 'æ' | 'œ', _) => 940,
        (_, 1) if base.is_alphabetic() && !base.is_uppercase() => 680,
        (_, 1) => 1000,
        (_, columns) => 660 * columns as u32,
    }
}

/// Whether it has letters that change with their neighbours, whose widths differ much between fonts.
pub fn is_shaped(text: &str) -> bool {
    text.chars().any(|c| shaped_advance(c).is_some())
}

/// These were fitted to names of countries and languages, in the bold Noto and DejaVu fonts.
fn shaped_advance(c: char) -> Option<u32> {
    let advance = match c {
        '\u{590}'..='\u{5ff}' => 560,
        '\u{600}'..='\u{6ff}' => arabic_advance(c),
        // Devanagari, Bengali, Gurmukhi and Gujarati, and Thai.
        '\u{900}'..='\u{aff}' | '\u{e00}'..='\u{e7f}' => 560,
        '\u{b80}'..='\u{bff}' => tamil_advance(c),
        // Telugu, Kannada and Malayalam.
        '\u{c00}'..='\u{c7f}' => 760,
        '\u{c80}'..='\u{cff}' => 720,
        '\u{d00}'..='\u{d7f}' => 890,
        _ => return None,
    };
    Some(if c.general_category() == GeneralCategory::NonspacingMark { 0 } else { advance })
}

fn arabic_advance(c: char) -> u32 {
    match c {
        'ا' | 'أ' | 'إ' | 'آ' => 300,
        'ب' | 'ت' | 'ث' | 'ن' | 'ي' | 'ی' | 'ئ' | 'پ' | 'ل' | 'ٹ' | 'ہ' => 450,
        'س' | 'ش' | 'ص' | 'ض' | 'ط' | 'ظ' => 980,
        _ => 590,
    }
}

/// A vowel sign stands beside its letter, and can be wider than it.
fn tamil_advance(c: char) -> u32 {
    match c {
        '\u{bbf}' | '\u{bc1}' => 220,
        'ர' | 'ப' | 'ட' | 'ந' | 'ற' | '\u{bbe}' | '\u{bc2}' | '\u{bc6}' | '\u{bc7}' => {
            710
        }
        'ன' | 'இ' | 'அ' | 'ஐ' | 'ஜ' | 'ஷ' | 'ஸ' | 'உ' | 'ய' | '\u{bc8}' => 1220,
        'ண' | 'ஆ' | 'ஊ' | 'ஹ' | 'ஔ' | '\u{bca}'..='\u{bcc}' => 1600,
        _ => 930,
    }
}
