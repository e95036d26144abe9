//! Finding the plays of a file that are stored as an earlier import read them. One sender's plays
//! never join, so storing them as they are read now would double them.

use std::collections::{HashMap, HashSet};

use uuid::Uuid;

use crate::formats::{ChangedReading, Reading};

/// What the file's source has stored before.
#[derive(Default)]
pub struct Delivered {
    pub ids: HashSet<Uuid>,
    /// Those that it got by adjusting a row's time or title.
    pub adjusted: HashSet<Uuid>,
}

#[derive(Default)]
pub struct ChosenReadings {
    /// For each current id, the former reading that the play must keep.
    pub kept: HashMap<Uuid, Reading>,
    /// Sorted. The ids under which the file's plays are stored adjusted.
    pub adjusted: Vec<Uuid>,
}

/// `changed` is in the order of time.
///
/// When a track is repeated, one play's former reading can be its neighbour's current one. So each
/// stored id stands for one play, and a play takes the earlier of its two where it can.
pub fn choose_readings(changed: &[ChangedReading], delivered: &Delivered) -> ChosenReadings {
    let (mut taken, mut chosen) = (HashSet::new(), ChosenReadings::default());
    for &ChangedReading { current, former, is_current_adjusted } in changed {
        let is_adjusted = |reading: &Reading| (*reading == current) == is_current_adjusted;
        let was_adjusted = |reading: &Reading| delivered.adjusted.contains(&reading.id);
        let was_delivered = |reading: &Reading| delivered.ids.contains(&reading.id);
        // A former id that was reached the other way came from another row, and is another play.
        let is_this_play = |it: &Reading| {
            was_delivered(it) && (*it == current || was_adjusted(it) == is_adjusted(it))
        };
        let by_time =
            if former.seen_at < current.seen_at { [former, current] } else { [current, former] };
        let is_free = |reading: &Reading| !taken.contains(&reading.id);
        let stored = by_time.into_iter().filter(is_free).find(is_this_play);
        // A new play whose id stands for its neighbour would be lost under that id.
        let reading = stored.or([current, former].into_iter().find(is_free)).unwrap_or(current);
        taken.insert(reading.id);
        if reading != current {
            chosen.kept.insert(current.id, reading);
        }
        if is_adjusted(&reading) && (was_adjusted(&reading) || !was_delivered(&reading)) {
            chosen.adjusted.push(reading.id);
        }
    }
    chosen.adjusted.sort_unstable();
    chosen
}
