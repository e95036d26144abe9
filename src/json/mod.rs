//! Reading JSON that other people's programs wrote. One bad value must not cost the rest, and no
//! shape of input may take much more memory than its own size.

mod fields;
mod string;
mod walk;

use serde::Serialize;
use serde_json::{Map, Value};

pub use self::fields::Fields;
pub use self::walk::{elements, entries, one_or_many};

/// Removes what would let one item stop the parser for all: bytes that are not UTF-8, a
/// byte-order mark, and control characters left unescaped in a string.
pub fn mended(body: &[u8]) -> String {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    String::from_utf8_lossy(body).replace(|c| c < ' ', " ")
}

/// The fields of a struct or an object that are not null.
pub fn known_fields(object: &impl Serialize) -> Map<String, Value> {
    let mut fields = all_fields(object);
    fields.retain(|_, value| !value.is_null());
    fields
}

pub fn all_fields(object: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(object) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}
