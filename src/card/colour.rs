//! Colours, and how readable one is on another.

use std::fmt;
use std::str::FromStr;

/// The contrast that WCAG asks of ordinary text.
pub const READABLE: f64 = 4.5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Colour(pub u32);

impl Colour {
    pub const BLACK: Self = Self(0x000000);
    pub const WHITE: Self = Self(0xffffff);

    /// This colour with a `share`, from 0 to 1, of another mixed in.
    pub fn mix(self, other: Self, share: f64) -> Self {
        let (ours, theirs) = (self.channels(), other.channels());
        let [red, green, blue] = std::array::from_fn(|index| {
            (ours[index] + (theirs[index] - ours[index]) * share).round() as u8
        });
        Self(u32::from_be_bytes([0, red, green, blue]))
    }

    /// The WCAG contrast ratio, from 1 to 21.
    pub fn contrast(self, other: Self) -> f64 {
        let (ours, theirs) = (self.luminance() + 0.05, other.luminance() + 0.05);
        ours.max(theirs) / ours.min(theirs)
    }

    pub fn is_dark(self) -> bool {
        self.contrast(Self::WHITE) > self.contrast(Self::BLACK)
    }

    fn luminance(self) -> f64 {
        let [red, green, blue] = self.channels().map(|channel| match channel / 255.0 {
            low @ ..=0.04045 => low / 12.92,
            high => ((high + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }

    fn channels(self) -> [f64; 3] {
        let [_, red, green, blue] = self.0.to_be_bytes();
        [red, green, blue].map(f64::from)
    }
}

/// Three or six hex digits, with or without a `#`.
impl FromStr for Colour {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        let digits = match digits.len() {
            3 => digits.chars().flat_map(|digit| [digit, digit]).collect(),
            _ => digits.to_owned(),
        };
        let [red, green, blue]: [u8; 3] = hex::FromHex::from_hex(digits).map_err(drop)?;
        Ok(Self(u32::from_be_bytes([0, red, green, blue])))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{:06x}", self.0)
    }
}
