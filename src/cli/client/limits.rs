//! The settings that bound a spool.

use std::ops::RangeInclusive;

use clap::builder::TypedValueParser;

use crate::client::Limits;

#[derive(clap::Args)]
#[command(next_help_heading = "Spool")]
pub struct LimitArgs {
    /// The most requests in any 60 seconds; 0 for no limit [default: 0]
    #[arg(long, value_name = "N", env = "SPINSLIP_SPOOL_PACE", value_parser = within(0..=10_000), hide_short_help = true)]
    spool_pace: Option<u32>,

    /// Past this many waiting entries, the oldest are set aside [default: 500]
    #[arg(long, value_name = "N", env = "SPINSLIP_SPOOL_MAX_ITEMS", value_parser = within(1..=10_000), hide_short_help = true)]
    spool_max_items: Option<u32>,

    /// Entries that have waited longer are set aside [default: no limit]
    #[arg(long, value_name = "SECONDS", env = "SPINSLIP_SPOOL_MAX_AGE", value_parser = within(60..=30 * 86_400), hide_short_help = true)]
    spool_max_age: Option<u32>,

    /// For how long a drainer keeps trying through an outage [default: 600]
    #[arg(long, value_name = "SECONDS", env = "SPINSLIP_SPOOL_GIVE_UP", value_parser = within(0..=3600), hide_short_help = true)]
    spool_give_up: Option<u32>,

    /// How long a request may take [default: 30]
    #[arg(long, value_name = "SECONDS", env = "SPINSLIP_HTTP_TIMEOUT", value_parser = within(1..=3600), hide_short_help = true)]
    http_timeout: Option<u32>,
}

impl LimitArgs {
    pub fn over(&self, defaults: Limits) -> Limits {
        Limits {
            pace: self.spool_pace.unwrap_or(defaults.pace),
            max_items: self.spool_max_items.unwrap_or(defaults.max_items),
            max_age_seconds: self.spool_max_age.or(defaults.max_age_seconds),
            give_up_seconds: self.spool_give_up.unwrap_or(defaults.give_up_seconds),
            http_timeout_seconds: self.http_timeout.unwrap_or(defaults.http_timeout_seconds),
        }
    }
}

fn within(range: RangeInclusive<u32>) -> impl TypedValueParser<Value = u32> {
    move |text: &str| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            format!("must be a whole number from {} to {}", range.start(), range.end())
        })
    }
}
