//! How long ago a play was, in a few characters.

use chrono::{DateTime, Datelike, Utc};
use chrono_tz::Tz;

/// A span for the past week, and before that a date in the time zone of `now`.
pub fn age(seen_at: DateTime<Utc>, now: DateTime<Tz>) -> String {
    let elapsed = now.to_utc() - seen_at;
    match (elapsed.num_days(), elapsed.num_hours(), elapsed.num_minutes()) {
        (_, _, ..=0) => "just now".to_owned(),
        (_, 0, minutes) => format!("{minutes} min ago"),
        (0, hours, _) => format!("{hours} h ago"),
        (1, ..) => "1 day ago".to_owned(),
        (days @ 2..=6, ..) => format!("{days} days ago"),
        _ => {
            let local = seen_at.with_timezone(&now.timezone());
            local
                .format(if local.year() == now.year() { "%-d %b" } else { "%-d %b %Y" })
                .to_string()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_round_down_and_dates_are_local() {
        let now: DateTime<Utc> = "2026-07-27T12:00:00Z".parse().unwrap();
        for (seen_at, expected) in [
            ("2026-07-27T12:04:00Z", "just now"),
            ("2026-07-27T11:59:01Z", "just now"),
            ("2026-07-27T11:59:00Z", "1 min ago"),
            ("2026-07-27T11:00:01Z", "59 min ago"),
            ("2026-07-26T12:00:01Z", "23 h ago"),
            ("2026-07-26T12:00:00Z", "1 day ago"),
            ("2026-07-20T12:00:01Z", "6 days ago"),
            ("2026-07-19T22:30:00Z", "20 Jul"),
            ("2025-12-31T23:30:00Z", "1 Jan"),
            ("2025-12-31T22:30:00Z", "31 Dec 2025"),
        ] {
            let shown = age(seen_at.parse().unwrap(), now.with_timezone(&Tz::Europe__Oslo));
            assert_eq!(shown, expected, "{seen_at}");
        }
    }
}
