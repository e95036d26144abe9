//! Cutting text to a width for an image, which cannot ask the viewer's font.

use unicode_segmentation::UnicodeSegmentation;

use super::widths::advance;

const ELLIPSIS_ADVANCE: u32 = 1000;

/// The text, or as many of its graphemes as fit `room_px` with an ellipsis after them.
pub fn fit(text: &str, font_px: u32, room_px: u32) -> String {
    let room = room_px * 1000 / font_px;
    let (mut used, mut cut) = (0, 0);
    for (start, grapheme) in text.grapheme_indices(true) {
        used += advance(grapheme);
        if used > room {
            return isolated(format!("{}…", text[..cut].trim_end()));
        }
        if used + ELLIPSIS_ADVANCE <= room {
            cut = start + grapheme.len();
        }
    }
    isolated(text.to_owned())
}

pub fn width_px(text: &str, font_px: u32) -> u32 {
    (text.graphemes(true).map(advance).sum::<u32>() * font_px).div_ceil(1000)
}

/// Lets right-to-left text run its own way, with its ellipsis at its own end.
fn isolated(text: String) -> String {
    let is_right_to_left =
        |c| matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}');
    if text.contains(is_right_to_left) { format!("\u{2068}{text}\u{2069}") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_by_width_not_by_count() {
        assert_eq!(fit(&"W".repeat(200), 10, 100), "WWWWWWWWW…");
        assert_eq!(fit(&"i".repeat(35), 10, 100), "i".repeat(35));
        assert_eq!(fit(&"音".repeat(60), 10, 100), "音音音音音音音音…");
        assert_eq!(fit("Low Tide and more", 10, 57), "Low Tide…");
    }

    #[test]
    fn a_grapheme_at_the_cut_stays_whole_or_goes() {
        for grapheme in ["👩‍👩‍👧", "🇳🇴", "e\u{301}\u{323}"] {
            for room_px in 10..80 {
                let cut = fit(&grapheme.repeat(30), 10, room_px);
                assert_eq!(cut.replace(grapheme, ""), "…");
                assert!(width_px(&cut, 10) <= room_px);
            }
        }
    }

    #[test]
    fn right_to_left_text_is_isolated_with_its_ellipsis() {
        assert_eq!(fit("שלום עולם", 10, 40), "\u{2068}שלום…\u{2069}");
    }
}
