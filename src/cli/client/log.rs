//! `spinslip log`

use std::time::Duration;

use anyhow::Result;
use humantime::format_duration;
use serde_json::json;

use super::context::{ContextArgs, one_line};
use crate::cli::output::{Output, table, time};
use crate::client::log::{self, Outcome, Run};

const IF_EMPTY: &str = "Nothing has run yet.";

#[derive(clap::Args)]
pub struct Args {
    /// For each trigger: its runs, the plays they found and the median gap between them
    #[arg(long)]
    by_trigger: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    context: ContextArgs,
}

pub fn run(Args { by_trigger, output, context }: Args) -> Result<()> {
    context.run(|context| {
        let spool = context.spool()?;
        // Reading the log should not add to it.
        context.start_no_drainer_for(&spool);
        let runs = log::runs(&spool)?;
        if by_trigger { print_triggers(&runs, &output) } else { print_runs(&runs, &output) }
    })
}

fn print_runs(runs: &[Run], output: &Output) -> Result<()> {
    let rows = runs.iter().map(|run| {
        let [found, sent, duplicates] =
            [run.found, run.sent, run.duplicates].map(|n| n.to_string());
        [time(run.at), one_line(&run.trigger), found, sent, duplicates, outcome(run)]
    });
    let header = ["WHEN", "TRIGGER", "FOUND", "SENT", "DUP", "OUTCOME"];
    output.print(&json!({"runs": runs}), table(header, rows, IF_EMPTY))
}

fn outcome(run: &Run) -> String {
    let error = run.error.as_deref().unwrap_or_default();
    let mut parts = vec![match run.outcome {
        Outcome::Ok => "ok".to_owned(),
        Outcome::Queued => "queued".to_owned(),
        Outcome::Refused => format!("{} refused: {error}", run.refused),
        Outcome::Error => error.to_owned(),
    }];
    parts.extend(run.skipped.iter().map(|item| format!("skipped {item}")));
    one_line(parts.join("; "))
}

fn print_triggers(runs: &[Run], output: &Output) -> Result<()> {
    let triggers = log::by_trigger(runs);
    let rows = triggers.iter().map(|summary| {
        let gap = summary.median_gap_seconds.map(|gap| Duration::from_secs(gap.unsigned_abs()));
        let gap = gap.map_or_else(|| "-".to_owned(), |gap| format_duration(gap).to_string());
        [one_line(summary.trigger), summary.runs.to_string(), summary.found.to_string(), gap]
    });
    let text = table(["TRIGGER", "RUNS", "FOUND", "MEDIAN GAP"], rows, IF_EMPTY);
    output.print(&json!({"triggers": triggers}), text)
}
