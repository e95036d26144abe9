//! The settings for Apple Music, and `spinslip apple-token`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::input;
use crate::cli::arguments::validated;
use crate::client::apple_music::{AppleMusic, DeveloperKey};
use crate::client::{Secret, ServerUrl};
use crate::model::Service;

#[derive(clap::Args)]
#[command(next_help_heading = "Apple Music")]
pub struct KeyArgs {
    /// The MusicKit private key, a .p8 file
    #[arg(long, value_name = "FILE", env = "SPINSLIP_APPLE_KEY_FILE")]
    apple_key_file: Option<PathBuf>,
    /// That key's id
    #[arg(long, value_name = "ID", env = "SPINSLIP_APPLE_KEY_ID")]
    apple_key_id: Option<String>,
    /// The developer team's id
    #[arg(long, value_name = "ID", env = "SPINSLIP_APPLE_TEAM_ID")]
    apple_team_id: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Apple Music")]
pub struct AppleArgs {
    #[command(flatten)]
    key: KeyArgs,
    /// A file that holds the Music-User-Token
    #[arg(long, value_name = "FILE", env = "SPINSLIP_APPLE_USER_TOKEN_FILE")]
    apple_user_token_file: Option<PathBuf>,
    /// Where the API is
    #[arg(long, value_name = "URL", env = "SPINSLIP_APPLE_URL", default_value = Service::AppleMusic.default_url(), value_parser = validated::<ServerUrl>)]
    apple_url: ServerUrl,
}

pub fn print_token(args: &KeyArgs) -> Result<()> {
    Ok(writeln!(stdout(), "{}", args.load()?.token()?)?)
}

impl KeyArgs {
    fn load(&self) -> Result<DeveloperKey> {
        let file = required(&self.apple_key_file, "key-file")?;
        let key_id = required(&self.apple_key_id, "key-id")?;
        let team_id = required(&self.apple_team_id, "team-id")?;
        DeveloperKey::new(&input::read(&file)?, key_id, team_id)
    }
}

impl AppleArgs {
    pub fn load(&self) -> Result<AppleMusic> {
        let developer_token = Secret::new(&self.key.load()?.token()?)?;
        let file = required(&self.apple_user_token_file, "user-token-file")?;
        let user_token = Secret::new(&input::read(&file)?).with_context(|| format!("{file:?}"))?;
        Ok(AppleMusic { url: self.apple_url.clone(), developer_token, user_token })
    }
}

fn required<T: Clone>(setting: &Option<T>, name: &str) -> Result<T> {
    let variable = name.to_uppercase().replace('-', "_");
    let missing = || format!("Apple Music needs --apple-{name} (SPINSLIP_APPLE_{variable})");
    setting.clone().with_context(missing)
}
