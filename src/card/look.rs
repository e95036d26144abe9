//! How a card is to look, from the parameters in its URL.

use std::ops::RangeInclusive;

use serde::Deserialize;
use utoipa::IntoParams;
use utoipa::openapi::{Object, Type};

use super::colour::Colour;
use super::theme::{OwnColours, Palette, THEMES, Theme};

pub const MAX_LIMIT: u32 = 50;

// In pixels, as `card.css` has them.
const LINE_HEIGHT: u32 = 46;
pub const FIRST_ROW_HEIGHT: u32 = 122;
pub const ROW_HEIGHT: u32 = 52;
pub const LIST_PADDING: u32 = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Layout {
    List,
    Track,
    Line,
}

/// The first is the default.
pub const LAYOUTS: [(&str, Layout); 3] =
    [("list", Layout::List), ("track", Layout::Track), ("line", Layout::Line)];

/// The parameters as typed. An empty one counts as absent.
#[derive(Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct LookParameters {
    /// Several rows, one track, or one line of text.
    #[param(schema_with = layout_names)]
    pub layout: String,
    /// A theme's name. The default, `auto`, follows the visitor's light or dark setting.
    #[param(schema_with = theme_names)]
    pub theme: String,
    /// The number of rows in a list.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 50, default = 10)]
    pub limit: String,
    /// In pixels.
    #[param(value_type = Option<u32>, minimum = 240, maximum = 1000)]
    pub width: String,
    /// Of the corners, in pixels.
    #[param(value_type = Option<u32>, minimum = 0, maximum = 40, default = 16)]
    pub radius: String,
    /// A hex colour such as `1a2b3c`.
    #[param(pattern = "^#?([0-9a-fA-F]{3}){1,2}$")]
    pub background: String,
    /// A hex colour.
    #[param(pattern = "^#?([0-9a-fA-F]{3}){1,2}$")]
    pub text: String,
    /// A hex colour.
    #[param(pattern = "^#?([0-9a-fA-F]{3}){1,2}$")]
    pub accent: String,
    /// A hex colour.
    #[param(pattern = "^#?([0-9a-fA-F]{3}){1,2}$")]
    pub border: String,
    /// Seconds after which the HTML reloads itself, or 0 for never.
    #[param(value_type = Option<u32>, minimum = 0, maximum = 3600, default = 60)]
    pub refresh: String,
}

fn layout_names() -> Object {
    one_of(LAYOUTS.map(|(name, _)| name))
}

fn theme_names() -> Object {
    one_of(THEMES.iter().map(|theme| theme.name))
}

fn one_of(names: impl IntoIterator<Item = &'static str>) -> Object {
    Object::builder().schema_type(Type::String).enum_values(Some(names)).build()
}

#[derive(Debug, PartialEq)]
pub struct Look {
    pub layout: Layout,
    pub theme: &'static Theme,
    pub limit: u32,
    /// Without one, HTML fills its container and an image is `DEFAULT_WIDTH` wide.
    pub width: Option<u32>,
    pub radius: u32,
    pub colours: OwnColours,
    pub refresh_seconds: u32,
}

impl TryFrom<&LookParameters> for Look {
    type Error = String;

    fn try_from(typed: &LookParameters) -> Result<Self, String> {
        Ok(Self {
            layout: choice("layout", &typed.layout, &LAYOUTS, |(name, _)| name)?.1,
            theme: choice("theme", &typed.theme, &THEMES, |theme| theme.name)?,
            limit: number("limit", &typed.limit, 1..=MAX_LIMIT)?.unwrap_or(10),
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
}

impl Default for Look {
    fn default() -> Self {
        Self::try_from(&LookParameters::default()).expect("every parameter has a default")
    }
}

impl Look {
    pub const DEFAULT_WIDTH: u32 = 420;

    /// The most rows that it shows. Now playing takes one of them, so the height stays put.
    pub fn rows(&self) -> u32 {
        if self.layout == Layout::List { self.limit } else { 1 }
    }

    pub fn height(&self, rows: u32) -> u32 {
        match (self.layout, rows) {
            (Layout::Line, _) => LINE_HEIGHT,
            (_, ..=1) => FIRST_ROW_HEIGHT,
            _ => FIRST_ROW_HEIGHT + 2 * LIST_PADDING + (rows - 1) * ROW_HEIGHT,
        }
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

    fn all_parameters(&self) -> [(&'static str, Option<String>); 10] {
        let layout = LAYOUTS.iter().find(|(_, layout)| *layout == self.layout);
        let hex = |colour: Option<Colour>| colour.map(|colour| format!("{:06x}", colour.0));
        [
            ("layout", layout.map(|(name, _)| (*name).to_owned())),
            ("theme", Some(self.theme.name.to_owned())),
            ("limit", (self.layout == Layout::List).then(|| self.limit.to_string())),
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

fn given(typed: &str) -> Option<&str> {
    Some(typed.trim()).filter(|typed| !typed.is_empty())
}

fn choice<'a, T>(
    parameter: &str,
    typed: &str,
    choices: &'a [T],
    name: fn(&T) -> &str,
) -> Result<&'a T, String> {
    let Some(typed) = given(typed) else { return Ok(&choices[0]) };
    choices.iter().find(|choice| name(choice).eq_ignore_ascii_case(typed)).ok_or_else(|| {
        format!(
            "{parameter} must be one of {}",
            choices.iter().map(name).collect::<Vec<_>>().join(", ")
        )
    })
}

fn number(parameter: &str, typed: &str, range: RangeInclusive<u32>) -> Result<Option<u32>, String> {
    let refusal =
        || format!("{parameter} must be a whole number from {} to {}", range.start(), range.end());
    let parse = |typed: &str| typed.parse().ok().filter(|number| range.contains(number));
    given(typed).map(|typed| parse(typed).ok_or_else(refusal)).transpose()
}

fn colour(parameter: &str, typed: &str) -> Result<Option<Colour>, String> {
    let parsed = given(typed).map(str::parse).transpose();
    parsed.map_err(|()| format!("{parameter} must be a hex colour such as 1a2b3c"))
}
