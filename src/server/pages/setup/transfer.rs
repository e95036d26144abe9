//! Importing by upload, and undoing an import.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Request, State};
use serde::Deserialize;

use crate::formats::{DateOrder, Options};
use crate::server::App;
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome, Upload};
use crate::server::pages::reply::{PageResult, bad_request, page};
use crate::store::{ImportSummary, TimeZone, Undone};
use crate::transfer::{DryRun, FileReport, Import};
use crate::words::{Count, sentence};

#[derive(Template)]
#[template(path = "pages/setup/transfer.html")]
struct TransferPage {
    viewer: Session,
    imports: Vec<ImportSummary>,
    options: Options,
}

/// The page keeps these after an upload, so that an import does what its dry run did.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Choices {
    time_zone: String,
    date_order: String,
    include_private: String,
}

impl Choices {
    fn options(&self, session: &Session) -> PageResult<Options> {
        let time_zone = match self.time_zone.as_str() {
            "" => None,
            name => Some(TimeZone::try_from(name.to_owned()).map_err(bad_request)?.0),
        };
        let date_order = <DateOrder as clap::ValueEnum>::from_str(&self.date_order, true).ok();
        Ok(Options {
            time_zone,
            account_zone: session.account.time_zone.0,
            date_order,
            include_private: !self.include_private.is_empty(),
        })
    }
}

pub async fn show(
    State(app): State<App>,
    session: Session,
    Query(choices): Query<Choices>,
) -> PageResult {
    let imports = app.store.imports_as_finished(session.account.id).await?;
    page(TransferPage { options: choices.options(&session)?, viewer: session, imports })
}

pub async fn upload(State(app): State<App>, session: Session, request: Request) -> PageResult {
    let (upload, submission) = Upload::receive(&app, &session, request, "2 GiB").await?;
    let [time_zone, date_order, include_private] =
        ["time_zone", "date_order", "include_private"].map(|name| upload.field(name).to_owned());
    let page = session
        .link("transfer")
        .with("time_zone", &time_zone)
        .with("date_order", &date_order)
        .with("include_private", &include_private);
    let mut import = Import {
        store: app.store.clone(),
        ingest: app.ingest.clone(),
        account: session.account.id,
        options: Choices { time_zone, date_order, include_private }.options(&session)?,
        dry_run: (!upload.field("dry_run").is_empty()).then(DryRun::default),
        progress: Arc::new(|_, _, _| {}),
    };
    let work = async move {
        let reports = import.files(upload.files).await;
        let trial = import.dry_run.map(|_| {
            Notice::new(
                "This was a dry run: nothing was stored. To import the files, choose them again.",
            )
        });
        Ok(Outcome {
            page,
            notices: trial.into_iter().chain(reports.iter().map(describe)).collect(),
        })
    };
    submission.run(Box::pin(work)).await
}

fn describe(report: &FileReport) -> Notice {
    let counts = report.format.map_or_else(|| "not imported".to_owned(), |_| report.counts());
    let advice =
        report.error.iter().chain(&report.rows.warnings).map(|it| sentence(without_flag(it)));
    let skips = report
        .rows
        .skipped_why
        .iter()
        .map(|(reason, rows)| format!("Skipped {rows}: {}.", report.rows.explain(*reason)));
    Notice {
        details: advice.chain(skips).collect(),
        is_bad: report.error.is_some(),
        ..Notice::new(format!("{}: {counts}", report.file))
    }
}

/// Advice ends with the command line's flag in brackets; here the form has a field for it.
fn without_flag(advice: &str) -> &str {
    advice.rsplit_once(" (--").filter(|_| advice.ends_with(')')).map_or(advice, |(words, _)| words)
}

#[derive(Deserialize)]
pub struct Undo {
    id: i64,
}

pub async fn undo(app: App, session: Session, Undo { id }: Undo) -> PageResult<Outcome> {
    let Undone { removed, kept, removed_song_stats, import_again } =
        app.store.undo_import(session.account.id, id).await?;
    let kept = (kept > 0)
        .then(|| format!("Kept {} that a player or another import also brought.", Count(kept)));
    let again = import_again.iter().map(|file| {
        format!("Some may also be in {file}; import that again to have them from there.")
    });
    let details = kept.into_iter().chain(again).collect();
    let mut removed = Count(removed).of("play");
    if removed_song_stats > 0 {
        removed += &format!(" and {}", Count(removed_song_stats).of("song stat"));
    }
    let notice = Notice { details, ..Notice::new(format!("Removed {removed}.")) };
    Ok(notice.on(session.link("transfer")))
}
