//! A chart's covers side by side, with no text. The preview of a link takes no SVG.

use image::imageops::{FilterType, replace};
use image::{Rgb, RgbImage};

use super::content::Sleeve;
use super::{Look, TopCard, TopEntry};

const LONGEST_SIDE_PIXELS: u32 = 1200;

impl TopCard {
    /// Places that the chart does not fill get a grey sleeve.
    pub fn to_collage(&self, look: &Look) -> RgbImage {
        let (columns, rows) = (look.columns(), look.limit().div_ceil(look.columns()));
        let side = LONGEST_SIDE_PIXELS / columns.max(rows);
        let mut collage = RgbImage::new(columns * side, rows * side);
        for place in 0..columns * rows {
            let entry = self.entries.get(place as usize);
            let cover = entry
                .and_then(|entry| scaled_cover(entry, side))
                .unwrap_or_else(|| draw_sleeve(entry.map_or(Sleeve::GREY, TopEntry::sleeve), side));
            let (x, y) = (place % columns * side, place / columns * side);
            replace(&mut collage, &cover, x.into(), y.into());
        }
        collage
    }
}

fn scaled_cover(entry: &TopEntry, side: u32) -> Option<RgbImage> {
    let cover = image::load_from_memory(entry.cover.as_ref()?.jpeg.as_ref()?).ok()?;
    Some(cover.resize_exact(side, side, FilterType::Triangle).into_rgb8())
}

/// The record and the two halves that `parts.html` draws, there in a box of 40 by 40.
fn draw_sleeve(Sleeve { hue, second_hue, saturation }: Sleeve, side: u32) -> RgbImage {
    let halves = [hsl(hue, saturation, 66), hsl(second_hue, saturation, 56)];
    let (record, unit) = (hsl(hue, 18, 14), side as f32 / 40.0);
    RgbImage::from_fn(side, side, |x, y| {
        let radius = (x as f32 - 20.0 * unit).hypot(y as f32 - 20.0 * unit);
        // An edge is blended over one pixel.
        let within = |edge: f32| (edge * unit - radius + 0.5).clamp(0.0, 1.0);
        let share = within(14.5) - within(4.9) + within(1.0);
        let half = halves[usize::from(x + y >= side)];
        Rgb(std::array::from_fn(|at| (half[at] + (record[at] - half[at]) * share) as u8))
    })
}

fn hsl(hue: u32, saturation: u32, lightness: u32) -> [f32; 3] {
    let (saturation, lightness) = (saturation as f32 / 100.0, lightness as f32 / 100.0);
    [0.0, 8.0, 4.0].map(|offset: f32| {
        let sector = (offset + hue as f32 / 30.0) % 12.0;
        let slope = (sector - 3.0).min(9.0 - sector).clamp(-1.0, 1.0);
        255.0 * (lightness - saturation * lightness.min(1.0 - lightness) * slope)
    })
}
