//! A row with named values, for the formats that come both as JSON and as a table.

use chrono::{DateTime, Utc};

use super::Reason;
use super::parsed_file::ParsedFile;
use crate::json::Fields;

/// Names are spelt as in the JSON.
pub trait NamedRow {
    fn text_at(&self, name: &'static str) -> Option<String>;
    fn number_at(&self, name: &'static str) -> Option<f64>;
    fn is_true_at(&self, name: &'static str) -> bool;
    fn time_at(&self, name: &'static str, file: &mut ParsedFile) -> Result<DateTime<Utc>, Reason>;
}

impl NamedRow for Fields<'_> {
    fn text_at(&self, name: &'static str) -> Option<String> {
        self.scalar(name)
    }

    fn number_at(&self, name: &'static str) -> Option<f64> {
        self.scalar_number(name)
    }

    fn is_true_at(&self, name: &'static str) -> bool {
        self.is_true(name) || self.scalar(name).is_some_and(|text| means_true(&text))
    }

    fn time_at(&self, name: &'static str, file: &mut ParsedFile) -> Result<DateTime<Utc>, Reason> {
        file.clock.utc(self.scalar(name).as_deref())
    }
}

/// A spreadsheet translates both words. FALSCH, FAUX, FALSO, ONWAAR and the like are false, and
/// anything else is true, so that a private play is left out in case of doubt.
pub fn means_true(text: &str) -> bool {
    !text.to_lowercase().starts_with(['f', 'n', '0', 'o', 'л'])
}
