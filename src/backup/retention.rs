//! Which backups are kept as they age. No I/O.

use chrono::{DateTime, Utc};

/// The newest backup of each of so many periods is kept; a period is what its times format alike
/// as. Only periods that have a backup count, so a long pause removes nothing.
const PERIODS: [(&str, usize); 5] =
    [("%s", 3), ("%F", 7), ("%G-%V", 4), ("%Y-%m", 12), ("%Y", usize::MAX)];

pub struct Candidate {
    pub made_at: DateTime<Utc>,
    pub plays: i64,
}

/// Says for each of these, which come newest first, whether it is kept.
pub fn kept(backups: &[Candidate]) -> Vec<bool> {
    let mut is_kept = vec![false; backups.len()];
    for (format, periods) in PERIODS {
        let names = backups.iter().map(|backup| backup.made_at.format(format).to_string());
        let mut newest: Vec<_> = names.enumerate().collect();
        newest.dedup_by(|(_, older), (_, newer)| older == newer);
        newest.into_iter().take(periods).for_each(|(index, _)| is_kept[index] = true);
    }
    // The last backup before a tenth of the plays went may be their only copy. The first one after
    // stays too, since it is what shows the loss.
    for (index, pair) in backups.windows(2).enumerate() {
        if pair[0].plays < pair[1].plays - pair[1].plays / 10 {
            is_kept[index..index + 2].fill(true);
        }
    }
    is_kept
}

#[cfg(test)]
mod tests {
    use chrono::Days;

    use super::*;

    /// Makes a backup a day from 2020 on, thins after each, and returns the days that are left.
    fn left_after(days: u64, plays_on: impl Fn(u64) -> i64) -> Vec<String> {
        let start: DateTime<Utc> = "2020-01-01T03:00:00Z".parse().unwrap();
        let mut backups = Vec::new();
        for day in 0..days {
            backups.insert(0, Candidate { made_at: start + Days::new(day), plays: plays_on(day) });
            let mut is_kept = kept(&backups).into_iter();
            backups.retain(|_| is_kept.next().unwrap());
        }
        backups.iter().map(|backup| backup.made_at.format("%F").to_string()).collect()
    }

    #[test]
    fn ten_years_leave_a_week_of_days_then_weeks_months_and_years() {
        let left = left_after(3653, |day| day as i64);
        let days = (25..=31).rev().map(|day| format!("2029-12-{day}"));
        let weeks = ["2029-12-23", "2029-12-16"].map(String::from);
        let months = ["11-30", "10-31", "09-30", "08-31", "07-31", "06-30", "05-31", "04-30"];
        let months =
            months.iter().chain(&["03-31", "02-28", "01-31"]).map(|it| format!("2029-{it}"));
        let years = (2020..=2028).rev().map(|year| format!("{year}-12-31"));
        assert_eq!(left, days.chain(weeks).chain(months).chain(years).collect::<Vec<_>>());
    }

    #[test]
    fn the_last_backup_before_a_loss_stays_and_one_before_a_few_deletions_does_not() {
        let is_kept = |plays_after| {
            left_after(
                800,
                |day| if day < 10 { 1000 } else { plays_after + 50 * (day as i64 - 10) },
            )
            .contains(&"2020-01-10".to_owned())
        };
        assert!(is_kept(0) && is_kept(899));
        assert!(!is_kept(900));
    }
}
