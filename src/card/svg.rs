//! The card as one self-contained image, for places that allow nothing else.

use std::ops::Range;

use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Card;
use super::fit::{fit, width_px};
use super::look::{FIRST_ROW_HEIGHT, LIST_PADDING, Layout, Look, ROW_HEIGHT};
use super::row::{Row, Sleeve, When};

const MARGIN: u32 = 18;
const GAP: u32 = 12;
const AGE_FONT_PX: u32 = 12;

/// What the three bars that mean "playing" take up.
const BARS_WIDTH: u32 = 18;

#[derive(Template)]
#[template(path = "card/card.svg")]
struct Svg<'a> {
    look: &'a Look,
    width: u32,
    height: u32,
    radius: u32,
    description: String,
    /// Each cover once, in base 64.
    images: Vec<String>,
    tiles: Vec<Tile<'a>>,
    labels: Vec<Label>,
    /// The left end and the baseline of the bars, while something plays.
    bars: Option<(u32, u32)>,
}

/// A cover in its place.
struct Tile<'a> {
    x: u32,
    y: u32,
    size: u32,
    image: Option<usize>,
    sleeve: &'a Sleeve,
}

/// A text in its place, already cut to fit.
struct Label {
    class: &'static str,
    x: u32,
    baseline: u32,
    font_px: u32,
    /// Where it is clipped, should the viewer's font be wider than we reckon.
    room: u32,
    text: String,
}

impl Card {
    pub fn to_svg(&self, look: &Look) -> String {
        let rows = self.rows(look.rows());
        let height = look.height(rows.len() as u32);
        let mut svg = Svg {
            look,
            width: look.width.unwrap_or(Look::DEFAULT_WIDTH),
            height,
            radius: look.radius.min(height / 2),
            description: rows.iter().map(Row::spoken).collect::<Vec<_>>().join(" "),
            images: Vec::new(),
            tiles: Vec::new(),
            labels: Vec::new(),
            bars: None,
        };
        for (index, row) in (0..).zip(&rows) {
            match (look.layout, index) {
                (Layout::Line, _) => svg.draw_line(row),
                (_, 0) => svg.draw_first_row(row),
                _ => svg
                    .draw_row(row, FIRST_ROW_HEIGHT + LIST_PADDING - 1 + (index - 1) * ROW_HEIGHT),
            }
        }
        svg.to_string()
    }
}

impl<'a> Svg<'a> {
    fn draw_first_row(&mut self, row: &'a Row<'_>) {
        let (left, right) = (MARGIN + 84 + 16, self.width - MARGIN);
        self.tile(row, MARGIN, MARGIN + 1, 84);
        let lines = 2 + u32::from(!row.when.is_never()) + u32::from(row.album.is_some());
        let top = (FIRST_ROW_HEIGHT - lines * 20) / 2;
        let title_top = if row.when.is_never() { top } else { top + 17 };
        match &row.when {
            When::Now => {
                self.bars = Some((left, top + 11));
                self.label("status", "Now playing", 12, left + BARS_WIDTH..right, top + 11);
            }
            When::Past { age, .. } => {
                self.label("status", &format!("Last played · {age}"), 12, left..right, top + 11);
            }
            When::Never => {}
        }
        self.label("title", &row.title, 18, left..right, title_top + 18);
        self.label("artist", &row.artist, 14, left..right, title_top + 39);
        if let Some(album) = &row.album {
            self.label("muted", album, 13, left..right, title_top + 58);
        }
    }

    fn draw_row(&mut self, row: &'a Row<'_>, top: u32) {
        self.tile(row, MARGIN, top + 6, 40);
        let span = MARGIN + 40 + GAP..self.draw_age(row, top + 30);
        self.label("title", &row.title, 14, span.clone(), top + 23);
        self.label("muted", &row.artist, 13, span, top + 40);
    }

    fn draw_line(&mut self, row: &'a Row<'_>) {
        const BASELINE: u32 = 28;
        self.tile(row, 10, 10, 26);
        let (left, right) = (10 + 26 + 10, self.draw_age(row, BASELINE));
        if row.when.is_never() {
            return self.label("title", &row.title, 14, left..right, BASELINE);
        }
        // The artist gets what the title leaves, and at least two fifths if it needs them.
        let artist_width = (width_px(&row.artist, 13) + 8).min((right - left) * 2 / 5);
        let title_width = width_px(&fit(&row.title, 14, right - left - artist_width), 14);
        self.label("title", &row.title, 14, left..right - artist_width, BASELINE);
        self.label("muted", &row.artist, 13, left + title_width + 8..right, BASELINE);
    }

    /// Draws when it was at the right edge, and returns where the text before it must end.
    fn draw_age(&mut self, row: &Row<'_>, baseline: u32) -> u32 {
        let right = self.width - MARGIN;
        let (class, text) = match &row.when {
            When::Now => ("status end", "Now playing"),
            When::Past { age, .. } => ("muted end", age.as_str()),
            When::Never => return right,
        };
        let mut left = right - width_px(text, AGE_FONT_PX);
        self.label(class, text, AGE_FONT_PX, left..right, baseline);
        if row.when.is_now() {
            left -= BARS_WIDTH;
            self.bars = Some((left, baseline));
        }
        left - GAP
    }

    fn label(
        &mut self,
        class: &'static str,
        text: &str,
        font_px: u32,
        span: Range<u32>,
        baseline: u32,
    ) {
        let room = span.end.saturating_sub(span.start);
        self.labels.push(Label {
            class,
            x: span.start,
            baseline,
            font_px,
            room,
            text: fit(text, font_px, room),
        });
    }

    fn tile(&mut self, row: &'a Row<'_>, x: u32, y: u32, size: u32) {
        let encoded = row
            .cover
            .and_then(|cover| cover.jpeg.as_ref())
            .map(|jpeg| BASE64_STANDARD.encode(jpeg));
        let image = encoded.map(|encoded| {
            self.images.iter().position(|image| *image == encoded).unwrap_or_else(|| {
                self.images.push(encoded);
                self.images.len() - 1
            })
        });
        self.tiles.push(Tile { x, y, size, image, sleeve: &row.sleeve });
    }
}
