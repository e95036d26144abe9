//! The Connections page: problems, connections, senders and where alerts go.

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use uuid::Uuid;

use super::author;
use crate::health::{Problem, post_test};
use crate::model::{ConnectionState, Direction};
use crate::server::App;
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome};
use crate::server::pages::reply::{PageResult, bad_request, page};
use crate::store::{AccountChanges, ActiveSender, AlertUrl, Connection, SetAsideList};
use crate::words::{Count, sentence};

#[derive(Template)]
#[template(path = "pages/connections/overview.html")]
struct OverviewPage {
    viewer: Session,
    problems: Vec<Problem>,
    connections: Vec<Connection>,
    senders: Vec<ActiveSender>,
}

#[derive(Template)]
#[template(path = "pages/connections/set_aside.html")]
struct SetAsidePage {
    viewer: Session,
    connection: Connection,
    list: SetAsideList,
}

#[derive(Deserialize)]
pub struct Which {
    id: Uuid,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Action {
    Retry { id: Uuid },
    Discard { id: Uuid },
    Remove { id: Uuid },
    Dismiss { id: Uuid },
    Alerts { alert_url: String },
}

pub async fn show(State(app): State<App>, session: Session) -> PageResult {
    let account = &session.account;
    page(OverviewPage {
        problems: app.health.problems(account).await?.problems,
        connections: app.connector.list(account.id).await?.connections,
        senders: app.store.senders_with_last_plays(account.id).await?.senders,
        viewer: session,
    })
}

pub async fn show_set_aside(
    State(app): State<App>,
    session: Session,
    Query(Which { id }): Query<Which>,
) -> PageResult {
    let connection = app.connector.get(session.account.id, id).await?;
    page(SetAsidePage {
        list: app.store.set_aside(session.account.id, id).await?,
        connection,
        viewer: session,
    })
}

pub async fn act(app: App, session: Session, action: Action) -> PageResult<Outcome> {
    let (store, account) = (&app.store, session.account.id);
    let notice = match action {
        Action::Retry { id } => {
            store.retry_connection(account, id).await?;
            Notice::new("Trying again. Reload this page in a few seconds to see how it went.")
        }
        Action::Discard { id } => {
            let plays = Count::from(store.discard_set_aside(account, id).await?).of("listen");
            Notice::new(format!("{plays} will not be passed on. Your history is unchanged."))
        }
        Action::Remove { id } => {
            store.remove_connection(account, id).await?;
            Notice::new("The connection is removed. Your history is unchanged.")
        }
        Action::Dismiss { id } => {
            app.health.dismiss(&session.account, id).await?;
            Notice::new("Dismissed.")
        }
        Action::Alerts { alert_url } => set_alert_url(&app, &session, alert_url).await?,
    };
    Ok(notice.on(session.link("connections")))
}

/// A test message shows at once whether alerts arrive, rather than on the day that one matters.
async fn set_alert_url(app: &App, session: &Session, typed: String) -> PageResult<Notice> {
    let url = AlertUrl::unless_blank(Some(typed)).map_err(bad_request)?;
    if let Some(url) = url.as_ref().filter(|_| url != session.account.alert_url) {
        author(app, session).check_alert_url(url.as_str()).map_err(bad_request)?;
    }
    let changes = AccountChanges { alert_url: Some(url.clone()), ..AccountChanges::default() };
    app.store.change_account(&session.account.name, changes).await?;
    let Some(url) = url else { return Ok(Notice::new("Problems now show only on these pages.")) };
    Ok(match post_test(url).await {
        Ok(()) => Notice::new("Saved. A test message has been sent there."),
        Err(why) => Notice {
            is_bad: true,
            details: vec![sentence(&why)],
            ..Notice::new("Saved, but a test message could not be sent there.")
        },
    })
}
