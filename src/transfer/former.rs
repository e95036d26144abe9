//! Finding the plays of a file that are stored as an earlier release read them. One sender's plays
//! never join, so storing them as they are read now would double them.

use std::collections::{HashMap, HashSet};

use uuid::Uuid;

use crate::formats::{ChangedReading, Reading};

/// For each current id, the former reading that the play must keep. `delivered` has the ids that
/// the file's source has stored, and `changed` is in the order of time.
///
/// When a track is repeated, one play's former reading can be its neighbour's current one. So each
/// stored id stands for one play, and a play takes the earlier of its two where it can.
pub fn kept_readings(
    changed: &[ChangedReading],
    delivered: &HashSet<Uuid>,
) -> HashMap<Uuid, Reading> {
    let (mut taken, mut kept) = (HashSet::new(), HashMap::new());
    for &ChangedReading { current, former } in changed {
        let by_time =
            if former.seen_at < current.seen_at { [former, current] } else { [current, former] };
        let is_free = |reading: &Reading| !taken.contains(&reading.id);
        let stored = by_time.into_iter().filter(is_free).find(|it| delivered.contains(&it.id));
        // A new play whose id stands for its neighbour would be lost under that id.
        let reading = stored.or([current, former].into_iter().find(is_free)).unwrap_or(current);
        taken.insert(reading.id);
        if reading != current {
            kept.insert(current.id, reading);
        }
    }
    kept
}
