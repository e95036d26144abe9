//! A JSON string that survives being cut inside an emoji.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, Visitor};
use serde_json::value::RawValue;

/// A JSON string in which half a surrogate pair, left by a client that cut a title inside an
/// emoji, reads as U+FFFD. `String` would refuse it, and cost the batch.
pub struct JsonString<'a>(pub Cow<'a, str>);

impl<'a> JsonString<'a> {
    /// `None` unless the value is a string. Most have no escapes, and need no second parse.
    pub fn of(value: &'a RawValue) -> Option<Self> {
        let inside = value.get().strip_prefix('"')?.strip_suffix('"')?;
        if inside.contains('\\') {
            serde_json::from_str(value.get()).ok()
        } else {
            Some(Self(inside.into()))
        }
    }
}

impl<'de> Deserialize<'de> for JsonString<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(JsonStringVisitor)
    }
}

struct JsonStringVisitor;

impl<'de> Visitor<'de> for JsonStringVisitor {
    type Value = JsonString<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_borrowed_bytes<E: Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        str::from_utf8(bytes).map(|text| JsonString(text.into())).map_err(E::custom)
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        const SURROGATE_LEAD_BYTE: u8 = 0xED;
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            if chunk.invalid().first() == Some(&SURROGATE_LEAD_BYTE) {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        Ok(JsonString(text.into()))
    }
}
