//! Going through a list or an object one member at a time. Collecting the members first would
//! take many times the size of `[0,0,0,…]`.

use std::borrow::Cow;

use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::string::JsonString;

/// `None` unless the value is a list.
pub fn elements(list: &RawValue) -> Option<impl Iterator<Item = &RawValue> + Clone> {
    list.get().strip_prefix('[').map(values)
}

/// A lone value counts as a list of one.
pub fn one_or_many(value: &RawValue) -> impl Iterator<Item = &RawValue> + Clone {
    values(value.get().strip_prefix('[').unwrap_or(value.get()))
}

/// The names and values of valid JSON. There are none unless it is an object.
pub fn entries(object: &str) -> impl Iterator<Item = (Cow<'_, str>, &RawValue)> {
    let mut values = values(object.trim_start().strip_prefix('{').unwrap_or_default());
    std::iter::from_fn(move || {
        let JsonString(name) = JsonString::of(values.next()?)?;
        Some((name, values.next()?))
    })
}

/// The values that follow an opening bracket in valid JSON, up to its closing one.
fn values(mut rest: &str) -> impl Iterator<Item = &RawValue> + Clone {
    std::iter::from_fn(move || {
        let mut stream = Deserializer::from_str(rest).into_iter();
        let value = stream.next()?.ok()?;
        let after = rest[stream.byte_offset()..].trim_start();
        rest = after.strip_prefix([',', ':']).unwrap_or_default();
        Some(value)
    })
}
