//! The parsers' own source files, since the crate exports only its entry point.

// What a file offers to the rest of the crate is not all used here.
#![allow(dead_code, unused_imports)]

#[path = "../../src/artwork.rs"]
pub mod artwork;
#[path = "../../src/catalog/mod.rs"]
pub mod catalog;
#[path = "../../src/formats/mod.rs"]
pub mod formats;
#[path = "../../src/json/mod.rs"]
pub mod json;
#[path = "../../src/model/mod.rs"]
pub mod model;
#[path = "../../src/services/mod.rs"]
pub mod services;
#[path = "../../src/wire/mod.rs"]
pub mod wire;

#[path = "../../src/card"]
pub mod card {
    pub mod colour;
    pub mod fit;
    pub mod look;
    pub mod parameters;
    pub mod theme;
    pub mod widths;
}

#[path = "../../src/client"]
pub mod client {
    pub mod atproto {
        mod data_model;
        mod names;
        mod record;
        mod tid;

        pub use self::names::Nsid;
        pub use self::record::{Content, RepoRecord};
        pub use self::tid::Tid;
    }
    mod disk;
    pub mod entry;
    pub mod stored;
}

use chrono::{DateTime, Datelike};
use serde_json::Value;

/// Asserts that PostgreSQL would take this play or stat, without asking `model`.
pub fn assert_storable(item: &impl serde::Serialize) {
    let item = serde_json::to_value(item).unwrap();
    for (name, value) in item.as_object().unwrap() {
        match value {
            Value::String(time) if name.ends_with("_at") => {
                let time = DateTime::parse_from_rfc3339(time).unwrap();
                assert!((1970..=9999).contains(&time.year()), "{item}");
            }
            Value::String(text) => {
                assert!((1..=4096).contains(&text.chars().count()), "{item}");
                assert!(!text.contains('\0'), "{item}");
            }
            Value::Number(number) => {
                assert!(number.as_i64().is_some_and(|it| i32::try_from(it).is_ok()), "{item}");
            }
            _ => {}
        }
    }
}
