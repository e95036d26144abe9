//! What several readers tell a person whose file they cannot use.

use super::Format;

/// This begins the refusal of a file that does not even resemble a history.
pub const NOT_RECOGNISED: &str = "this is not a listening history that spinslip knows";

/// The refusal of a service's history that lacks something.
#[derive(Debug, thiserror::Error)]
#[error("this looks like {}, but {lack}", format.title())]
pub struct NearMiss {
    pub format: Format,
    pub lack: String,
}

pub const NEEDED_COLUMNS: &str =
    "a CSV file needs a header with columns named artist, title and time";
pub const IS_SPREADSHEET: &str = "this is a spreadsheet; save it as \"CSV UTF-8\"";

const MAX_NAMES_SHOWN: usize = 8;
const MAX_NAME_CHARS: usize = 40;

/// Quotes the first few of a file's keys or columns.
pub fn some_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quoted = |name: &str| format!("{:?}", String::from_iter(name.chars().take(MAX_NAME_CHARS)));
    let mut names = names.into_iter().map(|name| quoted(name.as_ref()));
    let shown = Vec::from_iter(names.by_ref().take(MAX_NAMES_SHOWN)).join(", ");
    match names.next() {
        _ if shown.is_empty() => "nothing".to_owned(),
        Some(_) => format!("{shown} and more"),
        None => shown,
    }
}

/// The first three, and how many more there are.
pub fn first_few(items: &[String], separator: &str) -> String {
    match items.split_at(items.len().min(3)) {
        (named, []) => named.join(separator),
        (named, rest) => format!("{} and {} more", named.join(separator), rest.len()),
    }
}
