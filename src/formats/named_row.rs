//! A row with named values, for the formats that come both as JSON and as a table.

use chrono::{DateTime, Utc};

use super::Reason;
use super::advice::some_of;
use super::parsed_file::ParsedFile;
use crate::json::Fields;

/// Names are spelt as in the JSON.
pub trait NamedRow {
    fn text_at(&self, name: &'static str) -> Option<String>;
    fn number_at(&self, name: &'static str) -> Option<f64>;
    /// The word in a field for true or false.
    fn flag_at(&self, name: &'static str) -> Option<String> {
        self.text_at(name)
    }
    fn time_at(&self, name: &'static str, file: &mut ParsedFile) -> Result<DateTime<Utc>, Reason>;
}

impl NamedRow for Fields<'_> {
    fn text_at(&self, name: &'static str) -> Option<String> {
        self.scalar(name)
    }

    fn number_at(&self, name: &'static str) -> Option<f64> {
        self.scalar_number(name)
    }

    fn flag_at(&self, name: &'static str) -> Option<String> {
        self.is_true(name).then(|| "true".to_owned()).or_else(|| self.scalar(name))
    }

    fn time_at(&self, name: &'static str, file: &mut ParsedFile) -> Result<DateTime<Utc>, Reason> {
        file.clock.utc(self.scalar(name).as_deref())
    }
}

/// Whether it is how a program that makes tables spells a missing value. It can also be a name.
pub fn is_placeholder(text: &str) -> bool {
    ["null", "nan", "none", "<na>"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// A spreadsheet translates both words.
const TRUE_WORDS: &str = "true t yes y 1 1.0 wahr vrai verdadero verdadeiro vero waar sann sant sand \
    tosi prawda pravda igaz doğru истина";
const FALSE_WORDS: &str = "false f no n 0 0.0 falsch faux falso onwaar usann falskt falsk \
    epätosi fałsz nepravda hamis yanliş ложь";

/// A missing value is false. `None` for a word that is not known, of which the first is named.
pub fn flag(row: &impl NamedRow, name: &'static str, file: &mut ParsedFile) -> Option<bool> {
    let Some(word) = row.flag_at(name).filter(|word| !is_placeholder(word)) else {
        return Some(false);
    };
    let lower = word.to_lowercase();
    let is_among = |words: &str| words.split(' ').any(|known| known == lower);
    if is_among(FALSE_WORDS) || is_among(TRUE_WORDS) {
        return Some(is_among(TRUE_WORDS));
    }
    if file.unreadable_flags.insert(name) {
        file.current().rows.warn(&format!(
            "{name} has the word {}, which is not known as true or false; undo this import, write TRUE and FALSE there and import it again",
            some_of([word])
        ));
    }
    None
}
