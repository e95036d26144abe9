//! Which JSON a PDS stores, and gives back as it was sent. The read-back depends on both.

use anyhow::{Result, bail, ensure};
use serde_json::Value;

/// A PDS takes a request of a million bytes. The rest is for the envelope and the usage seal.
const MAX_BYTES: usize = 990_000;
const MAX_DEPTH: usize = 32;
/// A PDS that is written in JavaScript rounds larger integers.
const MAX_INTEGER: u64 = (1 << 53) - 1;

pub fn check(record: &Value) -> Result<()> {
    check_part(record, 1)?;
    ensure!(record.to_string().len() <= MAX_BYTES, "a record may be at most {MAX_BYTES} bytes");
    Ok(())
}

fn check_part(value: &Value, depth: usize) -> Result<()> {
    let parts: Vec<_> = match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(fields) => fields.values().collect(),
        Value::Number(number)
            if number.as_i64().is_none_or(|whole| whole.unsigned_abs() > MAX_INTEGER) =>
        {
            bail!("a record's numbers must be integers within ±{MAX_INTEGER}, not {number}")
        }
        _ => return Ok(()),
    };
    ensure!(depth <= MAX_DEPTH, "a record may be nested at most {MAX_DEPTH} deep");
    parts.into_iter().try_for_each(|part| check_part(part, depth + 1))
}

/// Compares two records, ignoring key order and base64 padding, because a PDS keeps neither.
pub fn is_same(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(ours), Value::Object(theirs)) => {
            let is_in_theirs = |(name, ours): (&String, &Value)| match (ours, theirs.get(name)) {
                (Value::String(ours), Some(Value::String(theirs))) if name == "$bytes" => {
                    ours.trim_end_matches('=') == theirs.trim_end_matches('=')
                }
                (ours, theirs) => theirs.is_some_and(|theirs| is_same(ours, theirs)),
            };
            ours.len() == theirs.len() && ours.iter().all(is_in_theirs)
        }
        _ => ours == theirs,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_record_with_more_less_or_other_content_is_another_record() {
        let ours = json!({"a": [1, {"$bytes": "YQ=="}], "b": "x="});
        assert!(is_same(&ours, &json!({"b": "x=", "a": [1, {"$bytes": "YQ"}]})));
        for theirs in [
            json!({"a": [1, {"$bytes": "YQ"}], "b": "x"}),
            json!({"a": [1, {"$bytes": "Yg"}], "b": "x="}),
            json!({"a": [1, {"$bytes": "YQ"}], "b": "x=", "c": null}),
            json!({"a": [1, {"$bytes": "YQ"}]}),
            json!({"a": [1], "b": "x="}),
        ] {
            assert!(!is_same(&ours, &theirs), "{theirs}");
        }
    }
}
