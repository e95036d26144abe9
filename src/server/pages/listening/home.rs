//! The first page, which for a visitor is the public profile.

use askama::Template;
use axum::extract::State;

use super::overview::Overview;
use super::period::{PeriodQuery, ShownPeriod};
use super::picker::PeriodPicker;
use super::preview::Preview;
use super::songs::{Listen, Song, listens, songs};
use crate::health::ProblemKind;
use crate::model::Period;
use crate::server::App;
use crate::server::http::extract::Query;
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageResult, page};
use crate::server::pages::viewer::Viewer;

const RECENT_LISTENS: usize = 5;

#[derive(Template)]
#[template(path = "pages/listening/home.html")]
struct HomePage {
    needs_attention: Vec<Problem>,
    playing: Option<Song>,
    recent: Vec<Listen>,
    has_listens: bool,
    picker: PeriodPicker,
    overview: Overview,
    viewer: Viewer,
}

impl HomePage {
    /// What is playing, or else the last listen.
    fn foremost(&self) -> Option<&Song> {
        self.playing.as_ref().or(self.recent.first().map(|listen| &listen.song))
    }

    fn earlier(&self) -> &[Listen] {
        let first = usize::from(self.playing.is_none());
        &self.recent[first.min(self.recent.len())..(first + RECENT_LISTENS).min(self.recent.len())]
    }
}

struct Problem {
    text: String,
    remedy: &'static str,
    link: Link,
}

pub async fn show(
    State(app): State<App>,
    viewer: Viewer,
    Query(when): Query<PeriodQuery>,
) -> PageResult {
    let (store, account) = (&app.store, &viewer.account);
    let shown = ShownPeriod::load(&app, &viewer, &when, Period::month_of).await?;
    let (mut playing, mut recent) = (None, Vec::new());
    if viewer.sees_history() {
        recent = store.recent_listens(account.id, viewer.now, RECENT_LISTENS as u32 + 1).await?;
        if viewer.signed_in.is_some() || account.public {
            playing = store.now_playing(account.id).await?;
        }
        if playing.as_ref().zip(recent.first()).is_some_and(|(it, newest)| it.is_stored_as(newest))
        {
            recent.remove(0);
        }
    }
    let overview = Overview::load(&app, &viewer, &shown, 5, 6).await?;
    let title = format!("{} music", viewer.whose());
    let viewer = viewer.with_preview(|it| Preview::of_overview(it, title, &overview, shown.period));
    page(HomePage {
        needs_attention: problems(&app, &viewer).await?,
        playing: songs(&app, &viewer, Vec::from_iter(playing.map(|it| it.track))).await?.pop(),
        recent: listens(&app, &viewer, recent).await?,
        has_listens: shown.history.is_some(),
        picker: PeriodPicker::new(&viewer, &shown),
        overview,
        viewer,
    })
}

async fn problems(app: &App, viewer: &Viewer) -> PageResult<Vec<Problem>> {
    let Some(signed_in) = &viewer.signed_in else { return Ok(Vec::new()) };
    let (store, account, mut problems) = (&app.store, viewer.account.id, Vec::new());
    let mut add = |text: String, remedy, page| {
        problems.push(Problem { text, remedy, link: viewer.link(page) })
    };
    let mut troubles = app.health.problems(&viewer.account).await?.problems;
    // The line below covers every rejected batch, also one with no good plays.
    troubles.retain(|problem| problem.kind != ProblemKind::Rejected);
    for problem in troubles {
        add(problem.message, "Have a look", problem.kind.page());
    }
    let rejected = store.rejected_batches(account).await?.rejected;
    if let Some(batch) = rejected.iter().find(|batch| batch.replayed_at.is_none()) {
        let text =
            format!("Some plays could not be stored on {}.", viewer.local(&batch.received_at));
        add(text, "Have a look", "rejected");
    }
    for import in
        store.imports_as_finished(account).await?.iter().filter(|it| it.finished_at.is_none())
    {
        add(
            format!("The import of {} has not finished.", import.file_name),
            "See the imports",
            "transfer",
        );
    }
    if signed_in.is_owner && !store.memberships().await?.iter().any(|it| it.is_owner) {
        add(
            "Signing in still takes a link from the server.".to_owned(),
            "Set a password",
            "password",
        );
    }
    Ok(problems)
}
