//! Which plays of one title are the same listening. It depends on the plays alone, and not on the
//! order in which they came.

use std::collections::{BTreeMap, HashSet};

use super::groups::Groups;
use super::matching::pair;
use super::report::{MAX_REACH, Report};

/// A play is compared with this many later plays of its title, which bounds the work in a flood.
const MAX_NEIGHBOURS: usize = 64;

/// Two plays that can be one listen, by their places.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    microseconds: i64,
    ends: [usize; 2],
}

/// Plays that are linked, directly or through one another, and the listens that they make.
/// Nothing outside a run has any bearing on it.
pub struct Run {
    pub listens: Vec<Vec<usize>>,
}

/// The plays have one title, and are in the order of time.
pub fn join(plays: &[&Report]) -> Vec<Run> {
    let links = links(plays);
    let mut runs = Groups::new(plays.len());
    links.iter().for_each(|link| runs.unite(link.ends[0], link.ends[1]));
    let mut links_of_runs = BTreeMap::<usize, Vec<Link>>::new();
    links
        .into_iter()
        .for_each(|it| links_of_runs.entry(runs.first(it.ends[0])).or_default().push(it));

    let mut listens = Listens { plays, groups: Groups::new(plays.len()) };
    for (first, links) in links_of_runs {
        listens.join_run(&runs.sorted_members(first), links);
    }
    let listens_of = |run: Vec<usize>| {
        let firsts = run.into_iter().filter(|play| listens.groups.first(*play) == *play);
        Run { listens: firsts.map(|first| listens.groups.sorted_members(first)).collect() }
    };
    runs.into_members().map(listens_of).collect()
}

fn links(plays: &[&Report]) -> Vec<Link> {
    let mut links = Vec::new();
    for (earlier, play) in plays.iter().enumerate() {
        let neighbours = (earlier + 1..plays.len()).take(MAX_NEIGHBOURS);
        for later in neighbours.take_while(|it| plays[*it].seen_at - play.seen_at <= MAX_REACH) {
            let microseconds = play.distance(plays[later]).and_then(|it| it.num_microseconds());
            links.extend(microseconds.map(|it| Link { microseconds: it, ends: [earlier, later] }));
        }
    }
    links
}

struct Listens<'a> {
    plays: &'a [&'a Report],
    groups: Groups,
}

impl Listens<'_> {
    /// Adds one sender's plays at a time to the listens so far, as many as possible and then the
    /// nearest. Two listens that a third sender's play has bridged are joined at the end.
    fn join_run(&mut self, run: &[usize], mut links: Vec<Link>) {
        links.sort_unstable();
        let (mut placed, mut waiting) = (HashSet::new(), run.to_vec());
        while let Some(&first) = waiting.first() {
            let sender = &self.plays[first].senders[0];
            let is_theirs = |play: &mut usize| self.plays[*play].senders.contains(sender);
            let theirs: Vec<_> = waiting.extract_if(.., is_theirs).collect();
            self.add(&theirs, &placed, run, &links);
            placed.extend(theirs);
        }
        for Link { ends: [earlier, later], .. } in links {
            if self.can_unite(earlier, later) {
                self.groups.unite(earlier, later);
            }
        }
    }

    /// A listen is a candidate by the place of its first play in the run.
    fn add(&mut self, seekers: &[usize], placed: &HashSet<usize>, run: &[usize], links: &[Link]) {
        let mut candidates_of = vec![Vec::new(); seekers.len()];
        for &Link { microseconds, ends: [earlier, later] } in links {
            for (seeker, other) in [(earlier, later), (later, earlier)] {
                if let Ok(place) = seekers.binary_search(&seeker)
                    && placed.contains(&other)
                    && self.can_unite(seeker, other)
                    && let Ok(listen) = run.binary_search(&self.groups.first(other))
                {
                    candidates_of[place].push((listen, microseconds));
                }
            }
        }
        for (seeker, listen) in seekers.iter().zip(pair(&candidates_of, run.len())) {
            listen.inspect(|listen| self.groups.unite(*seeker, run[*listen]));
        }
    }

    /// A listen holds at most one play of each sender.
    fn can_unite(&self, one: usize, other: usize) -> bool {
        let plays_with = |play| self.groups.members(play).iter().map(|it| self.plays[*it]);
        !plays_with(one).any(|play| plays_with(other).any(|it| play.shares_a_sender(it)))
    }
}
