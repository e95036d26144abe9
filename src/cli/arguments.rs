//! Parsing arguments and variables, so that a wrong setting is one line that names it.

use std::io::Write;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Command, Parser};
use uuid::Uuid;

const USAGE_ERROR: u8 = 2;

pub fn parse<T: Parser>() -> Result<T, ExitCode> {
    let mut command = without_empty_variables(T::command());
    let matches = command.try_get_matches_from_mut(std::env::args_os());
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        if !error.use_stderr()
            || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
        {
            error.exit();
        }
        let _ = writeln!(std::io::stderr(), "{}", one_line(&error, &command));
        ExitCode::from(USAGE_ERROR)
    })
}

/// A value parser for a type that validates itself from text.
pub fn validated<T: TryFrom<String>>(text: &str) -> Result<T, T::Error> {
    T::try_from(text.to_owned())
}

pub fn listed_id(text: &str) -> Result<Uuid, &'static str> {
    text.parse().map_err(|_| "expected an ID as `list` shows it")
}

/// An empty variable counts as unset, which is what unit files and compose files mean by it.
fn without_empty_variables(command: Command) -> Command {
    let is_empty =
        |arg: &Arg| arg.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
    command
        .mut_args(|arg| if is_empty(&arg) { arg.env(None::<&str>) } else { arg })
        .mut_subcommands(without_empty_variables)
}

/// clap's message and tip without the usage, and with the variable that may have set the value.
fn one_line(error: &clap::Error, command: &Command) -> String {
    let rendered = error.to_string();
    let is_footer =
        |line: &&str| line.starts_with("Usage:") || line.starts_with("For more information");
    let lines = rendered.lines().map(str::trim).take_while(|line| !is_footer(line));
    let message =
        lines.flat_map(str::split_whitespace).map(unless_secret).collect::<Vec<_>>().join(" ");

    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let long = flag.trim_start_matches('-').split(' ').next().unwrap_or_default();
    match variable_of(long, command) {
        Some(variable) => format!("{message} ({variable})"),
        None => message,
    }
}

/// clap quotes what it refuses, and a misplaced token or database URL must not reach a log.
fn unless_secret(word: &str) -> &str {
    let has_password = word.contains("://") && word.contains('@');
    if has_password || word.contains("spinslip_") || word.contains("eyJ") {
        "(hidden)"
    } else {
        word
    }
}

fn variable_of(long: &str, command: &Command) -> Option<String> {
    let own =
        command.get_arguments().find(|arg| arg.get_long() == Some(long)).and_then(Arg::get_env);
    own.map(|variable| variable.to_string_lossy().into_owned())
        .or_else(|| command.get_subcommands().find_map(|command| variable_of(long, command)))
}
