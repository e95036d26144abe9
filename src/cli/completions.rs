//! `spinslip completions`

use std::io::{Write, stdout};

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read it
    shell: Shell,
}

pub fn run(args: &Args, mut command: Command) -> Result<()> {
    // The generator panics if a write fails, as one into a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "spinslip", &mut script);
    Ok(stdout().write_all(&script)?)
}
