//! Printing a command's result, for a person or as JSON.

use std::io::{Write, stderr, stdout};

use anyhow::Result;
use chrono::{DateTime, SecondsFormat, Utc};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Output {
    /// Prints `value` as JSON if that was asked for, and otherwise `text`.
    pub fn print(&self, value: &impl Serialize, text: impl AsRef<str>) -> Result<()> {
        if self.json {
            writeln!(stdout(), "{}", serde_json::to_string(value)?)?;
        } else {
            writeln!(stdout(), "{}", text.as_ref())?;
        }
        Ok(())
    }

    /// A remark for a person. It goes to standard error, so that `$(…)` captures the result alone.
    pub fn note(&self, remark: impl AsRef<str>) {
        if !self.json {
            let _ = writeln!(stderr(), "{}", remark.as_ref());
        }
    }
}

/// Rows in aligned columns under a header, or `if_empty`.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    if_empty: &str,
) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(header).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    if table.is_empty() { if_empty.to_owned() } else { table.trim_fmt() }
}

/// A number with its noun, such as `1 play` or `2 plays`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// It shows only on a terminal.
pub fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:9} {wide_bar} {percent:>3}%");
    ProgressBar::new(0).with_style(style.expect("a valid template"))
}

/// What moves the bar, given how much is done and of how much.
pub fn show_progress(bar: &ProgressBar) -> impl Fn(u64, u64) + Sync {
    |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    }
}

pub fn time(time: impl Into<Option<DateTime<Utc>>>) -> String {
    time.into()
        .map_or_else(|| "never".to_owned(), |time| time.to_rfc3339_opts(SecondsFormat::Secs, true))
}

/// Somebody else's text, with whatever could steer a terminal spelt out as an escape.
pub fn escape_controls(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
