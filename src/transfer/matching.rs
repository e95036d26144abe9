//! Pairing imported plays, one to one, with the stored plays of other sources. It is a maximum
//! bipartite matching, by augmenting paths. No I/O.

use std::collections::VecDeque;

use uuid::Uuid;

use crate::formats::MatchKey;

/// Only this many plays on each side are candidates. That keeps a track that was looped for days from taking quadratic time.
const NEIGHBOURS: usize = 64;

/// The ids of each imported play and the stored play that it is. Both lists must be sorted.
pub fn pair(imported: &[MatchKey], stored: &[MatchKey]) -> Vec<(Uuid, Uuid)> {
    let mut pairs = Vec::new();
    for imported in imported.chunk_by(|a, b| a.track == b.track) {
        let track = imported[0].track;
        let stored = &stored[stored.partition_point(|key| key.track < track)
            ..stored.partition_point(|key| key.track <= track)];
        if !stored.is_empty() {
            pairs.extend(Pairing::of_one_track(imported, stored));
        }
    }
    pairs
}

/// As many pairs as there can be. The nearest are made first, and one is then moved only to make
/// room for another, as when one source stamps the start of each repeat and the other its end.
struct Pairing<'a> {
    imported: &'a [MatchKey],
    stored: &'a [MatchKey],
    partner_of_imported: Vec<Option<u32>>,
    partner_of_stored: Vec<Option<u32>>,
    /// For each stored play, the last search that came to it, and from which imported play.
    reached: Vec<(u32, u32)>,
    search: u32,
}

impl<'a> Pairing<'a> {
    fn of_one_track(
        imported: &'a [MatchKey],
        stored: &'a [MatchKey],
    ) -> impl Iterator<Item = (Uuid, Uuid)> {
        let mut pairing = Self {
            imported,
            stored,
            partner_of_imported: vec![None; imported.len()],
            partner_of_stored: vec![None; stored.len()],
            reached: vec![(0, 0); stored.len()],
            search: 1,
        };
        let nearest = |index: u32| Some((pairing.candidates(index).first()?.0, index));
        let mut order: Vec<_> = (0..imported.len() as u32).filter_map(nearest).collect();
        order.sort_unstable();
        order.into_iter().for_each(|(_, index)| pairing.place(index));

        let partners = imported.iter().zip(pairing.partner_of_imported);
        partners.filter_map(|(key, partner)| Some((key.id, stored[partner? as usize].id)))
    }

    /// The stored plays that an imported one can be, nearest first.
    fn candidates(&self, index: u32) -> Vec<(u64, u32)> {
        let key = &self.imported[index as usize];
        let middle = self.stored.partition_point(|stored| stored.second < key.second);
        let around =
            middle.saturating_sub(NEIGHBOURS)..(middle + NEIGHBOURS).min(self.stored.len());
        let mut candidates: Vec<_> =
            around.filter_map(|at| Some((key.distance(&self.stored[at])?, at as u32))).collect();
        candidates.sort_unstable();
        candidates
    }

    /// Matches an imported play by a breadth-first search for an augmenting path.
    fn place(&mut self, index: u32) {
        let mut seekers = VecDeque::from([index]);
        while let Some(seeker) = seekers.pop_front() {
            for (_, candidate) in self.candidates(seeker) {
                if self.reached[candidate as usize].0 == self.search {
                    continue;
                }
                self.reached[candidate as usize] = (self.search, seeker);
                match self.partner_of_stored[candidate as usize] {
                    Some(holder) => seekers.push_back(holder),
                    None => return self.shift_towards(candidate),
                }
            }
        }
        // `self.search` is not advanced after a failure, so later searches skip these dead ends.
    }

    fn shift_towards(&mut self, free: u32) {
        let mut next = Some(free);
        while let Some(stored) = next {
            let (_, seeker) = self.reached[stored as usize];
            self.partner_of_stored[stored as usize] = Some(seeker);
            next = self.partner_of_imported[seeker as usize].replace(stored);
        }
        self.search += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paired_seconds(imported: &[i64], stored: &[i64]) -> Vec<(u128, u128)> {
        let match_keys = |seconds: &[i64]| -> Vec<_> {
            seconds
                .iter()
                .map(|&second| MatchKey {
                    track: 1,
                    second,
                    id: Uuid::from_u128(second as u128),
                    reach_seconds: 200,
                })
                .collect()
        };
        pair(&match_keys(imported), &match_keys(stored))
            .into_iter()
            .map(|(a, b)| (a.as_u128(), b.as_u128()))
            .collect()
    }

    #[test]
    fn a_stored_play_takes_only_its_nearest_repeat() {
        assert_eq!(paired_seconds(&[0, 200, 400], &[201]), [(200, 201)]);
        assert_eq!(paired_seconds(&[0], &[201]), []);
    }

    #[test]
    fn repeats_stamped_at_their_ends_pair_with_those_stamped_at_their_starts() {
        assert_eq!(
            paired_seconds(&[0, 200, 400], &[200, 400, 600]),
            [(0, 200), (200, 400), (400, 600)]
        );
    }
}
