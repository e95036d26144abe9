//! Corrections that nobody has made yet. They are guesses, so each waits for the owner.

mod compilations;
mod spellings;

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::compilations::{compilation, shared_album_names};
pub use self::spellings::misspellings;
use super::fold::fold_name;
use crate::model::Correction;

/// An artist, album or track, in its most played spelling.
pub struct Heard {
    pub name: String,
    pub artist: Option<String>,
    pub listens: i32,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Suggestion {
    pub id: Uuid,
    #[serde(flatten)]
    pub correction: Correction,
    /// How many listens it would affect.
    pub listens: i64,
    pub reason: String,
}

/// Dismissals are stored by this. It does not depend on which spelling is played more, so a
/// suggestion cannot come back the other way round.
fn id_of(subject: &str, mut names: [&str; 2]) -> Uuid {
    const NAMESPACE: Uuid = Uuid::from_u128(0x0b6e_41c7_9d25_4f83_a6d0_7c1e_52f9_38ab);
    names.sort_by_key(|name| fold_name(name));
    let [one, other] = names.map(fold_name);
    Uuid::new_v5(&NAMESPACE, format!("{subject}\0{one}\0{other}").as_bytes())
}
