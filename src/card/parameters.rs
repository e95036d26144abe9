//! A card's URL parameters as typed, where an empty one counts as absent.

use std::ops::RangeInclusive;

use serde::Deserialize;
use utoipa::IntoParams;
use utoipa::openapi::{Object, Type};

use super::colour::Colour;
use super::look::{NOW_LAYOUTS, TOP_LAYOUTS};
use super::theme::THEMES;
use crate::catalog::Kind;

/// The first is the default.
pub const KINDS: [(&str, Kind); 3] =
    [("artists", Kind::Artists), ("albums", Kind::Albums), ("tracks", Kind::Tracks)];

#[derive(Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct NowParameters {
    /// Several rows, one track, or one line of text.
    #[param(schema_with = now_layout_names)]
    pub layout: String,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct TopParameters {
    /// What is ranked.
    #[param(schema_with = kind_names)]
    pub kind: String,
    /// Several rows, a grid of covers, the first alone, or one line of text.
    #[param(schema_with = top_layout_names)]
    pub layout: String,
    /// Of a grid, which is otherwise as near to a square as can be.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 10)]
    pub columns: String,
}

/// What every card takes.
#[derive(Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct LookParameters {
    /// A theme's name. The default, `auto`, follows the visitor's light or dark setting.
    #[param(schema_with = theme_names)]
    pub theme: String,
    /// The number of rows in a list, or of covers in a grid, where the default is 9.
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

impl TopParameters {
    pub fn kind(&self) -> Result<Kind, String> {
        Ok(choice("kind", &self.kind, &KINDS, |(name, _)| name)?.1)
    }
}

fn now_layout_names() -> Object {
    one_of(NOW_LAYOUTS.map(|(name, _)| name))
}

fn top_layout_names() -> Object {
    one_of(TOP_LAYOUTS.map(|(name, _)| name))
}

fn kind_names() -> Object {
    one_of(KINDS.map(|(name, _)| name))
}

fn theme_names() -> Object {
    one_of(THEMES.iter().map(|theme| theme.name))
}

fn one_of(names: impl IntoIterator<Item = &'static str>) -> Object {
    Object::builder().schema_type(Type::String).enum_values(Some(names)).build()
}

fn given(typed: &str) -> Option<&str> {
    Some(typed.trim()).filter(|typed| !typed.is_empty())
}

pub fn choice<'a, T>(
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

pub fn number(
    parameter: &str,
    typed: &str,
    range: RangeInclusive<u32>,
) -> Result<Option<u32>, String> {
    let refusal =
        || format!("{parameter} must be a whole number from {} to {}", range.start(), range.end());
    let parse = |typed: &str| typed.parse().ok().filter(|number| range.contains(number));
    given(typed).map(|typed| parse(typed).ok_or_else(refusal)).transpose()
}

pub fn colour(parameter: &str, typed: &str) -> Result<Option<Colour>, String> {
    let parsed = given(typed).map(str::parse).transpose();
    parsed.map_err(|()| format!("{parameter} must be a hex colour such as 1a2b3c"))
}
