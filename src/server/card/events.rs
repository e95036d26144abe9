//! The routes that stream server-sent events.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

use axum::extract::State;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use axum::routing::get;
use futures_util::{Stream, StreamExt, stream};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::load::public_account;
use super::now::CardRequest;
use super::{CardPath, live};
use crate::card::{LookParameters, NowParameters};
use crate::server::App;
use crate::server::http::error::{ApiError, Retryable};
use crate::server::http::extract::Query;
use crate::store::AccountName;

/// `element.js` has this too.
const MAX_ACCOUNTS: usize = 50;

const RECONNECT_AFTER: Duration = Duration::from_secs(1);

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(card_events))
        .routes(routes!(changed_accounts))
        .route("/now.events", get(card_events))
}

/// The card's JSON as server-sent events: at once, and after each change
#[utoipa::path(
    get, path = "/u/{account}/now.events", tag = "card", params(CardPath, NowParameters, LookParameters),
    responses((status = 200, body = String, content_type = "text/event-stream")),
)]
async fn card_events(
    State(app): State<App>,
    CardRequest { account, look }: CardRequest,
) -> Result<Response, ApiError> {
    public_account(&app, &account).await?;
    Ok(event_stream(&app, || live::cards(&app, account, look.limit()), KeepAlive::new())?)
}

/// An account's name as a server-sent event: at once, and whenever its cards are worth fetching again
///
/// One connection serves up to 50 accounts. A private or unknown one is named at fixed intervals.
#[utoipa::path(
    get, path = "/cards.events", tag = "card",
    params(("account" = Vec<String>, Query, min_items = 1, max_items = 50)),
    responses((status = 200, body = String, content_type = "text/event-stream")),
)]
async fn changed_accounts(
    State(app): State<App>,
    Query(parameters): Query<Vec<(String, String)>>,
) -> Result<Response, ApiError> {
    let typed: BTreeSet<_> =
        parameters.into_iter().filter(|(name, _)| name == "account").map(|(_, it)| it).collect();
    if !(1..=MAX_ACCOUNTS).contains(&typed.len()) {
        let message = format!("account must be given from 1 to {MAX_ACCOUNTS} times");
        return Err(ApiError::bad_request(message));
    }
    // One mistyped name on a page must not stop the other cards.
    let names = typed.into_iter().filter_map(|name| AccountName::try_from(name).ok());
    let changes = || {
        stream::select_all(names.map(|name| live::changes(app.clone(), name).boxed()))
            .chain(stream::pending())
    };
    // A script cannot see the usual comment, and so could not tell a dead connection from a quiet one.
    let ping = KeepAlive::new().event(Event::default().event("ping").data("ping"));
    Ok(event_stream(&app, changes, ping)?)
}

/// The messages are asked for only once the viewer has a place.
fn event_stream<S: Stream<Item = String> + Send + 'static>(
    app: &App,
    messages: impl FnOnce() -> S,
    keep_alive: KeepAlive,
) -> Result<Response, Retryable> {
    let permit = app.viewers.permits.clone().try_acquire_owned();
    let permit =
        permit.map_err(|_| Retryable::Unavailable("too many live viewers; poll now.json"))?;
    let events = stream::iter([Event::default().retry(RECONNECT_AFTER)])
        .chain(messages().map(|message| Event::default().data(message)))
        .take_until(app.stopping.clone().cancelled_owned())
        .map(move |event| {
            let _held = &permit;
            Ok::<_, Infallible>(event)
        });
    let unbuffered_by_nginx = [("x-accel-buffering", "no")];
    Ok((unbuffered_by_nginx, Sse::new(events).keep_alive(keep_alive)).into_response())
}
