//! A request body in, a batch of checked items out.

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::item::WireItem;
use super::play::PlayJson;
use super::refusal::{MAX_BATCH_ITEMS, Refusal};
use crate::json::{Fields, elements, entries};
use crate::model::{Batch, Checked, SongStat};

const REQUIRED_PLAY_FIELDS: [&str; 4] = ["id", "title", "artist", "seen_at"];

/// Misplaced plays are looked for inside this many objects, as in `{"data":{"plays":[…]}}`.
const MAX_WRAPPERS: usize = 3;

/// A refusal quotes this much of a key.
const MAX_KEY_CHARS: usize = 60;

/// What one request stores. At least one of the lists must be present, even if empty.
#[derive(ToSchema)]
#[schema(as = Batch, min_properties = 1)]
#[expect(dead_code)]
pub struct BatchSchema {
    #[schema(max_items = 100)]
    plays: Option<Vec<PlayJson>>,
    #[schema(max_items = 100)]
    song_stats: Option<Vec<SongStat>>,
}

/// Deriving this refuses a key given twice, of which one list would be lost under a 200.
#[derive(Deserialize)]
struct Lists<'a> {
    #[serde(borrow)]
    plays: Option<&'a RawValue>,
    #[serde(borrow)]
    song_stats: Option<&'a RawValue>,
}

impl Batch {
    /// Reads a body whole, or names the first thing wrong with it.
    pub fn parse(body: &[u8]) -> Result<Self, Refusal> {
        let text = str::from_utf8(body)?.trim_start_matches('\u{feff}');
        // serde would also fill the struct from an array.
        if !text.trim_start().starts_with('{') {
            return Err(Refusal::NoLists);
        }
        let Lists { plays, song_stats } = serde_json::from_str(text)?;
        if plays.is_none() {
            song_stats.ok_or(Refusal::NoLists)?;
            refuse_misplaced_plays(text)?;
        }
        Ok(Self { plays: all_items(plays)?, song_stats: all_items(song_stats)? })
    }
}

impl Serialize for Batch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut body = serializer.serialize_struct("Batch", 2)?;
        body.serialize_field("plays", &self.plays)?;
        body.serialize_field("song_stats", &self.song_stats)?;
        body.end()
    }
}

fn all_items<T: WireItem>(list: Option<&RawValue>) -> Result<Vec<Checked<T>>, Refusal> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let mut elements = elements(list).ok_or(Refusal::NotAList { list: T::LIST })?;
    let allowed: Vec<_> = elements.by_ref().take(MAX_BATCH_ITEMS).collect();
    match elements.count() {
        0 => allowed.into_iter().enumerate().map(Checked::from_element).collect(),
        more => Err(Refusal::TooMany { list: T::LIST, items: MAX_BATCH_ITEMS + more }),
    }
}

/// Unknown keys are ignored, but a 200 for plays under a misspelt one would make a phone drop them.
fn refuse_misplaced_plays(body: &str) -> Result<(), Refusal> {
    let mut unknown = entries(body).filter(|(key, _)| key != SongStat::LIST);
    match unknown.find(|(_, value)| find_plays(value).is_some()) {
        Some((key, _)) => {
            Err(Refusal::MisplacedPlays { key: key.chars().take(MAX_KEY_CHARS).collect() })
        }
        None => Ok(()),
    }
}

/// The list of plays, or the lone play, that the value is or wraps.
pub(super) fn find_plays(value: &RawValue) -> Option<&RawValue> {
    find_plays_within(value, MAX_WRAPPERS)
}

fn find_plays_within(value: &RawValue, wrappers: usize) -> Option<&RawValue> {
    let required_fields = |item: &RawValue| {
        let fields = Fields::of(item).unwrap_or_default();
        REQUIRED_PLAY_FIELDS.iter().filter(|name| fields.raw(name).is_some()).count()
    };
    // A list's member may lack one field and still be a play. A lone object that does is more
    // likely a notice of what is playing.
    if let Some(elements) = elements(value) {
        return elements
            .take(MAX_BATCH_ITEMS)
            .any(|item| required_fields(item) >= 3)
            .then_some(value);
    }
    if required_fields(value) == REQUIRED_PLAY_FIELDS.len() {
        return Some(value);
    }
    let wrappers = wrappers.checked_sub(1)?;
    entries(value.get())
        .take(MAX_BATCH_ITEMS)
        .find_map(|(_, inner)| find_plays_within(inner, wrappers))
}
