//! `spinslip drain`, which the other commands start in the background.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::arguments::validated;
use crate::client::drainer::{self, Detached};
use crate::client::{Spool, SpoolId, StateDir};

#[derive(clap::Args)]
pub struct Args {
    state_dir: PathBuf,
    #[arg(value_parser = validated::<SpoolId>)]
    spool: SpoolId,
}

pub fn run(Args { state_dir, spool }: Args) -> Result<()> {
    let spool = Spool::new(&StateDir::at(&state_dir)?, spool);
    if drainer::detach(&spool)? == Detached::ThisProcess {
        drainer::run(&spool)?;
    }
    Ok(())
}
