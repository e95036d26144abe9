//! Reading and writing the members of a request's two lists.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::refusal::Refusal;
use crate::json::Fields;
use crate::model::{Checked, Fault, Item, SongStat};

pub trait WireItem: Item {
    /// The list's key in a request.
    const LIST: &'static str;

    /// Reads the item from its JSON object, judging types only.
    fn read(fields: &Fields<'_>) -> Result<Self, Fault>;
}

impl<T: WireItem> Checked<T> {
    /// Reads and checks one item, as a request's would be.
    pub fn from_json(json: &RawValue) -> Result<Self, Fault> {
        let fields = Fields::of(json).ok_or_else(|| Fault::new("the item", "must be an object"))?;
        Self::from_fields(&fields)
    }

    pub fn from_fields(fields: &Fields<'_>) -> Result<Self, Fault> {
        T::read(fields).and_then(Self::new)
    }

    pub(super) fn from_element((index, element): (usize, &RawValue)) -> Result<Self, Refusal> {
        let list = T::LIST;
        let fields = Fields::of(element).ok_or(Refusal::NotAnObject { list, index })?;
        Self::from_fields(&fields).map_err(|fault| Refusal::BadItem { list, index, fault })
    }
}

impl<'de, T: WireItem> Deserialize<'de> for Checked<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        Self::from_json(&json).map_err(serde::de::Error::custom)
    }
}

impl<T: Serialize> Serialize for Checked<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        T::serialize(self, serializer)
    }
}

impl WireItem for SongStat {
    const LIST: &'static str = "song_stats";

    fn read(fields: &Fields<'_>) -> Result<Self, Fault> {
        Ok(Self {
            track_id: fields.required("track_id", Fields::text)?,
            title: fields.required("title", Fields::text)?,
            artist: fields.required("artist", Fields::text)?,
            album: fields.text("album")?,
            play_count: match fields.required("play_count", Fields::number)? {
                // The cast saturates, which leaves a huge count to the range check.
                count if count == count.trunc() => count as i64,
                _ => return Err(Fault::new("play_count", "must be a whole number")),
            },
            last_played_at: fields.time("last_played_at")?,
        })
    }
}
