//! Reads the values of one JSON object by name.
//!
//! Values stay unparsed until asked for, so nothing in an unknown field can fail a request, and
//! whatever is wrong with a known one is reported under its name.

use std::borrow::Cow;
use std::fmt;

use chrono::{DateTime, Utc};
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::model::Fault;
use crate::model::tidy_optional;

/// A list, since for so few names a scan is quicker than building a map. Of equal names the last counts.
#[derive(Default)]
pub struct Fields<'a>(Vec<(JsonString<'a>, &'a RawValue)>);

impl<'a> Fields<'a> {
    /// `None` unless the value is an object.
    pub fn of(value: &'a RawValue) -> Option<Self> {
        Self::parse(value.get())
    }

    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    /// Reads a value that must be present, with one of the readers below.
    pub fn required<T>(
        &self,
        name: &'static str,
        read: fn(&Self, &'static str) -> Result<Option<T>, Fault>,
    ) -> Result<T, Fault> {
        let problem = if self.json(name).is_some() { "must not be empty" } else { "is required" };
        read(self, name)?.ok_or_else(|| Fault::new(name, problem))
    }

    pub fn text(&self, name: &'static str) -> Result<Option<String>, Fault> {
        let Some(json) = self.json(name) else { return Ok(None) };
        let JsonString(text) =
            serde_json::from_str(json).map_err(|_| Fault::new(name, "must be a string"))?;
        Ok(tidy_optional(Some(text.into_owned())))
    }

    pub fn uuid(&self, name: &'static str) -> Result<Option<Uuid>, Fault> {
        let parsed = self.text(name)?.map(|text| Uuid::try_parse(&text));
        parsed.transpose().map_err(|_| Fault::new(name, "must be a UUID"))
    }

    pub fn time(&self, name: &'static str) -> Result<Option<DateTime<Utc>>, Fault> {
        let fault = || Fault::new(name, "must be an RFC 3339 time such as 2026-07-27T18:04:05Z");
        let Some(text) = self.text(name).map_err(|_| fault())? else { return Ok(None) };
        let time = DateTime::parse_from_rfc3339(&text).map_err(|_| fault())?;
        Ok(Some(time.to_utc()))
    }

    /// A number too large for a float reads as infinite. A blank string reads as absent.
    pub fn number(&self, name: &'static str) -> Result<Option<f64>, Fault> {
        match self.json(name).map(str::parse) {
            Some(Ok(number)) => Ok(Some(number)),
            _ if self.text(name) == Ok(None) => Ok(None),
            _ => Err(Fault::new(name, "must be a number")),
        }
    }

    /// A string or a number as text, and anything else as absent, for senders who mix them up.
    pub fn scalar(&self, name: &'static str) -> Option<String> {
        let number =
            || self.json(name).filter(|json| json.parse::<f64>().is_ok()).map(str::to_owned);
        self.text(name).unwrap_or_else(|_| number())
    }

    /// The value unparsed, unless it is absent or null.
    pub fn raw(&self, name: &str) -> Option<&'a RawValue> {
        let (_, value) = self.0.iter().rfind(|(JsonString(key), _)| key == name)?;
        (value.get() != "null").then_some(value)
    }

    fn json(&self, name: &str) -> Option<&'a str> {
        self.raw(name).map(RawValue::get)
    }
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::with_capacity(12)))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// A JSON string in which half a surrogate pair, left by a client that cut a title inside an
/// emoji, reads as U+FFFD. `String` would refuse it, and cost the batch.
struct JsonString<'a>(Cow<'a, str>);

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
