//! The listens of one artist, album or track, by how they spell it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::entities::Mention;
use super::groups::Groups;

/// A name, its artist, and an album's release ids.
type Variant = (String, Option<String>, [Option<Uuid>; 2]);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tally(BTreeMap<Variant, i32>);

impl Tally {
    /// A negative number takes listens away.
    pub fn add(&mut self, Mention { name, artist, releases, .. }: &Mention<'_>, listens: i32) {
        let variant = ((*name).to_owned(), artist.map(str::to_owned), *releases);
        match self.0.remove(&variant).unwrap_or(0) + listens {
            0 => {}
            total => _ = self.0.insert(variant, total),
        }
    }

    pub fn listens(&self) -> i32 {
        self.0.values().sum()
    }

    pub fn releases(&self) -> BTreeSet<Uuid> {
        self.0.keys().flat_map(|(.., releases)| releases).flatten().copied().collect()
    }

    /// The most played name and artist of them all.
    pub fn most_played<'a>(
        tallies: impl IntoIterator<Item = &'a Self>,
    ) -> Option<(&'a str, Option<&'a str>)> {
        let mut totals = BTreeMap::<_, i32>::new();
        for ((name, artist, _), listens) in tallies.into_iter().flat_map(|tally| &tally.0) {
            *totals.entry((name.as_str(), artist.as_deref())).or_default() += listens;
        }
        totals.into_iter().min_by_key(|(_, listens)| Reverse(*listens)).map(|(names, _)| names)
    }
}

/// Groups the places of the tallies that share a release id, directly or through one another.
/// The least place of each group comes first.
pub fn linked_groups<'a>(
    tallies: impl ExactSizeIterator<Item = &'a Tally>,
) -> impl Iterator<Item = Vec<usize>> {
    let (mut groups, mut first_with) = (Groups::new(tallies.len()), HashMap::new());
    for (place, tally) in tallies.enumerate() {
        for release in tally.releases() {
            groups.unite(place, *first_with.entry(release).or_insert(place));
        }
    }
    groups.into_members()
}
