//! An album that counts as several, because no sender said whose it is.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, TimeDelta, Utc};

use super::{Heard, Suggestion, id_of};
use crate::catalog::fold::fold_name;
use crate::model::{Conditions, Correction, Edits};

const MIN_ARTISTS: usize = 3;

/// A longer pause between two of the album's tracks ends a sitting.
const MAX_PAUSE: TimeDelta = TimeDelta::minutes(30);

/// The names that so many albums have that they may be one, the most played first.
pub fn shared_album_names(albums: &[Heard]) -> Vec<&str> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    albums.iter().for_each(|album| by_name.entry(fold_name(&album.name)).or_default().push(album));
    let mut shared: Vec<_> = by_name.into_values().filter(|it| it.len() >= MIN_ARTISTS).collect();
    shared.sort_by_key(|albums| Reverse(albums.iter().map(|album| album.listens).sum::<i32>()));
    shared.into_iter().map(|albums| albums[0].name.as_str()).collect()
}

/// Takes the time and the album artist of each listen of that name, in order. The correction would
/// move them all, so most must be by artists who were heard together.
pub fn compilation(album: &str, listens: &[(DateTime<Utc>, String)]) -> Option<Suggestion> {
    let sittings = listens.chunk_by(|earlier, later| later.0 - earlier.0 <= MAX_PAUSE);
    let artists_of = |sitting: &[(_, String)]| -> BTreeSet<String> {
        sitting.iter().map(|(_, artist)| artist.clone()).collect()
    };
    let together: BTreeSet<_> =
        sittings.map(artists_of).filter(|artists| artists.len() >= MIN_ARTISTS).flatten().collect();
    let covered = listens.iter().filter(|(_, artist)| together.contains(artist)).count();
    let album_artist = common_artist(&together).unwrap_or("Various Artists");
    (covered * 2 > listens.len()).then(|| Suggestion {
        id: id_of("compilation", [album, ""]),
        correction: Correction {
            r#match: Conditions { album: Some(album.to_owned()), ..Conditions::default() },
            set: Edits { album_artist: Some(album_artist.to_owned()), ..Edits::default() },
        },
        listens: listens.len() as i64,
        reason: format!(
            "It was heard in one sitting under {} artists, and counts as an album by each.",
            together.len()
        ),
    })
}

/// An album by "Ana", "Ana & Bo" and "Ana, Cy" is Ana's.
fn common_artist(artists: &BTreeSet<String>) -> Option<&str> {
    let firsts: Vec<_> =
        artists.iter().filter_map(|it| Some(it.split([',', '&']).next()?.trim())).collect();
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    firsts.iter().for_each(|first| by_name.entry(fold_name(first)).or_default().push(*first));
    let common = by_name.into_values().find(|same| same.len() * 2 > firsts.len())?;
    Some(common[0]).filter(|name| !name.is_empty())
}
