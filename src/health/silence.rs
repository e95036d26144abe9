//! When a sender has been quiet for far longer than is usual for it. No I/O.

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};

use crate::store::{ActiveSender, SilentAfter};

/// A sender with plays on fewer days has no habits yet.
const MIN_DAYS: usize = 5;

/// So a daily listener may be away for a long weekend.
const USUAL_GAPS: i32 = 4;

/// When it was last heard from, if that is too long ago.
pub fn silent_since(sender: &ActiveSender, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
    // The days also cover the plays that another sender had delivered first.
    let last_day = sender.days.first().map(|day| day.and_time(NaiveTime::MIN).and_utc());
    let since = sender.delivered_at.max(last_day).unwrap_or(sender.created_at);
    let limit = match sender.silent_after_seconds {
        Some(SilentAfter(0)) => return None,
        Some(SilentAfter(seconds)) => TimeDelta::seconds(seconds.into()),
        None => usual_gap(&sender.days)? * USUAL_GAPS,
    };
    (now - since > limit).then_some(since)
}

/// Nine in ten gaps between its days are no longer, so one holiday does not blunt the alarm.
fn usual_gap(days: &[NaiveDate]) -> Option<TimeDelta> {
    let mut gaps: Vec<_> = days.windows(2).map(|pair| pair[0] - pair[1]).collect();
    gaps.sort_unstable();
    (days.len() >= MIN_DAYS).then(|| gaps[(gaps.len() - 1) * 9 / 10])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_follows_a_senders_own_habits() {
        let now: DateTime<Utc> = "2026-07-27T12:00:00Z".parse().unwrap();
        let with_holiday: Vec<_> = (5..30).chain(60..80).collect();
        for (days_ago, setting, is_silent) in [
            (&[3, 4, 5, 6, 7][..], None, false),
            (&[5, 6, 7, 8, 9], None, true),
            (&with_holiday, None, true),
            (&[20, 27, 34, 41, 48], None, false),
            (&[30, 37, 44, 51, 58], None, true),
            (&[300, 301], None, false),
            (&[300, 301], Some(86_400), true),
            (&[5, 6, 7, 8, 9], Some(0), false),
        ] {
            let sender = ActiveSender {
                id: String::new(),
                label: String::new(),
                created_at: DateTime::UNIX_EPOCH,
                delivered_at: None,
                silent_after_seconds: setting.map(SilentAfter),
                last_play: None,
                days: days_ago.iter().map(|it| (now - TimeDelta::days(*it)).date_naive()).collect(),
            };
            assert_eq!(silent_since(&sender, now).is_some(), is_silent, "{days_ago:?} {setting:?}");
        }
    }
}
