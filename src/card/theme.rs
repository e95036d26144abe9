//! The themes, and the palette that a theme and an owner's own colours make.

use super::colour::{Colour, READABLE};

/// How much of the accent washes the first row.
pub const WASH: f64 = 0.08;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Palette {
    pub background: Colour,
    pub text: Colour,
    pub muted: Colour,
    pub accent: Colour,
    pub border: Colour,
}

#[derive(Debug, PartialEq)]
pub struct Theme {
    pub name: &'static str,
    pub palette: Palette,
    /// For a visitor who prefers dark, if the theme follows that.
    pub dark_palette: Option<Palette>,
}

const LIGHT: Palette = palette([0xffffff, 0x1b1a1f, 0x625f6a, 0x6d3fd1, 0xe6e4eb]);
const DARK: Palette = palette([0x18171c, 0xf3f2f6, 0xa8a5b1, 0xb99cff, 0x2f2d37]);

/// The first is the default.
pub static THEMES: [Theme; 11] = [
    Theme { name: "auto", palette: LIGHT, dark_palette: Some(DARK) },
    fixed("light", LIGHT),
    fixed("dark", DARK),
    fixed("paper", palette([0xfaf4e6, 0x33291a, 0x6b5c44, 0xa03e14, 0xe6d9bd])),
    fixed("rose", palette([0xfff4f6, 0x3d1524, 0x7f5363, 0xb81e5a, 0xf5d5dd])),
    fixed("mint", palette([0xf0faf5, 0x10302a, 0x46685e, 0x0a7057, 0xcde8db])),
    fixed("midnight", palette([0x0d1530, 0xe9eeff, 0x9ba9d4, 0x7cc4ff, 0x222f5a])),
    fixed("forest", palette([0x14211a, 0xeaf3e6, 0x9fb5a3, 0xb4dd7a, 0x293d31])),
    fixed("ember", palette([0x24130f, 0xfdeee4, 0xcba595, 0xff9d5c, 0x47281f])),
    fixed("terminal", palette([0x050805, 0x8dffa6, 0x52b869, 0x39ff6a, 0x17421f])),
    fixed("contrast", palette([0x000000, 0xffffff, 0xffffff, 0xffe600, 0xffffff])),
];

const fn palette([background, text, muted, accent, border]: [u32; 5]) -> Palette {
    Palette {
        background: Colour(background),
        text: Colour(text),
        muted: Colour(muted),
        accent: Colour(accent),
        border: Colour(border),
    }
}

const fn fixed(name: &'static str, palette: Palette) -> Theme {
    Theme { name, palette, dark_palette: None }
}

/// Colours that an owner chose in place of the theme's.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct OwnColours {
    pub background: Option<Colour>,
    pub text: Option<Colour>,
    pub accent: Option<Colour>,
    pub border: Option<Colour>,
}

impl Palette {
    /// The owner's colours stand as chosen. The others are adjusted to stay readable beside them.
    pub fn with(self, own: OwnColours) -> Self {
        let background = own.background.unwrap_or(self.background);
        let ink = if background.is_dark() { Colour::WHITE } else { Colour::BLACK };
        let readable = |colour: Colour| {
            let mut steps = (0..10).map(|step| colour.mix(ink, f64::from(step) / 10.0));
            steps.find(|step| step.contrast(background) >= READABLE + 1.0).unwrap_or(ink)
        };
        let accent = own.accent.unwrap_or(self.accent);
        if (own.background, own.text) == (None, None) {
            return Self { accent, border: own.border.unwrap_or(self.border), ..self };
        }
        let is_inverted = background.is_dark() != self.background.is_dark();
        let text = own
            .text
            .unwrap_or_else(|| readable(if is_inverted { self.background } else { self.text }));
        Self {
            background,
            text,
            muted: readable(text.mix(background, 0.3)),
            accent: own.accent.unwrap_or_else(|| readable(accent)),
            border: own.border.unwrap_or_else(|| background.mix(text, 0.14)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_readable(palette: Palette, behind: Colour) {
        for colour in [palette.text, palette.muted, palette.accent] {
            assert!(colour.contrast(behind) >= READABLE, "{colour} on {behind}");
        }
    }

    #[test]
    fn contrast_is_the_wcag_ratio() {
        assert!((Colour(0x767676).contrast(Colour::WHITE) - 4.54).abs() < 0.01);
        assert!((Colour::BLACK.contrast(Colour::WHITE) - 21.0).abs() < 0.01);
    }

    #[test]
    fn every_theme_is_readable_also_on_its_wash() {
        for palette in
            THEMES.iter().flat_map(|theme| theme.dark_palette.into_iter().chain([theme.palette]))
        {
            assert_readable(palette, palette.background);
            assert_readable(palette, palette.background.mix(palette.accent, WASH));
        }
    }

    #[test]
    fn any_background_alone_gets_readable_text() {
        for theme in &THEMES {
            for background in (0..=0xffffff).step_by(0x01_3579).map(Colour) {
                let own = OwnColours { background: Some(background), ..OwnColours::default() };
                assert_readable(theme.palette.with(own), background);
            }
        }
    }
}
