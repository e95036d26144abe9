//! A card as one self-contained image, for places that allow nothing else.

use std::ops::Range;

use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::content::{Content, Row, Sleeve, Status};
use super::fit::{fit, width_px};
use super::look::{
    FIRST_ROW_HEIGHT, HEADING_HEIGHT, LIST_PADDING, Layout, Look, MARGIN, ROW_HEIGHT,
};
use super::widths::is_shaped;

const GAP: u32 = 12;
const STATUS_FONT_PX: u32 = 12;
const RANK_WIDTH: u32 = 16;

/// What the three bars that mean "playing" take up.
const BARS_WIDTH: u32 = 18;

/// Below this width, as in `card.css`, the line layout puts the artist under the title.
const NARROWEST_SINGLE_LINE: u32 = 380;

#[derive(Template)]
#[template(path = "card/card.svg")]
struct Svg<'a> {
    look: &'a Look,
    width: u32,
    height: u32,
    radius: u32,
    name: &'a str,
    description: String,
    /// The height of the tinted band at the top.
    wash: Option<u32>,
    /// Each cover once, in base 64.
    images: Vec<String>,
    tiles: Vec<Tile>,
    labels: Vec<Label>,
    /// The left end and the baseline of the bars, while something plays.
    bars: Option<(u32, u32)>,
}

/// A cover in its place.
struct Tile {
    x: u32,
    y: u32,
    size: u32,
    image: Option<usize>,
    sleeve: Sleeve,
}

/// A text in its place, already cut to fit.
struct Label {
    class: &'static str,
    x: u32,
    baseline: u32,
    font_px: u32,
    /// Where it is clipped, should the viewer's font be wider than we reckon.
    room: u32,
    /// The width that the viewer is to give it, where our reckoning could be far out.
    length: Option<u32>,
    text: String,
}

impl Content<'_> {
    pub fn to_svg(&self) -> String {
        let look = &self.look;
        let height = look.height(self.rows.len() as u32);
        let mut svg = Svg {
            look,
            width: look.width_or_default(),
            height,
            radius: look.radius.min(height / 2),
            name: &self.name,
            description: self.rows.iter().map(Row::spoken).collect::<Vec<_>>().join(" "),
            wash: None,
            images: Vec::new(),
            tiles: Vec::new(),
            labels: Vec::new(),
            bars: None,
        };
        if look.layout == Layout::Grid {
            svg.wash = Some(HEADING_HEIGHT - 1);
            svg.label("status", &self.name, 14, MARGIN..svg.width - MARGIN, 28);
        }
        for (index, row) in (0..).zip(&self.rows) {
            match (look.layout, index) {
                (Layout::Line, _) => svg.draw_line(row),
                (Layout::Grid, _) => svg.draw_cell(row, index),
                (_, 0) => svg.draw_first_row(row),
                _ => svg
                    .draw_row(row, FIRST_ROW_HEIGHT + LIST_PADDING - 1 + (index - 1) * ROW_HEIGHT),
            }
        }
        svg.to_string()
    }
}

impl Svg<'_> {
    fn draw_first_row(&mut self, row: &Row<'_>) {
        self.wash = Some(FIRST_ROW_HEIGHT - 1);
        self.tile(row, MARGIN, MARGIN + 1, 84);
        let status = match &row.status {
            Status::Playing => Some("Now playing".to_owned()),
            Status::Played { age, .. } => Some(format!("Last played · {age}")),
            Status::Ranked { .. } => Some(self.name.to_owned()),
            Status::Notice => None,
        };
        let detail = row.album.clone().or(row.status.listens());
        // Each has its class, its font's size, and how far its baseline is below the one before.
        let lines = [
            status.as_deref().map(|text| ("status", text, 12, 14)),
            Some(("title", &*row.title, 18, 24)),
            row.artist.as_deref().map(|text| ("artist", text, 14, 21)),
            detail.as_deref().map(|text| ("muted", text, 13, 19)),
        ];
        let height: u32 = lines.iter().flatten().map(|(.., step)| step).sum();
        let mut baseline = (FIRST_ROW_HEIGHT - height) / 2 - 4;
        for (class, text, font_px, step) in lines.into_iter().flatten() {
            let mut left = MARGIN + 84 + 16;
            baseline += step;
            if let ("status", Status::Playing) = (class, &row.status) {
                self.bars = Some((left, baseline));
                left += BARS_WIDTH;
            }
            self.label(class, text, font_px, left..self.width - MARGIN, baseline);
        }
    }

    fn draw_row(&mut self, row: &Row<'_>, top: u32) {
        let mut left = MARGIN;
        if let Status::Ranked { rank, .. } = row.status {
            self.label("muted end", &rank.to_string(), 12, left..left + RANK_WIDTH, top + 30);
            left += RANK_WIDTH + GAP;
        }
        self.tile(row, left, top + 6, 40);
        let span = left + 40 + GAP..self.draw_status(row, top + 30);
        self.draw_names(row, span, top + 26);
    }

    fn draw_line(&mut self, row: &Row<'_>) {
        const BASELINE: u32 = 28;
        self.tile(row, 10, 10, 26);
        let (left, right) = (10 + 26 + 10, self.draw_status(row, BASELINE));
        let Some(artist) = row.artist.as_ref().filter(|_| !row.status.is_notice()) else {
            return self.label("title", &row.title, 14, left..right, BASELINE);
        };
        if self.is_narrow() {
            return self.draw_names(row, left..right, 23);
        }
        // The artist gets what the title leaves, and at least two fifths if it needs them.
        let artist_width = (width_px(artist, 13) + 8).min((right - left) * 2 / 5);
        let title_width = width_px(&fit(&row.title, 14, right - left - artist_width), 14);
        self.label("title", &row.title, 14, left..left + title_width, BASELINE);
        self.label("muted", artist, 13, left + title_width + 8..right, BASELINE);
    }

    fn draw_cell(&mut self, row: &Row<'_>, index: u32) {
        let ((left, top), side) = (self.look.cell_corner(index), self.look.cell_side());
        self.tile(row, left, top, side);
        if self.look.has_captions() {
            self.label("title", &row.title, 13, left..left + side, top + side + 19);
            self.label("muted", &row.caption(), 12, left..left + side, top + side + 35);
        }
    }

    /// The title over the artist, around this height.
    fn draw_names(&mut self, row: &Row<'_>, span: Range<u32>, middle: u32) {
        let Some(artist) = &row.artist else {
            return self.label("title", &row.title, 14, span, middle + 5);
        };
        self.label("title", &row.title, 14, span.clone(), middle - 3);
        self.label("muted", artist, 13, span, middle + 14);
    }

    /// Draws it at the right edge, and returns where the text before it must end.
    fn draw_status(&mut self, row: &Row<'_>, baseline: u32) -> u32 {
        let right = self.width - MARGIN;
        let (class, text) = match &row.status {
            Status::Playing if self.is_narrow() => ("status end", String::new()),
            Status::Playing => ("status end", "Now playing".to_owned()),
            Status::Played { age, .. } => ("muted end", age.clone()),
            Status::Ranked { listens, .. } if self.is_narrow() => {
                ("muted end", listens.to_string())
            }
            Status::Ranked { listens, .. } => ("muted end", listens.of("listen")),
            Status::Notice => return right,
        };
        let mut left = right - width_px(&text, STATUS_FONT_PX);
        self.label(class, &text, STATUS_FONT_PX, left..right, baseline);
        if let Status::Playing = row.status {
            left -= BARS_WIDTH;
            self.bars = Some((left, baseline));
        }
        left - GAP
    }

    fn is_narrow(&self) -> bool {
        self.width < NARROWEST_SINGLE_LINE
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
        let text = fit(text, font_px, room);
        let length = Some(width_px(&text, font_px))
            .filter(|length| is_shaped(&text) && length * 5 > room * 4);
        if !text.is_empty() {
            self.labels.push(Label { class, x: span.start, baseline, font_px, room, length, text });
        }
    }

    fn tile(&mut self, row: &Row<'_>, x: u32, y: u32, size: u32) {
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
        self.tiles.push(Tile { x, y, size, image, sleeve: row.sleeve });
    }
}
