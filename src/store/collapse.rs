//! The collapse rule as SQL, for the statements that work on plays and not on listens.
//!
//! Two overlapping syncs can report one listen twice, milliseconds apart and under different ids.
//! Both rows are stored; people are shown one.

/// Whether the row `earlier` hides the row `play`: it is the same track, less than a second
/// before. Of two with equal stamps, the lower id is the earlier.
macro_rules! earlier_hides_play {
    () => {
        "earlier.account_id = play.account_id AND earlier.track_key = play.track_key
         AND NOT earlier.deleted AND NOT play.deleted
         AND earlier.seen_at > play.seen_at - interval '1 second'
         AND (earlier.seen_at, earlier.id) < (play.seen_at, play.id)"
    };
}

/// Whether no earlier row hides the row `play`.
///
/// The ordered subquery keeps this a short index probe per row. As `NOT EXISTS` it could be
/// planned as a join over the account's whole history.
macro_rules! play_is_visible {
    () => {
        concat!(
            "NOT play.deleted AND (SELECT true FROM spinslip.plays earlier WHERE ",
            $crate::store::collapse::earlier_hides_play!(),
            " ORDER BY earlier.seen_at DESC, earlier.id DESC LIMIT 1) IS NULL"
        )
    };
}

pub(super) use {earlier_hides_play, play_is_visible};
