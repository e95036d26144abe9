//! A maximum bipartite matching of least cost, by the Hungarian method on a sparse graph.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

/// Leaving a seeker alone costs more than any matching does, so as many as possible are matched.
const COST_OF_NO_PARTNER: i64 = 1 << 50;

/// A search gives up after this many steps, which keeps a flood of one track from taking
/// quadratic time.
const MAX_STEPS: usize = 8000;

/// Takes each seeker's candidates with their costs, and gives each seeker's partner.
pub fn pair(candidates_of: &[Vec<(usize, i64)>], candidates: usize) -> Vec<Option<usize>> {
    let seekers = candidates_of.len();
    let mut matching = Matching {
        candidates_of,
        candidates,
        partner_of: vec![None; seekers],
        holder_of: vec![None; candidates + seekers],
        prices: vec![0; candidates + seekers],
    };
    (0..seekers).for_each(|seeker| matching.place(seeker));
    let partners = matching.partner_of.into_iter();
    partners.map(|held| Some(held?.0).filter(|partner| *partner < candidates)).collect()
}

/// After the real candidates comes a dummy for each seeker, which stands for having no partner.
struct Matching<'a> {
    candidates_of: &'a [Vec<(usize, i64)>],
    candidates: usize,
    /// A candidate, and its cost.
    partner_of: Vec<Option<(usize, i64)>>,
    holder_of: Vec<Option<usize>>,
    /// Each seeker's partner is its cheapest candidate by cost and price together.
    prices: Vec<i64>,
}

/// How a search came to a candidate.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    total: i64,
    candidate: usize,
    seeker: usize,
    cost: i64,
}

impl Matching<'_> {
    /// Finds the cheapest augmenting path from the seeker, by Dijkstra's algorithm.
    fn place(&mut self, seeker: usize) {
        let mut queue: BinaryHeap<_> = self.steps(seeker, 0).collect();
        let (mut reached, mut steps) = (HashMap::new(), 0);
        while let Some(Reverse(step)) = queue.pop().filter(|_| steps < MAX_STEPS) {
            if reached.contains_key(&step.candidate) {
                continue;
            }
            reached.insert(step.candidate, step);
            let Some(holder) = self.holder_of[step.candidate] else {
                return self.augment(step, &reached);
            };
            let paid = self.partner_of[holder].map_or(0, |(held, cost)| cost + self.prices[held]);
            steps += self.candidates_of[holder].len();
            queue.extend(self.steps(holder, step.total - paid));
        }
    }

    fn steps(&self, seeker: usize, so_far: i64) -> impl Iterator<Item = Reverse<Step>> {
        let dummy = (self.candidates + seeker, COST_OF_NO_PARTNER);
        self.candidates_of[seeker].iter().copied().chain([dummy]).map(move |(candidate, cost)| {
            Reverse(Step { total: so_far + cost + self.prices[candidate], candidate, seeker, cost })
        })
    }

    fn augment(&mut self, last: Step, reached: &HashMap<usize, Step>) {
        for step in reached.values() {
            self.prices[step.candidate] += last.total - step.total;
        }
        let mut next = Some(last);
        while let Some(Step { candidate, seeker, cost, .. }) = next {
            self.holder_of[candidate] = Some(seeker);
            let given_up = self.partner_of[seeker].replace((candidate, cost));
            next = given_up.map(|(candidate, _)| reached[&candidate]);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The fewest seekers left alone, and then the least cost, by trying everything.
    fn best(seekers: &[Vec<(usize, i64)>], taken: u32) -> (usize, i64) {
        let Some((first, rest)) = seekers.split_first() else { return (0, 0) };
        let free = first.iter().filter(|(candidate, _)| taken & 1 << candidate == 0);
        let matched = free.map(|(candidate, cost)| {
            let (alone, total) = best(rest, taken | 1 << candidate);
            (alone, total + cost)
        });
        let (alone, total) = best(rest, taken);
        matched.fold((alone + 1, total), Ord::min)
    }

    #[test]
    fn it_finds_the_best_matching_of_random_graphs() {
        let rng = &mut StdRng::seed_from_u64(1);
        for _ in 0..500 {
            let mut edges = || -> Vec<_> {
                let costs = (0..5).map(|candidate| (candidate, rng.random_range(0..50)));
                costs.filter(|(_, cost)| *cost < 20).collect()
            };
            let seekers: Vec<_> = (0..6).map(|_| edges()).collect();
            let partners = pair(&seekers, 5);
            let costs = partners.iter().zip(&seekers).filter_map(|(partner, edges)| {
                Some(edges.iter().find(|(candidate, _)| Some(*candidate) == *partner)?.1)
            });
            let alone = partners.iter().filter(|partner| partner.is_none()).count();
            assert_eq!((alone, costs.sum()), best(&seekers, 0), "{seekers:?}");
        }
    }
}
