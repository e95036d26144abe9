//! The log, on standard error.

use std::io::{IsTerminal, stderr};

use clap::ValueEnum;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt};

#[derive(clap::Args)]
#[command(next_help_heading = "Log")]
pub struct LogArgs {
    /// off, error, warn, info or debug
    #[arg(long, value_name = "LEVEL", env = "SPINSLIP_LOG_LEVEL", default_value = "info")]
    log_level: LevelFilter,

    /// [default: text on a terminal, otherwise json]
    #[arg(long, value_name = "FORMAT", env = "SPINSLIP_LOG_FORMAT", ignore_case = true)]
    log_format: Option<Format>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl LogArgs {
    pub fn init(&self) {
        let suited = if stderr().is_terminal() { Format::Text } else { Format::Json };
        init(self.log_level, self.log_format.unwrap_or(suited));
    }
}

pub fn init_for_command() {
    init(LevelFilter::WARN, Format::Text);
}

fn init(level: LevelFilter, format: Format) {
    let layer = fmt::layer().with_writer(stderr).with_target(false).log_internal_errors(false);
    let layer = match format {
        Format::Text => layer.with_ansi(stderr().is_terminal()).boxed(),
        Format::Json => layer.json().flatten_event(true).boxed(),
    };
    // Only our own events, which are known to hold no secret. Libraries log URLs and parameters.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    tracing_subscriber::registry().with(layer).with(ours).init();
}
