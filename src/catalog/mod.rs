//! From plays and corrections to listens, artists, albums and tracks. No I/O.
//!
//! Its hashes are stored. A change to what they derive from needs a migration that has every
//! account counted afresh, and must still recognise the hashed names of deleted plays.

mod credits;
mod editions;
mod entities;
mod featuring;
mod fold;
mod groups;
mod join;
mod listens;
mod loves;
mod matching;
mod names;
mod report;
mod rules;
mod search;
mod suggestions;
mod tally;

pub use self::credits::{artist_pieces, first_artist};
pub use self::editions::without_edition;
pub use self::entities::{EntityId, Kind, Mention};
pub use self::fold::{fold_name, name_key};
pub use self::listens::{Placement, place};
pub use self::loves::Loves;
pub use self::names::{Names, lookup_keys};
pub use self::report::{MAX_REACH, Report};
pub use self::rules::Rules;
pub use self::search::Search;
pub use self::suggestions::{Heard, Suggestion, compilation, misspellings, shared_album_names};
pub use self::tally::{Tally, linked_groups};
