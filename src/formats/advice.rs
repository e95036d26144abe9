//! What several readers tell a person whose file they cannot use.

pub const NEEDED_COLUMNS: &str =
    "a CSV file needs a header with columns named artist, title and time";
pub const JSON_NOT_RECOGNISED: &str =
    "this JSON is empty, or is not a listening history that spinslip knows";
pub const IS_SPREADSHEET: &str = "this is a spreadsheet; save it as \"CSV UTF-8\"";
