//! A simulated listener, polled by the detector and by the rule of release 0.1.0.
//!
//! `cargo test --lib detect::simulation -- --nocapture` prints the figures.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{WINDOW, detect};

const SEEDS: u64 = 4;
const PLAYS_PER_SEED: usize = 1500;
const ALBUMS: u32 = 40;

type Rule = fn(&[u32], &[u32]) -> (usize, Vec<u32>);

fn current_rule(bookmark: &[u32], list: &[u32]) -> (usize, Vec<u32>) {
    let detection = detect(bookmark, list);
    (detection.new_plays, detection.bookmark)
}

/// The reference compares each list with the last reply alone.
fn reference_rule(previous: &[u32], list: &[u32]) -> (usize, Vec<u32>) {
    let refill = list.iter().rev().take_while(|id| !previous.contains(id)).count();
    let compared = &list[..list.len() - refill];
    let mut unmatched = previous.iter().rev();
    let matched = compared.iter().rev().take_while(|id| unmatched.any(|old| old == *id)).count();
    let is_overrun = !list.contains(&previous[0]) || refill > matched;
    (if is_overrun { list.len() } else { compared.len() - matched }, list.to_vec())
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Replay {
    MovesToTop,
    IsListedAgain,
}

impl Replay {
    fn play(self, list: &mut Vec<u32>, track: u32) {
        list.retain(|earlier| self == Self::IsListedAgain || *earlier != track);
        list.insert(0, track);
        list.truncate(WINDOW);
    }

    /// Tells whether playing the top of `to` turns `from` into `to`.
    fn could_lead(self, from: &[u32], to: &[u32]) -> bool {
        (1..to.len()).any(|count| {
            let mut list = from.to_vec();
            to[..count].iter().rev().for_each(|track| self.play(&mut list, *track));
            list.starts_with(to)
        })
    }
}

/// Returns a listener's plays, oldest first: shuffles, replays, albums and albums on loop.
fn listening(random: &mut StdRng) -> Vec<u32> {
    let mut plays: Vec<u32> = Vec::new();
    while plays.len() < PLAYS_PER_SEED {
        let album = random.random_range(0..ALBUMS);
        let tracks = (0..4 + album % 12).map(|track| album * 100 + track);
        match random.random_range(0..20) {
            0 => plays.extend(tracks.cycle().take(random.random_range(10..50))),
            1..=2 => plays.extend(tracks),
            3..=6 => plays.extend(plays.iter().rev().nth(random.random_range(0..40)).copied()),
            _ => plays.push(album * 100 + random.random_range(0..4 + album % 12)),
        }
    }
    plays
}

struct Poll {
    reply: Vec<u32>,
    /// The plays since the poll before, oldest first.
    played: Vec<u32>,
}

/// Polls after every 0 to `most_plays` plays. With faults, every third reply is a bad one.
fn polls(seed: u64, replay: Replay, most_plays: usize, has_faults: bool) -> Vec<Poll> {
    let mut random = StdRng::seed_from_u64(seed);
    let mut plays = listening(&mut random).into_iter().peekable();
    let mut list: Vec<u32> = (10_000..).take(WINDOW).collect();
    let mut polls = vec![Poll { reply: list.clone(), played: Vec::new() }];
    while plays.peek().is_some() {
        let played: Vec<_> = plays.by_ref().take(random.random_range(0..=most_plays)).collect();
        let before = list.clone();
        played.iter().for_each(|track| replay.play(&mut list, *track));
        let (mut reply, kind) = (list.clone(), random.random_range(0..3));
        if has_faults && polls.len() % 3 == 0 {
            match kind {
                0 => reply.clone_from(&polls[polls.len() - 2].reply),
                1 => reply.truncate(10),
                // A new play that a reply lacks is indistinguishable from a later one.
                _ => _ = reply.remove(random.random_range(played.len()..WINDOW)),
            }
            // No rule can see through a bad reply that is also what other listening would give.
            let is_ambiguous = [Replay::MovesToTop, Replay::IsListedAgain]
                .iter()
                .any(|replay| replay.could_lead(&before, &reply));
            if is_ambiguous && !list.starts_with(&reply) && !before.starts_with(&reply) {
                reply.clone_from(&list);
            }
        }
        polls.push(Poll { reply, played });
    }
    polls
}

#[derive(Debug, Default)]
struct Score {
    played: usize,
    missed: usize,
    invented: usize,
}

/// A play counts as found if it is reported at its own poll or the next.
fn score(rule: Rule, replay: Replay, most_plays: usize, has_faults: bool) -> Score {
    let mut score = Score::default();
    for seed in 0..SEEDS {
        let polls = polls(seed, replay, most_plays, has_faults);
        let (mut bookmark, mut unreported) = (polls[0].reply.clone(), Vec::new());
        for (n, Poll { reply, played }) in polls.iter().enumerate() {
            unreported.retain(|(poll, _)| poll + 1 >= n);
            unreported.extend(played.iter().map(|track| (n, *track)));
            score.played += played.len();
            score.missed += played.len();
            let (count, next) = rule(&bookmark, reply);
            for track in &reply[..count] {
                match unreported.iter().position(|(_, played)| played == track) {
                    Some(place) => {
                        unreported.remove(place);
                        score.missed -= 1;
                    }
                    None => score.invented += 1,
                }
            }
            bookmark = next;
        }
    }
    score
}

/// Returns the scores of the current rule and the reference for each list behaviour and poll gap.
fn compare(gaps: &[usize], has_faults: bool) -> Vec<(Score, Score)> {
    let mut scores = Vec::new();
    for replay in [Replay::MovesToTop, Replay::IsListedAgain] {
        for &most_plays in gaps {
            let [current, reference] = [current_rule, reference_rule]
                .map(|rule: Rule| score(rule, replay, most_plays, has_faults));
            println!(
                "{replay:?}, up to {most_plays} plays a poll, faults {has_faults}: \
                 {current:?}, reference {reference:?}"
            );
            scores.push((current, reference));
        }
    }
    scores
}

#[test]
fn good_replies_lose_no_more_plays_than_under_the_reference() {
    for (current, reference) in compare(&[1, 3, 10, 25], false) {
        assert!(current.missed <= reference.missed && current.invented == 0, "{current:?}");
    }
}

/// Past the window, a list that ends as the bookmark begins fits two readings. The detector takes
/// the one with fewer plays, so it may miss a few more.
#[test]
fn polls_more_than_a_window_apart_lose_about_as_many() {
    for (current, reference) in compare(&[45], false) {
        assert!(current.missed * 100 <= reference.missed * 101, "{current:?}");
    }
}

#[test]
fn stale_cut_and_gappy_replies_invent_nothing() {
    for (current, reference) in compare(&[1, 3, 8], true) {
        assert!(current.invented == 0 && reference.invented > 0, "{current:?}");
    }
}
