//! Judging a server.

mod cases;
mod exchange;
mod ingest_only;
mod parallel;
mod real_client;
mod session;
mod settings;
mod target;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use self::session::Session;
pub use self::settings::{Access, Settings};
pub use self::target::Target;
use super::case::{CaseError, CaseResult, PlannedCase, plan};
use super::report::Report;
use super::samples::ARTIST;

pub fn cases(is_ingest_only: bool) -> Vec<PlannedCase<Target>> {
    let all = plan(cases::SECTIONS);
    if is_ingest_only { ingest_only::instead_of(all) } else { all }
}

pub fn run(settings: Settings, cases: &[PlannedCase<Target>], command: String) -> Result<Report> {
    let mut report = Report::new(settings.base_url.clone(), command);
    let session = Arc::new(Session::open(settings)?);
    // After one failed setup the other cases are not tried, or each would wait for a timeout.
    let mut setup_error = None;
    // Each case that failed or was blocked maps to the case that reported the cause.
    let mut causes = HashMap::new();
    for case in cases {
        let id = case.info.id;
        let cause = if session.settings.is_ingest_only {
            ingest_only::prerequisites(id).find_map(|id| causes.get(id).copied())
        } else {
            None
        };
        let result = match (&setup_error, cause) {
            (Some(why), _) => Err(CaseError::CouldNotTest(String::clone(why))),
            (None, Some(cause)) => Err(CaseError::Blocked(cause)),
            (None, None) => attempt(&session, case).unwrap_or_else(|error| {
                let why = format!("at {}: {}", session.settings.base_url, error.into_reason());
                Err(CaseError::CouldNotTest(setup_error.insert(why).clone()))
            }),
        };
        if matches!(result, Err(CaseError::Failed { .. } | CaseError::Blocked(_))) {
            causes.insert(id, cause.unwrap_or(id));
        }
        report.hide(session.take_secrets());
        report.record(case.info, result, &session.take_observation());
    }
    report.note(&leftover_data(&session));
    report.note(
        "Not visible from outside: whether a 200 survives a power cut, whether tokens are stored \
         hashed, and what a database outage or a shutdown gets.",
    );
    Ok(report)
}

/// The outer error is a failure to reach the server, or to get an account on it.
fn attempt(session: &Arc<Session>, case: &PlannedCase<Target>) -> CaseResult<CaseResult> {
    let result = match &session.settings.access {
        Access::Admin { .. } => Target::in_throwaway(session, case.check)?,
        Access::Token(token) => (case.check)(&Target::in_account_of(session, token)?),
    };
    // The signal may have ended the real client, so the case proves nothing.
    if session.is_interrupted() { Err(anyhow!("interrupted").into()) } else { Ok(result) }
}

fn leftover_data(session: &Session) -> String {
    match (&session.settings.access, session.undeleted_accounts().as_slice()) {
        (Access::Token(_), _) => {
            format!(
                "Plays, stats and rejected batches by \"{ARTIST}\" stay in the token's account."
            )
        }
        (Access::Admin { .. }, []) => "Every throwaway account was deleted.".to_owned(),
        (Access::Admin { .. }, names) => {
            format!("{} accounts could not be deleted: {}", names.len(), names.join(", "))
        }
    }
}
