//! Correcting, hiding or deleting something where it is seen. What would change is shown first.

use askama::Template;
use axum::extract::State;

use super::describe::{Description, describe};
use super::subject::{Field, MAX_LISTENS, Subject};
use crate::catalog::Kind;
use crate::model::{Checked, Correction, Edits, Play};
use crate::server::App;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome, Undo};
use crate::server::pages::link::{Link, Parameters};
use crate::server::pages::listening::{Listen, listens};
use crate::server::pages::reply::{PageResult, bad_request, not_found, page};
use crate::store::{Entity, StoreError};
use crate::words::Count;

#[derive(Template)]
#[template(path = "pages/editing/correct.html")]
struct CorrectPage {
    /// The fields that say what is being corrected, and where to go afterwards.
    chosen: Link,
    back: Link,
    action: Action,
    name: String,
    fields: Vec<(Field, String)>,
    is_artist: bool,
    listens: Vec<Listen>,
    /// `None` until something is asked for.
    steps: Option<Vec<Step>>,
    viewer: Session,
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Correct,
    Hide,
    Delete,
}

/// One correction that is to be made.
struct Step {
    correction: Checked<Correction>,
    description: Description,
    listens: Count,
}

impl CorrectPage {
    fn has_proposal(&self) -> bool {
        self.steps.as_ref().is_some_and(|steps| !steps.is_empty())
    }
}

impl Step {
    fn covers_future_listens(&self) -> bool {
        self.correction.r#match.ids.is_none()
    }
}

impl Action {
    /// Only listens can be deleted, and a sender can only be hidden.
    fn of(asked: &Parameters, subject: &Subject) -> Self {
        match (asked.get("action"), subject) {
            (Some("delete"), Subject::Listens(_)) => Self::Delete,
            (Some("hide" | "delete"), _) | (_, Subject::Sender(_)) => Self::Hide,
            _ => Self::Correct,
        }
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Correct => "Correct",
            Self::Hide => "Hide",
            Self::Delete => "Delete",
        }
    }
}

pub async fn show(State(app): State<App>, session: Session) -> PageResult {
    let asked = &session.here.parameters;
    let subject = Subject::load(&app, &session, asked).await?;
    let action = Action::of(asked, &subject);
    let is_filled_in = asked.0.iter().any(|(name, _)| name.starts_with("set_"));
    let mut steps = None;
    if action == Action::Hide || (action == Action::Correct && is_filled_in) {
        steps = Some(plan(&app, &session, &subject, action, asked).await?);
    }
    let is_choice =
        |name: &str| !(name.starts_with("set_") || ["action", "everywhere"].contains(&name));
    let typed = |(field, now): (Field, String)| {
        (field, asked.get(field.parameter()).map_or(now, str::to_owned))
    };
    page(CorrectPage {
        chosen: session.here.keeping(is_choice),
        back: back(&session, asked),
        action,
        name: subject.name(),
        fields: subject.fields().into_iter().map(typed).collect(),
        is_artist: matches!(subject, Subject::Entity(Entity { kind: Kind::Artists, .. }, _)),
        listens: listens(&app, &session, plays_of(&subject).to_vec()).await?,
        steps,
        viewer: session,
    })
}

pub async fn make(app: App, session: Session, asked: Parameters) -> PageResult<Outcome> {
    let subject = Subject::load(&app, &session, &asked).await?;
    let action = Action::of(&asked, &subject);
    let steps = plan(&app, &session, &subject, action, &asked).await?;
    let text = match (steps.as_slice(), action) {
        ([], _) => return Err(bad_request("that changes no listen")),
        ([step], Action::Hide) => format!("Hid {}.", step.listens.of("listen")),
        ([step], _) => format!("Corrected {}.", step.listens.of("listen")),
        _ => format!("Made {} corrections, one for each spelling.", steps.len()),
    };
    let (mut ids, mut failure) = (Vec::new(), None);
    for step in &steps {
        match app.store.add_correction(session.account.id, &step.correction, false).await {
            Ok(made) => ids.extend(made.id),
            Err(error) if ids.is_empty() => return Err(error.into()),
            Err(error) => {
                failure = Some(format!(
                    "Only {} of {} corrections were made: {error}.",
                    ids.len(),
                    steps.len()
                ));
                break;
            }
        }
    }
    let corrections: Vec<_> =
        steps.iter().map(|step| Correction::clone(&step.correction)).collect();
    let back = back(&session, &asked);
    let details = steps.iter().map(|it| it.description.to_string());
    let notice = Notice {
        details: details.collect(),
        undo: Some(Undo { corrections: ids, back: back.clone() }),
        is_bad: failure.is_some(),
        ..Notice::new(failure.unwrap_or(text))
    };
    Ok(notice.on(subject.page_after(&session, &corrections).unwrap_or(back)))
}

/// A listen that has gone meanwhile does not keep the others from being deleted.
pub async fn delete(app: App, session: Session, asked: Parameters) -> PageResult<Outcome> {
    let ids = asked.all("id").map(str::parse).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    if !(1..=MAX_LISTENS).contains(&ids.len()) {
        return Err(bad_request(format!("first tick the listens, up to {MAX_LISTENS} of them")));
    }
    let mut deleted = Count(0);
    for id in ids {
        match app.store.delete_play(session.account.id, id).await {
            Ok(()) => deleted.0 += 1,
            Err(StoreError::NotFound(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    if deleted.0 == 0 {
        return Err(not_found("that is no longer in your history"));
    }
    Ok(Notice::new(format!("Deleted {}.", deleted.of("listen"))).on(back(&session, &asked)))
}

fn back(session: &Session, asked: &Parameters) -> Link {
    asked.back().unwrap_or_else(|| session.link("history"))
}

fn plays_of(subject: &Subject) -> &[Play] {
    if let Subject::Listens(listens) = subject { listens } else { &[] }
}

/// The corrections that would change any listen, each tried in a dry run.
async fn plan(
    app: &App,
    session: &Session,
    subject: &Subject,
    action: Action,
    asked: &Parameters,
) -> PageResult<Vec<Step>> {
    let mut set = Edits { hidden: action != Action::Correct, ..Edits::default() };
    if action == Action::Correct {
        for (field, now) in subject.fields() {
            let typed = asked.get(field.parameter()).map(str::trim);
            *field.of_edits(&mut set) =
                typed.filter(|it| !it.is_empty() && *it != now).map(str::to_owned);
        }
        let artists = asked.get("set_artists").unwrap_or_default().lines().map(str::trim);
        let artists: Vec<_> = artists.filter(|name| !name.is_empty()).map(str::to_owned).collect();
        set.artists = (!artists.is_empty()).then_some(artists);
    }
    if set == Edits::default() {
        return Ok(Vec::new());
    }
    let everywhere = asked.get("everywhere").is_some() && plays_of(subject).len() == 1;
    let mut steps = Vec::new();
    for correction in subject.corrections(app, session, set, everywhere).await? {
        let correction = correction
            .check()
            .map_err(|fault| bad_request(fault.to_string().replace("set.", "the ")))?;
        let listens = Count::from(
            app.store.add_correction(session.account.id, &correction, true).await?.listens,
        );
        let description = describe(session, &correction, plays_of(subject));
        steps.extend((listens.0 > 0).then_some(Step { correction, description, listens }));
    }
    Ok(steps)
}
