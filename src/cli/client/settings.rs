//! The settings that every client command takes.

use std::ops::RangeInclusive;

use clap::builder::TypedValueParser;

use crate::cli::arguments::validated;
use crate::client::Settings;
use crate::client::atproto::Nsid;
use crate::services::teal::PLAY_COLLECTION;

#[derive(clap::Args)]
#[command(next_help_heading = "Spool")]
pub struct SettingArgs {
    /// The most writes in any 60 seconds; 0 for no limit [default: 0; for a PDS 5]
    #[arg(long, value_name = "N", env = "SPINSLIP_SPOOL_PACE", value_parser = within(0..=10_000), hide_short_help = true)]
    spool_pace: Option<u32>,

    /// Past this many waiting entries, the oldest are set aside [default: 500; for a PDS 1000]
    #[arg(long, value_name = "N", env = "SPINSLIP_SPOOL_MAX_ITEMS", value_parser = within(1..=10_000), hide_short_help = true)]
    spool_max_items: Option<u32>,

    /// Entries that have waited longer are set aside [default: no limit; for a PDS a day]
    #[arg(long, value_name = "SECONDS", env = "SPINSLIP_SPOOL_MAX_AGE", value_parser = within(60..=30 * 86_400), hide_short_help = true)]
    spool_max_age: Option<u32>,

    /// For how long a drainer keeps trying through an outage [default: 600]
    #[arg(long, value_name = "SECONDS", env = "SPINSLIP_SPOOL_GIVE_UP", value_parser = within(0..=3600), hide_short_help = true)]
    spool_give_up: Option<u32>,

    /// How long a request may take [default: 30]
    #[arg(long, value_name = "SECONDS", env = "SPINSLIP_HTTP_TIMEOUT", value_parser = within(1..=3600), hide_short_help = true)]
    http_timeout: Option<u32>,

    /// Where plays go on a PDS
    #[arg(long, value_name = "NSID", env = "SPINSLIP_PDS_COLLECTION", default_value = PLAY_COLLECTION, value_parser = validated::<Nsid>, hide_short_help = true)]
    pds_collection: Nsid,
}

impl SettingArgs {
    pub fn settings(&self) -> Settings {
        Settings {
            pace: self.spool_pace,
            max_items: self.spool_max_items,
            max_age_seconds: self.spool_max_age,
            give_up_seconds: self.spool_give_up,
            http_timeout_seconds: self.http_timeout,
            resets_limits: false,
            play_collection: self.pds_collection.clone(),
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
