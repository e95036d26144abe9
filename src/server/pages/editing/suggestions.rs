//! Accepting and dismissing suggested corrections.

use std::mem::swap;

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use uuid::Uuid;

use super::describe::{Description, describe};
use crate::catalog::Suggestion;
use crate::model::Correction;
use crate::server::App;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome, Undo};
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageResult, bad_request, not_found, page};
use crate::server::pages::words::Count;

#[derive(Template)]
#[template(path = "pages/editing/suggestions.html")]
struct SuggestionsPage {
    rows: Vec<Row>,
    viewer: Session,
}

struct Row {
    suggestion: Suggestion,
    description: Description,
    history: Link,
    /// The name that would go, if it can be kept in place of the other.
    reversal: Option<String>,
}

#[derive(Deserialize)]
pub struct Form {
    id: Uuid,
    action: Action,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Accept,
    Reverse,
    Dismiss,
}

pub async fn show(State(app): State<App>, session: Session) -> PageResult {
    let rows =
        app.store.cached_suggestions(session.account.id).await?.into_iter().map(|suggestion| {
            let Correction { r#match: names, .. } = &suggestion.correction;
            let words = [&names.artist, &names.album, &names.title].into_iter().flatten();
            Row {
                description: describe(&session, &suggestion.correction, &[]),
                history: session
                    .link("history")
                    .with("search", Vec::from_iter(words.cloned()).join(" ")),
                reversal: reversed(suggestion.correction.clone()).map(|(_, kept)| kept),
                suggestion,
            }
        });
    page(SuggestionsPage { rows: rows.collect(), viewer: session })
}

pub async fn act(app: App, session: Session, Form { id, action }: Form) -> PageResult<Outcome> {
    let (account, back) = (session.account.id, session.link("suggestions"));
    let gone = || not_found("that suggestion has been accepted or dismissed already");
    let found = app.store.cached_suggestions(account).await?.into_iter().find(|it| it.id == id);
    let correction = found.ok_or_else(gone)?.correction;
    let correction = match action {
        Action::Accept => correction,
        Action::Reverse => reversed(correction).ok_or_else(gone)?.0,
        Action::Dismiss => {
            app.store.add_dismissals(account, None, &[id]).await?;
            return Ok(Notice::new("That will not be suggested again.").on(back));
        }
    };
    let Description { which, what } = describe(&session, &correction, &[]);
    let made =
        app.store.add_correction(account, &correction.check().map_err(bad_request)?, false).await?;
    let notice = Notice {
        details: vec![format!("{which}: {what}")],
        undo: Some(Undo { corrections: Vec::from_iter(made.id), back: back.clone() }),
        ..Notice::new(format!("Corrected {}.", Count::from(made.listens).of("listen")))
    };
    Ok(notice.on(back))
}

/// The more played spelling is the one suggested, but it may be the wrong one. This also gives the
/// name that is kept instead.
fn reversed(mut correction: Correction) -> Option<(Correction, String)> {
    let Correction { r#match: old, set: new } = &mut correction;
    let pairs = [
        (&mut old.title, &mut new.title),
        (&mut old.album, &mut new.album),
        (&mut old.artist, &mut new.artist),
    ];
    let (old, new) = pairs.into_iter().find(|(old, new)| old.is_some() && new.is_some())?;
    swap(old, new);
    let kept = new.clone()?;
    Some((correction, kept))
}
