//! Why a body can never be stored as it is.

use crate::model::Fault;

/// The most items in each list of a request.
pub const MAX_BATCH_ITEMS: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the body is not valid JSON: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("the body is not UTF-8: {0}")]
    NotUtf8(#[from] std::str::Utf8Error),
    #[error("the body must be a JSON object with a plays list, a song_stats list or both")]
    NoLists,
    #[error("the body has plays under {key:?}; they must be a list under \"plays\"")]
    MisplacedPlays { key: String },
    #[error("{list} must be a list")]
    NotAList { list: &'static str },
    #[error("{list} has {items} items; the limit is {MAX_BATCH_ITEMS}")]
    TooMany { list: &'static str, items: usize },
    #[error("{list}[{index}] must be an object")]
    NotAnObject { list: &'static str, index: usize },
    #[error("{list}[{index}].{fault}")]
    BadItem { list: &'static str, index: usize, fault: Fault },
}
