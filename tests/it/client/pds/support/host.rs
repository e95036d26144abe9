//! The PDS of one scenario, which can be stopped and started again with its data.

use std::ffi::OsString;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::http::serve;
use super::stand_in::StandIn;
use super::{JWT_SECRET, Process, eventually, scratch_dir};

pub enum Host {
    StandIn(StandIn),
    Real { script: OsString, public_port: String, process: Option<Process>, data: TempDir },
}

pub struct Addresses {
    pub pds: String,
    pub plc: String,
}

impl Host {
    /// The account's DID document will name `localhost` and this port.
    pub fn new(public_port: &str) -> Self {
        match std::env::var_os("SPINSLIP_TEST_REAL_PDS") {
            None => Self::StandIn(StandIn::at(format!("http://localhost:{public_port}"))),
            Some(script) => Self::Real {
                script,
                public_port: public_port.into(),
                process: None,
                data: scratch_dir(),
            },
        }
    }

    pub async fn start(&mut self) -> Addresses {
        match self {
            Self::StandIn(stand_in) => {
                let url = serve(stand_in.clone()).await;
                Addresses { pds: url.clone(), plc: url }
            }
            Self::Real { script, public_port, process, data } => {
                let mut node = Command::new("node");
                node.arg(script).arg(data.path()).arg(public_port);
                node.arg(std::thread::current().name().expect("a test's thread has its name"));
                node.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
                node.env("JWT_SECRET", JWT_SECRET).stdin(Stdio::piped());
                let process = process.insert(Process::spawn(&mut node));
                eventually("the PDS is up", async || {
                    assert_eq!(process.exit_status(), None);
                    let output = process.stdout();
                    let (pds, plc) = output.strip_suffix('\n')?.split_once(' ')?;
                    Some(Addresses { pds: pds.into(), plc: plc.into() })
                })
                .await
            }
        }
    }

    pub fn stop(&mut self) {
        if let Self::Real { process, .. } = self {
            *process = None;
        }
    }
}
