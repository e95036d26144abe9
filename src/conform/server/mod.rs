//! Judging a server.

mod admin;
mod card;
mod ingest;
mod rows;
mod target;
mod validation;

use std::time::Duration;

use anyhow::{Result, anyhow};
use reqwest::blocking::Client;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Method};
use serde_json::{Value, json};
use uuid::Uuid;

use super::Case;
use super::case::{Checked, Stop};
use super::report::Report;
use super::samples::text;
pub use target::Target;

pub enum Access {
    Admin(String),
    Token(String),
}

pub fn cases() -> Vec<&'static Case<Target>> {
    [rows::CASES, ingest::CASES, validation::CASES, card::CASES, admin::CASES]
        .into_iter()
        .flatten()
        .collect()
}

pub fn run(
    base_url: &str,
    access: Access,
    authorities: Vec<Certificate>,
    cases: &[&Case<Target>],
    report: &mut Report,
) -> Result<()> {
    let mut http = Client::builder().redirect(Policy::none()).timeout(Duration::from_secs(30));
    if !authorities.is_empty() || base_url.starts_with("http:") {
        http = http.tls_certs_only(authorities);
    }
    let (token, admin_token) = match access {
        Access::Admin(admin_token) => (String::new(), Some(admin_token)),
        Access::Token(token) => (token, None),
    };
    let mut target = Target {
        http: http.build()?,
        base_url: base_url.to_owned(),
        account: String::new(),
        token,
        admin_token,
    };
    let entered = enter(&mut target).map_err(reason);
    let secrets = [target.token.clone(), target.admin_token.clone().unwrap_or_default()];
    for case in cases {
        let checked = match &entered {
            Ok(()) => (case.check)(&target),
            Err(why) => Err(Stop::CouldNotTest(why.clone())),
        };
        report.record(case.about, checked, &secrets);
    }
    if !target.account.is_empty() {
        report.note(super::report::excerpt(&leave(&target), &secrets));
    }
    report.note("Not visible from outside: whether a 200 survives a power cut, and what a database outage gets.");
    Ok(())
}

/// Settles the account to work in.
fn enter(target: &mut Target) -> Checked<()> {
    if target.admin_token.is_none() {
        target.account = text(&target.get("/v1/me")?.is(200)?.json, "account").to_owned();
        return Ok(());
    }
    let name = format!("conform-{}", &Uuid::new_v4().simple().to_string()[..12]);
    target.admin(Method::POST, "/accounts", json!({"name": name}))?.is(201)?;
    target.account = name;
    *target = target.new_token()?.1;
    Ok(())
}

/// Deletes the throwaway account, and says what is left behind.
fn leave(target: &Target) -> String {
    let account = &target.account;
    match target.manage(Method::DELETE, "", Value::Null).and_then(|reply| reply.is(204)) {
        Ok(_) => format!("Worked in the account {account}, and deleted it."),
        Err(Stop::Skipped(_)) => {
            format!("Plays and stats by \"spinslip conform\" remain in the account {account}.")
        }
        Err(stop) => format!("Delete the account {account} yourself: {}", reason(stop)),
    }
}

fn reason(stop: Stop) -> String {
    match stop {
        Stop::Broken { sent, seen, .. } => format!("{} got {seen}", sent.trim()),
        Stop::Skipped(why) => why.to_owned(),
        Stop::CouldNotTest(why) => why,
    }
}

/// For a failure of the tester's own client, which says nothing about the target.
fn own_failure(command: &str, stderr: &[u8]) -> Stop {
    anyhow!("`spinslip {command}` failed: {}", String::from_utf8_lossy(stderr)).into()
}
