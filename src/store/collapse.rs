//! The collapse rule, stated once, as SQL for other statements to include.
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

/// Whether people see the row `play`.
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

/// A `FROM` clause for the visible plays of account `$1`, from `$2` to `$3` by default. A play with
/// no other in the second before it cannot be hidden, so it skips the index probe.
macro_rules! visible_plays_in_span {
    () => {
        $crate::store::collapse::visible_plays_in_span!("$2", "$3")
    };
    ($start:literal, $end:literal) => {
        concat!(
            "(SELECT *, lag(seen_at) OVER (ORDER BY seen_at, id) AS previous_at FROM spinslip.plays
              WHERE account_id = $1 AND NOT deleted AND seen_at >= ",
            $start,
            " AND seen_at < ",
            $end,
            ") play
             WHERE previous_at <= seen_at - interval '1 second' OR ",
            $crate::store::collapse::play_is_visible!()
        )
    };
}

pub(super) use {earlier_hides_play, play_is_visible, visible_plays_in_span};
