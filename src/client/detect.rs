//! Finding new plays in a recently-played list, which has no times. No I/O and no clock.

/// How many entries at the top of `current` were played since `previous`. Both are newest first.
///
/// Some lists repeat a replayed track and others move it to the top. In both, what was not
/// played again keeps its order, so the new plays are the shortest prefix whose removal leaves a
/// subsequence of the old list.
pub fn new_plays<T: PartialEq>(previous: &[T], current: &[T]) -> usize {
    let Some(old_top) = previous.first() else { return 0 };
    if !current.contains(old_top) {
        return current.len();
    }
    // When an entry vanishes, older history refills the window from below.
    let refill = current.iter().rev().take_while(|id| !previous.contains(id)).count();
    let compared = &current[..current.len() - refill];

    // Matching greedily from the end finds the longest suffix that is a subsequence.
    let mut unmatched = previous.iter().rev();
    let matched = compared.iter().rev().take_while(|id| unmatched.any(|old| old == *id)).count();
    if refill > matched { current.len() } else { compared.len() - matched }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    const WINDOW: usize = 30;

    #[test]
    fn each_rule_finds_what_it_should() {
        for (previous, current, new) in [
            ("", "ABC", ""),
            ("ABC", "", ""),
            ("ABC", "ABC", ""),
            ("AX", "BAX", "B"),
            ("AX", "ABX", "AB"),
            ("AX", "CABX", "CAB"),
            ("ABC", "CAB", "C"),
            ("ABC", "AAB", "A"),
            ("ABC", "DEB", "DEB"),
            ("ABCD", "ACDZ", ""),
            ("ABCD", "NACZ", "N"),
            ("ABCD", "NAYZ", "NAYZ"),
        ] {
            let count = new_plays(previous.as_bytes(), current.as_bytes());
            assert_eq!(&current[..count], new, "{previous} to {current}");
        }
    }

    /// Plays up to five tracks between polls. Returns how many plays the list showed, and how
    /// many of those were found.
    fn listen(seed: u64, moves_to_front: bool) -> (usize, usize) {
        let mut random = StdRng::seed_from_u64(seed);
        let mut list: Vec<u32> = (0..WINDOW as u32).collect();
        let (mut shown, mut found) = (0, 0);
        for _ in 0..200 {
            let (previous, mut played) = (list.clone(), Vec::new());
            for _ in 0..random.random_range(0..=5) {
                let track = random.random_range(0..60);
                for history in [&mut list, &mut played] {
                    history.retain(|earlier| !moves_to_front || *earlier != track);
                    history.insert(0, track);
                }
            }
            list.truncate(WINDOW);
            let count = new_plays(&previous, &list);
            assert!(played.starts_with(&list[..count]), "seed {seed}: a play was invented");
            (shown, found) = (shown + played.len(), found + count);
        }
        (shown, found)
    }

    #[test]
    fn a_list_that_repeats_tracks_gives_up_every_play() {
        for seed in 0..20 {
            let (shown, found) = listen(seed, false);
            assert_eq!(found, shown, "seed {seed}");
        }
    }

    #[test]
    fn a_list_that_moves_tracks_to_the_top_hides_few_plays() {
        for seed in 0..20 {
            let (shown, found) = listen(seed, true);
            assert!(found * 100 >= shown * 95, "seed {seed}: {found} of {shown}");
        }
    }
}
