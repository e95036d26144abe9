//! What plays and song stats share: the check that lets one into a batch.

use std::borrow::Cow;
use std::ops::Deref;

use chrono::{DateTime, Datelike, Utc};
use validator::{Validate, ValidationError, ValidationErrors, ValidationErrorsKind};

use super::text::MAX_TEXT_CHARS;

/// A play or a song stat.
pub trait Item: Validate + Sized {
    /// The item as it is to be stored.
    fn tidied(self) -> Self;
}

/// What is wrong with an item, such as `artist must not be empty`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[error("{field} {problem}")]
pub struct Fault {
    field: Cow<'static, str>,
    problem: Cow<'static, str>,
}

impl Fault {
    pub fn new(field: impl Into<Cow<'static, str>>, problem: impl Into<Cow<'static, str>>) -> Self {
        Self { field: field.into(), problem: problem.into() }
    }

    pub fn field(&self) -> &str {
        &self.field
    }
}

/// A tidied item that passed validation, so that the database can always store it.
#[derive(Debug, Clone)]
pub struct Checked<T>(pub(super) T);

impl<T: Item> Checked<T> {
    pub fn new(item: T) -> Result<Self, Fault> {
        let item = item.tidied();
        match item.validate().err().and_then(first_fault) {
            None => Ok(Self(item)),
            Some(fault) => Err(fault),
        }
    }
}

impl<T> Deref for Checked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Picks the first by field name, so that one request always gets one message.
fn first_fault(errors: ValidationErrors) -> Option<Fault> {
    let faults = errors.into_errors().into_iter().filter_map(|(field, kind)| match kind {
        ValidationErrorsKind::Field(errors) => Some(Fault::new(field, problem(errors.first()?))),
        ValidationErrorsKind::Struct(nested) => first_fault(*nested),
        ValidationErrorsKind::List(items) => first_fault(*items.into_values().next()?),
    });
    faults.min()
}

fn problem(error: &ValidationError) -> String {
    match &*error.code {
        "empty" => "must not be empty".to_owned(),
        "length" => format!("must be at most {MAX_TEXT_CHARS} characters"),
        "range" => format!("must be between 0 and {}", i32::MAX),
        "year" => "must be within the years 1970 to 9999".to_owned(),
        _ => "is not valid".to_owned(),
    }
}

pub fn not_empty(text: &str) -> Result<(), ValidationError> {
    if text.is_empty() { Err(ValidationError::new("empty")) } else { Ok(()) }
}

pub fn storable_year(time: &DateTime<Utc>) -> Result<(), ValidationError> {
    if (1970..=9999).contains(&time.year()) { Ok(()) } else { Err(ValidationError::new("year")) }
}

/// The time as PostgreSQL keeps it: whole microseconds, and no leap second.
pub fn to_microseconds(time: DateTime<Utc>) -> DateTime<Utc> {
    DateTime::from_timestamp_micros(time.timestamp_micros()).unwrap_or(time)
}
