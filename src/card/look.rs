//! How a card is to look, and the size that this gives it.

use super::colour::Colour;
use super::parameters::{LookParameters, NowParameters, TopParameters, choice, colour, number};
use super::theme::{OwnColours, Palette, THEMES, Theme};

pub const MAX_LIMIT: u32 = 50;

/// An image of more covers than this has the small ones, so that it stays near a megabyte.
const MAX_LARGE_COVERS: u32 = 16;

/// A small cover is sharp up to this size on a screen of double density.
const SMALL_COVER_SIDE: u32 = 84;

// In pixels, as `card.css` and `grid.css` have them.
const LINE_HEIGHT: u32 = 46;
pub const FIRST_ROW_HEIGHT: u32 = 122;
pub const ROW_HEIGHT: u32 = 52;
pub const LIST_PADDING: u32 = 8;
pub const MARGIN: u32 = 18;
pub const HEADING_HEIGHT: u32 = 46;
const GRID_GAP: u32 = 8;
const CAPTION_HEIGHT: u32 = 42;
const NARROWEST_CAPTION: u32 = 64;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Layout {
    List,
    Grid,
    Track,
    Line,
}

// The first is the default.
pub const NOW_LAYOUTS: [(&str, Layout); 3] =
    [("list", Layout::List), ("track", Layout::Track), ("line", Layout::Line)];
pub const TOP_LAYOUTS: [(&str, Layout); 4] =
    [NOW_LAYOUTS[0], ("grid", Layout::Grid), NOW_LAYOUTS[1], NOW_LAYOUTS[2]];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Look {
    pub layout: Layout,
    pub theme: &'static Theme,
    chosen_limit: Option<u32>,
    chosen_columns: Option<u32>,
    /// Without one, HTML fills its container and an image is `DEFAULT_WIDTH` wide.
    pub width: Option<u32>,
    pub radius: u32,
    pub colours: OwnColours,
    pub refresh_seconds: u32,
}

impl Default for Look {
    fn default() -> Self {
        Self::new(Layout::List, &LookParameters::default()).expect("every parameter has a default")
    }
}

impl Look {
    const DEFAULT_WIDTH: u32 = 420;

    pub fn of_now(now: &NowParameters, typed: &LookParameters) -> Result<Self, String> {
        Self::new(choice("layout", &now.layout, &NOW_LAYOUTS, |(name, _)| name)?.1, typed)
    }

    pub fn of_top(top: &TopParameters, typed: &LookParameters) -> Result<Self, String> {
        let layout = choice("layout", &top.layout, &TOP_LAYOUTS, |(name, _)| name)?.1;
        let chosen_columns = number("columns", &top.columns, 1..=10)?;
        Ok(Self { chosen_columns, ..Self::new(layout, typed)? })
    }

    fn new(layout: Layout, typed: &LookParameters) -> Result<Self, String> {
        Ok(Self {
            layout,
            theme: choice("theme", &typed.theme, &THEMES, |theme| theme.name)?,
            chosen_limit: number("limit", &typed.limit, 1..=MAX_LIMIT)?,
            chosen_columns: None,
            width: number("width", &typed.width, 240..=1000)?,
            radius: number("radius", &typed.radius, 0..=40)?.unwrap_or(16),
            colours: OwnColours {
                background: colour("background", &typed.background)?,
                text: colour("text", &typed.text)?,
                accent: colour("accent", &typed.accent)?,
                border: colour("border", &typed.border)?,
            },
            refresh_seconds: number("refresh", &typed.refresh, 0..=3600)?.unwrap_or(60),
        })
    }

    pub fn limit(&self) -> u32 {
        self.chosen_limit.unwrap_or(self.layout.default_limit())
    }

    /// The most rows or covers that it shows. Now playing takes one of them, so the height stays put.
    pub fn rows(&self) -> u32 {
        if matches!(self.layout, Layout::List | Layout::Grid) { self.limit() } else { 1 }
    }

    pub fn columns(&self) -> u32 {
        self.chosen_columns.unwrap_or((self.limit() - 1).isqrt() + 1)
    }

    pub fn embeds_large_covers(&self) -> bool {
        self.layout == Layout::Grid && self.limit() <= MAX_LARGE_COVERS
    }

    pub fn links_large_covers(&self) -> bool {
        self.embeds_large_covers()
            || (self.layout == Layout::Grid && self.cell_side() > SMALL_COVER_SIDE)
    }

    pub fn width_or_default(&self) -> u32 {
        self.width.unwrap_or(Self::DEFAULT_WIDTH)
    }

    pub fn height(&self, rows: u32) -> u32 {
        match (self.layout, rows) {
            (Layout::Line, _) => LINE_HEIGHT,
            (Layout::Grid, _) => {
                let (_, below) = self.cell_corner(rows.next_multiple_of(self.columns()));
                below - GRID_GAP + MARGIN
            }
            (_, ..=1) => FIRST_ROW_HEIGHT,
            _ => FIRST_ROW_HEIGHT + 2 * LIST_PADDING + (rows - 1) * ROW_HEIGHT,
        }
    }

    /// It is rounded up, so that an iframe of the grid's height holds all of it.
    pub fn cell_side(&self) -> u32 {
        self.width_of_cells().div_ceil(self.columns())
    }

    pub fn has_captions(&self) -> bool {
        self.width_of_cells() / self.columns() >= NARROWEST_CAPTION
    }

    /// The left and top of a grid's cell.
    pub fn cell_corner(&self, index: u32) -> (u32, u32) {
        let (column, row) = (index % self.columns(), index / self.columns());
        let height = self.cell_side() + if self.has_captions() { CAPTION_HEIGHT } else { 0 };
        let left = MARGIN + column * GRID_GAP + column * self.width_of_cells() / self.columns();
        (left, HEADING_HEIGHT + MARGIN + row * (height + GRID_GAP))
    }

    fn width_of_cells(&self) -> u32 {
        self.width_or_default() - 2 * MARGIN - (self.columns() - 1) * GRID_GAP
    }

    pub fn palette(&self) -> Palette {
        self.theme.palette.with(self.colours)
    }

    /// A custom background or text colour suits only one scheme, so it turns off the dark palette.
    pub fn dark_palette(&self) -> Option<Palette> {
        let follows = (self.colours.background, self.colours.text) == (None, None);
        self.theme.dark_palette.filter(|_| follows).map(|palette| palette.with(self.colours))
    }

    /// The parameters that differ from the defaults. No value needs escaping anywhere.
    pub fn parameters(&self) -> Vec<(&'static str, String)> {
        let defaults = Self::default().all_parameters();
        let changed = self
            .all_parameters()
            .into_iter()
            .zip(defaults)
            .filter(|(ours, default)| ours != default);
        changed.filter_map(|((name, value), _)| Some((name, value?))).collect()
    }

    fn all_parameters(&self) -> [(&'static str, Option<String>); 11] {
        let layout = TOP_LAYOUTS.iter().find(|(_, layout)| *layout == self.layout);
        let has_own_limit =
            self.rows() == self.limit() && self.limit() != self.layout.default_limit();
        let columns = self.chosen_columns.filter(|_| self.layout == Layout::Grid);
        let hex = |colour: Option<Colour>| colour.map(|colour| format!("{:06x}", colour.0));
        [
            ("layout", layout.map(|(name, _)| (*name).to_owned())),
            ("theme", Some(self.theme.name.to_owned())),
            ("limit", has_own_limit.then(|| self.limit().to_string())),
            ("columns", columns.map(|columns| columns.to_string())),
            ("width", self.width.map(|width| width.to_string())),
            ("radius", Some(self.radius.to_string())),
            ("background", hex(self.colours.background)),
            ("text", hex(self.colours.text)),
            ("accent", hex(self.colours.accent)),
            ("border", hex(self.colours.border)),
            ("refresh", Some(self.refresh_seconds.to_string())),
        ]
    }
}

impl Layout {
    fn default_limit(self) -> u32 {
        if self == Self::Grid { 9 } else { 10 }
    }
}
