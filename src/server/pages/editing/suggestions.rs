//! Accepting and dismissing suggested corrections.

use std::mem::swap;

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use uuid::Uuid;

use super::describe::{Description, describe};
use crate::catalog::{Kind, Names, Suggestion};
use crate::model::{Conditions, Correction, Spelling};
use crate::server::App;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome, Undo};
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageResult, bad_request, not_found, page};
use crate::words::{Count, noun};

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
        app.store.cached_suggestions(session.account.id).await?.into_iter().map(|suggestion| Row {
            description: describe(&session, &suggestion.correction, &[]),
            history: listens_of(&session, &suggestion.correction.r#match),
            reversal: reversed(suggestion.correction.clone()).map(|(_, kept)| kept),
            suggestion,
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
    let description = describe(&session, &correction, &[]);
    let made =
        app.store.add_correction(account, &correction.check().map_err(bad_request)?, false).await?;
    let notice = Notice {
        details: vec![description.to_string()],
        undo: Some(Undo { corrections: Vec::from_iter(made.id), back: back.clone() }),
        ..Notice::new(format!("Corrected {}.", Count::from(made.listens).of("listen")))
    };
    Ok(notice.on(back))
}

/// A compilation is as many albums as it has artists so far, so it is searched for.
fn listens_of(session: &Session, names: &Conditions) -> Link {
    let (history, Conditions { artist, album, title, .. }) =
        (session.link("history"), names.clone());
    let Some(artist) = artist else { return history.with("search", album.unwrap_or_default()) };
    let kind = title.as_ref().map(|_| Kind::Tracks).or(album.as_ref().map(|_| Kind::Albums));
    let kind = kind.unwrap_or(Kind::Artists);
    let names = Names::new(Spelling {
        artist,
        album,
        title: title.unwrap_or_default(),
        ..Spelling::default()
    });
    let id = names.id_of(kind, session.account.group_editions);
    id.map_or(history.clone(), |id| history.with(noun(kind), id))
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
