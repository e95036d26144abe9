//! Reads the values of one JSON object by name.
//!
//! Values stay unparsed until asked for, so nothing in an unknown field can fail a request, and
//! whatever is wrong with a known one is reported under its name.

use std::fmt;

use chrono::{DateTime, Utc};
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;
use uuid::Uuid;

use super::string::JsonString;
use super::walk::{elements, one_or_many};
use crate::model::{Fault, tidy_optional};

/// An object with more is not read, since its entries would take eight times its size.
const MAX_ENTRIES: usize = 100_000;

/// This is a list, since for so few names a scan is quicker than building a map. Of two equal names
/// the last counts.
#[derive(Default)]
pub struct Fields<'a>(Vec<(JsonString<'a>, &'a RawValue)>);

impl<'a> Fields<'a> {
    /// `None` unless the value is an object.
    pub fn of(value: &'a RawValue) -> Option<Self> {
        value.get().starts_with('{').then(|| Self::parse(value.get())).flatten()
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
        let problem = || if self.raw(name).is_some() { "must not be empty" } else { "is required" };
        read(self, name)?.ok_or_else(|| Fault::new(name, problem()))
    }

    pub fn text(&self, name: &'static str) -> Result<Option<String>, Fault> {
        let Some(value) = self.raw(name) else { return Ok(None) };
        let JsonString(text) =
            JsonString::of(value).ok_or_else(|| Fault::new(name, "must be a string"))?;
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

    /// A finite number, written as a number or as a string.
    pub fn scalar_number(&self, name: &'static str) -> Option<f64> {
        self.scalar(name)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.json(name) == Some("true")
    }

    /// Anything but an object reads as an empty one.
    pub fn object(&self, name: &str) -> Self {
        self.raw(name).and_then(Self::of).unwrap_or_default()
    }

    /// A lone value counts as a list of one.
    pub fn list(&self, name: &str) -> impl Iterator<Item = &'a RawValue> + use<'a> {
        self.raw(name).into_iter().flat_map(one_or_many)
    }

    /// The strings of a list, without its nulls and blanks. `None` if it is empty, is no list, has
    /// more than `max` members, or has a member of another type.
    pub fn texts(&self, name: &str, max: usize) -> Option<Vec<String>> {
        let members = elements(self.raw(name)?)?;
        let mut texts = Vec::new();
        for (index, member) in members.enumerate() {
            let text: Option<JsonString<'_>> = serde_json::from_str(member.get()).ok()?;
            texts.extend(tidy_optional(text.map(|text| text.0.into_owned())));
            (index < max).then_some(())?;
        }
        (!texts.is_empty()).then_some(texts)
    }

    /// Like `texts`, and also `None` if a member is no UUID.
    pub fn uuids(&self, name: &str, max: usize) -> Option<Vec<Uuid>> {
        self.texts(name, max)?.iter().map(|text| Uuid::try_parse(text).ok()).collect()
    }

    /// Anything but a UUID reads as absent.
    pub fn uuid_if_valid(&self, name: &'static str) -> Option<Uuid> {
        self.uuid(name).ok().flatten()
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
            if self.0.len() == MAX_ENTRIES {
                return Err(A::Error::custom("too many fields"));
            }
            self.0.push(entry);
        }
        Ok(self)
    }
}
