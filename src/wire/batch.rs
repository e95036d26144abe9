//! A request body in, a batch of checked items out.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{MAX_BATCH_ITEMS, Play, SongStat};
use crate::json::Fields;
use crate::model::{Checked, Fault, Item};

/// What one request stores. At least one of the lists must be present, even if empty.
#[derive(Debug, Default, Serialize, ToSchema)]
#[schema(min_properties = 1)]
pub struct Batch {
    #[schema(value_type = Option<Vec<Play>>, max_items = 100)]
    pub plays: Vec<Checked<Play>>,
    #[schema(value_type = Option<Vec<SongStat>>, max_items = 100)]
    pub song_stats: Vec<Checked<SongStat>>,
}

/// Why a body can never be stored as it is.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the body is not valid JSON: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("the body is not UTF-8: {0}")]
    NotUtf8(#[from] std::str::Utf8Error),
    #[error("the body must be a JSON object with a plays list, a song_stats list or both")]
    NoLists,
    #[error("{list} must be a list")]
    NotAList { list: &'static str },
    #[error("{list} has {items} items; the limit is {MAX_BATCH_ITEMS}")]
    TooMany { list: &'static str, items: usize },
    #[error("{list}[{index}] must be an object")]
    NotAnObject { list: &'static str, index: usize },
    #[error("{list}[{index}].{fault}")]
    BadItem { list: &'static str, index: usize, fault: Fault },
}

impl Batch {
    /// Reads a body whole, or names the first thing wrong with it.
    pub fn parse(body: &[u8]) -> Result<Self, Refusal> {
        let lists = Lists::parse(str::from_utf8(body)?)?;
        Ok(Self { plays: all_items(lists.plays)?, song_stats: all_items(lists.song_stats)? })
    }
}

/// Deriving this refuses a key given twice, of which one list would be lost under a 200.
#[derive(Deserialize)]
pub(super) struct Lists<'a> {
    #[serde(borrow)]
    pub(super) plays: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) song_stats: Option<&'a RawValue>,
}

impl<'a> Lists<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self, Refusal> {
        let text = text.trim_start_matches('\u{feff}');
        // serde would also fill the struct from an array.
        if !text.trim_start().starts_with('{') {
            return Err(Refusal::NoLists);
        }
        match serde_json::from_str(text)? {
            Self { plays: None, song_stats: None } => Err(Refusal::NoLists),
            lists => Ok(lists),
        }
    }
}

fn all_items<T: Item>(list: Option<&RawValue>) -> Result<Vec<Checked<T>>, Refusal> {
    let elements = elements::<T>(list)?;
    if elements.len() > MAX_BATCH_ITEMS {
        return Err(Refusal::TooMany { list: T::LIST, items: elements.len() });
    }
    elements.into_iter().enumerate().map(check_element).collect()
}

pub(super) fn elements<T: Item>(list: Option<&RawValue>) -> Result<Vec<&RawValue>, Refusal> {
    let Some(list) = list else { return Ok(Vec::new()) };
    serde_json::from_str(list.get()).map_err(|_| Refusal::NotAList { list: T::LIST })
}

pub(super) fn check_element<T: Item>(
    (index, element): (usize, &RawValue),
) -> Result<Checked<T>, Refusal> {
    let list = T::LIST;
    let fields = Fields::of(element).ok_or(Refusal::NotAnObject { list, index })?;
    Checked::from_fields(&fields).map_err(|fault| Refusal::BadItem { list, index, fault })
}
