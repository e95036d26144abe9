//! Finds the new plays in a recently-played list, which has no times. It uses no I/O and no clock.
//!
//! All lists here are newest first. Apple is reported to move a replayed track to the top, but may
//! list it again instead, so every rule holds for both.

mod new_plays;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

pub use new_plays::NewPlays;

/// The length of a full list.
const WINDOW: usize = 30;
/// The bookmark keeps this many ids beyond the list's length, for stale and short replies.
const SPARE: usize = 2 * WINDOW;
/// Fewer tracks than this are not taken for an album on loop.
const SHORTEST_LOOP: usize = 6;

#[derive(Debug, PartialEq)]
pub struct Detection<T> {
    /// This many entries at the top of the list are new plays.
    pub new_plays: usize,
    /// The caller passes this to the next call.
    pub bookmark: Vec<T>,
}

/// Compares a list with the bookmark, which is empty on the first run.
pub fn detect<T: Clone + PartialEq>(bookmark: &[T], list: &[T]) -> Detection<T> {
    if bookmark.is_empty() {
        return Detection { new_plays: 0, bookmark: list.to_vec() };
    }
    match count_new_plays(bookmark, list) {
        Some(new_plays) => Detection { new_plays, bookmark: advance(bookmark, list, new_plays) },
        None => Detection { new_plays: 0, bookmark: bookmark.to_vec() },
    }
}

/// Returns `None` for an empty or stale list, which must leave the bookmark as it is.
fn count_new_plays<T: PartialEq>(bookmark: &[T], list: &[T]) -> Option<usize> {
    // When an entry vanishes, older history refills the list from below.
    let refill = list.iter().rev().take_while(|id| !bookmark.contains(id)).count();
    let compared = &list[..list.len() - refill];
    let count = compared.len() - matching_suffix(bookmark, compared);
    // An album on loop also matches its own earlier rounds, so an exact overlap comes first. An
    // overlap of one entry is too likely by chance to outweigh a reading with no plays.
    let exact = (0..list.len()).find(|count| bookmark.starts_with(&list[*count..]));
    if exact.is_some_and(|exact| count > 0 || list.len() - exact > 1) {
        return exact;
    }
    if list.is_empty() || (count > 0 && is_stale(bookmark, compared)) {
        return None;
    }
    Some(if is_overrun(bookmark, list, count, refill) { list.len() } else { count })
}

/// Returns the length of the list's longest suffix that is a subsequence of the bookmark.
fn matching_suffix<T: PartialEq>(bookmark: &[T], list: &[T]) -> usize {
    let mut unmatched = bookmark.iter().rev();
    list.iter().rev().take_while(|id| unmatched.any(|old| old == *id)).count()
}

/// Tells whether the list dates from before the bookmark's last few plays.
///
/// A replay among those plays has reordered the bookmark, so the old order looks like more replays.
/// But a current list would hold all of the last plays, and a stale one lacks the others.
fn is_stale<T: PartialEq>(bookmark: &[T], list: &[T]) -> bool {
    let places = list.iter().filter_map(|id| bookmark.iter().position(|old| old == id));
    let deepest_listed = places.max().unwrap_or(0);
    (1..=deepest_listed.min(WINDOW / 2)).any(|plays_since| {
        let (since, older) = bookmark.split_at(plays_since);
        let lacking = since.iter().filter(|id| !list.contains(id)).count();
        // An album on loop above one vanished entry must not look stale for as long as it loops.
        let may_be_loop = plays_since >= SHORTEST_LOOP && since.contains(&list[0]);
        let mut older = older.iter();
        lacking > usize::from(may_be_loop)
            && list.iter().all(|id| since.contains(id) || older.any(|old| old == id))
    })
}

/// Tells whether more than a window was played, so that whatever matched did so by chance.
fn is_overrun<T: PartialEq>(bookmark: &[T], list: &[T], count: usize, refill: usize) -> bool {
    let matched = &list[count..list.len() - refill];
    let (Some(first), Some(last)) = (matched.first(), matched.last()) else { return true };
    if matched.len() == list.len() {
        return false;
    }
    let is_missing = |id: &&T| !list.contains(id);
    let missing_above = bookmark.iter().take_while(|id| *id != first).filter(is_missing).count();
    let missing_below = bookmark.iter().rev().take_while(|id| *id != last).filter(is_missing);
    let may_have_lost_top = list.len() >= WINDOW || !list.contains(&bookmark[0]);
    // A refill is older than the whole bookmark, so it cannot take the place of known entries.
    (may_have_lost_top && missing_above > matched.len().min(2))
        || (refill > matched.len() && missing_below.count() > 1)
}

/// Moves the plays to the bookmark's top, and keeps the ids that this list did not show.
fn advance<T: Clone + PartialEq>(bookmark: &[T], list: &[T], new_plays: usize) -> Vec<T> {
    let (played, rest) = list.split_at(new_plays);
    let lists_replays_twice = (1..list.len()).any(|n| list[..n].contains(&list[n]));
    let (mut next, mut rest) = (played.to_vec(), rest.iter().peekable());
    for id in bookmark {
        let is_listed = rest.next_if_eq(&id).is_some();
        let is_replayed = played.contains(id);

        // A reply that was cut short does not show whether the earlier play is still listed.
        let is_cut_off = rest.peek().is_none() && next.len() < WINDOW && bookmark.len() >= WINDOW;
        if is_listed || !is_replayed || lists_replays_twice || is_cut_off {
            next.push(id.clone());
        }
    }
    next.extend(rest.cloned());
    next.truncate(list.len() + SPARE);
    next
}
