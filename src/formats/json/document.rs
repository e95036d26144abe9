//! Finding the rows in one JSON document without holding it in memory.

use std::fmt;
use std::io::Read;

use anyhow::{Result, anyhow};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::formats::limits::MAX_JSON_ROW_BYTES;
use crate::formats::metered::Meter;
use crate::json::Fields;

/// The keys under which exports keep their rows, or something that holds them.
const CONTAINERS: [&str; 4] = ["scrobbles", "listens", "recenttracks", "payload"];

const MAX_OTHER_KEYS: usize = 10;

type TakeRow<'a> = &'a mut dyn FnMut(u64, &RawValue) -> Result<()>;

/// Returns the first few of the keys that were passed over.
pub fn for_each_row(input: impl Read, take: TakeRow<'_>) -> Result<Vec<String>> {
    let meter = Meter::new(MAX_JSON_ROW_BYTES);
    let mut walk = Walk { meter: &meter, take, failure: None, other_keys: Vec::new() };
    let mut json = serde_json::Deserializer::from_reader(meter.watch(input));
    // Answers that were saved one after another are several documents.
    while json.end().is_err() {
        if let Err(error) = (&mut walk).deserialize(&mut json) {
            let problem = if error.is_eof() { "is cut short" } else { "is damaged" };
            return Err(walk.failure.unwrap_or_else(|| anyhow!("the JSON {problem}: {error}")));
        }
    }
    Ok(walk.other_keys)
}

struct Walk<'a, 'b> {
    meter: &'a Meter,
    take: TakeRow<'b>,
    /// Our own error waits here, since serde's error type cannot carry it.
    failure: Option<anyhow::Error>,
    other_keys: Vec<String>,
}

impl Walk<'_, '_> {
    /// Takes an element that has just been read: a row, or a page of Last.fm's rows.
    fn element(&mut self, element: &RawValue) -> Result<()> {
        let text = element.get();
        let newlines = |text: &str| text.bytes().filter(|byte| *byte == b'\n').count() as u64;
        let mut line = self.meter.line() - newlines(text);
        let Some(rows) = text.contains("\"@attr\"").then(|| page_rows(element)).flatten() else {
            return (self.take)(line, element);
        };
        let mut counted = 0;
        for row in rows {
            let offset = row.get().as_ptr().addr() - text.as_ptr().addr();
            line += newlines(&text[counted..offset]);
            counted = offset;
            (self.take)(line, row)?;
        }
        Ok(())
    }

    fn visit_element<E: de::Error>(&mut self, element: &RawValue) -> Result<(), E> {
        self.failure = self.element(element).err();
        self.meter.start_row();
        self.failure.as_ref().map_or(Ok(()), |failure| Err(E::custom(failure)))
    }
}

fn page_rows(element: &RawValue) -> Option<impl Iterator<Item = &RawValue>> {
    let page = Fields::of(element)?;
    let page = if page.raw("recenttracks").is_some() { page.object("recenttracks") } else { page };
    page.raw("track").map(|_| page.list("track"))
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of plays")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element::<Box<RawValue>>()? {
            self.visit_element(&element)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            match key.as_str() {
                // One page of Last.fm's, where a lone track has no list around it.
                "track" => {
                    let tracks: Box<RawValue> = fields.next_value()?;
                    let page = RawValue::from_string(format!("{{\"@attr\":0,\"track\":{tracks}}}"));
                    self.visit_element(&page.map_err(de::Error::custom)?)?;
                }
                key if CONTAINERS.contains(&key) => fields.next_value_seed(&mut *self)?,
                _ => {
                    fields.next_value::<IgnoredAny>()?;
                    self.other_keys.push(key);
                    self.other_keys.truncate(MAX_OTHER_KEYS);
                }
            }
        }
        Ok(())
    }
}
