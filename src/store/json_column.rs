//! Structured values on their way to and from a column, as text.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("what is stored is plain data")
}

pub(super) fn parse_json<T: DeserializeOwned>(json: &str) -> sqlx::Result<T> {
    serde_json::from_str(json).map_err(sqlx::Error::decode)
}

pub(super) fn from_json<T: DeserializeOwned>(json: Option<&str>) -> sqlx::Result<Option<T>> {
    json.map(parse_json).transpose()
}

/// The literal of an array of numbers or ids, or `None` for an empty one. `unnest` would flatten
/// an array of arrays, so each row's array travels as text.
pub(super) fn to_array(items: impl IntoIterator<Item: Display>) -> Option<String> {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| format!("{{{}}}", items.join(",")))
}
