//! Correcting, hiding or deleting something where it is seen. What would change is shown first.

use askama::Template;
use axum::extract::State;

use super::describe::{Description, describe};
use super::subject::{Field, Subject};
use crate::catalog::Kind;
use crate::model::{Checked, Correction, Edits, Play};
use crate::server::App;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome, Undo};
use crate::server::pages::link::Link;
use crate::server::pages::listening::{Listen, listens};
use crate::server::pages::reply::{PageResult, bad_request, page};
use crate::server::pages::words::Count;
use crate::store::Entity;

/// A form's fields, of which some may come several times.
type Fields = Vec<(String, String)>;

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

impl Step {
    fn covers_future_listens(&self) -> bool {
        self.correction.r#match.ids.is_none()
    }
}

impl Action {
    fn of(asked: &Link) -> Self {
        match asked.get("action") {
            Some("hide") => Self::Hide,
            Some("delete") => Self::Delete,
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
    let asked = &session.here;
    let subject = Subject::load(&app, &session, asked).await?;
    let action = match (Action::of(asked), &subject) {
        (Action::Delete, Subject::Listens(_)) => Action::Delete,
        (Action::Correct, Subject::Listens(_) | Subject::Entity(..)) => Action::Correct,
        _ => Action::Hide,
    };
    let is_filled_in = asked.parameters.iter().any(|(name, _)| name.starts_with("set_"));
    let mut steps = None;
    if action == Action::Hide || (action == Action::Correct && is_filled_in) {
        steps = Some(plan(&app, &session, &subject, action, asked).await?);
    }
    let mut chosen = asked.without(&["action", "everywhere"]);
    chosen.parameters.retain(|(name, _)| !name.starts_with("set_"));
    let typed = |(field, now): (Field, String)| {
        (field, asked.get(field.parameter()).map_or(now, str::to_owned))
    };
    page(CorrectPage {
        chosen,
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

pub async fn make(app: App, session: Session, parameters: Fields) -> PageResult<Outcome> {
    let asked = Link { parameters, ..session.here.clone() };
    let (subject, action) = (Subject::load(&app, &session, &asked).await?, Action::of(&asked));
    let steps = plan(&app, &session, &subject, action, &asked).await?;
    let text = match (steps.as_slice(), action) {
        ([], _) => return Err(bad_request("that changes no listen")),
        ([step], Action::Hide) => format!("Hid {}.", step.listens.of("listen")),
        ([step], _) => format!("Corrected {}.", step.listens.of("listen")),
        _ => format!("Made {} corrections, one for each spelling.", steps.len()),
    };
    let mut ids = Vec::new();
    for step in &steps {
        ids.extend(app.store.add_correction(session.account.id, &step.correction, false).await?.id);
    }
    let corrections: Vec<_> =
        steps.iter().map(|step| Correction::clone(&step.correction)).collect();
    let back = back(&session, &asked);
    let details =
        steps.iter().map(|it| format!("{}: {}", it.description.which, it.description.what));
    let notice = Notice {
        details: details.collect(),
        undo: Some(Undo { corrections: ids, back: back.clone() }),
        ..Notice::new(text)
    };
    Ok(notice.on(subject.page_after(&session, &corrections).unwrap_or(back)))
}

pub async fn delete(app: App, session: Session, parameters: Fields) -> PageResult<Outcome> {
    let asked = Link { parameters, ..session.here.clone() };
    let ids: Result<Vec<_>, _> = asked.all("id").map(str::parse).collect();
    let ids = ids
        .ok()
        .filter(|ids| !ids.is_empty())
        .ok_or_else(|| bad_request("first tick the listens"))?;
    for id in &ids {
        app.store.delete_play(session.account.id, *id).await?;
    }
    Ok(Notice::new(format!("Deleted {}.", Count::from(ids.len()).of("listen")))
        .on(back(&session, &asked)))
}

fn back(session: &Session, asked: &Link) -> Link {
    asked.get("back").and_then(Link::parse).unwrap_or_else(|| session.link("history"))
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
    asked: &Link,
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
