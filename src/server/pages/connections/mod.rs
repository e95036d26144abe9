//! The pages for connections to other services, for senders and for alerts.

mod apple_music;
mod connect;
mod lastfm;
mod overview;
mod senders;

use askama::Template;
use axum::Router;
use axum::routing::get;
use url::Url;

use super::access::Session;
use super::forms::once;
use super::reply::page;
use crate::client::is_loopback;
use crate::connections::Author;
use crate::server::App;

#[derive(Template)]
#[template(path = "pages/connections/iphone.html")]
struct IphonePage {
    viewer: Session,
}

impl IphonePage {
    fn is_address_local(&self) -> bool {
        Url::parse(&self.viewer.base_url).is_ok_and(|url| is_loopback(&url))
    }
}

pub fn routes() -> Router<App> {
    Router::new()
        .route("/admin/connections", once(overview::act).get(overview::show))
        .route("/admin/unsent", get(overview::show_set_aside))
        .route("/admin/sender", once(senders::save).get(senders::show))
        .route("/admin/connect", get(connect::show).post(connect::begin))
        .route("/admin/approve-lastfm", once(lastfm::finish))
        .route("/admin/approve-apple", once(apple_music::finish))
        .route("/admin/iphone", get(async |viewer: Session| page(IphonePage { viewer })))
}

fn author<'a>(app: &'a App, session: &Session) -> Author<'a> {
    if session.is_owner() { Author::Owner } else { Author::Member(&app.settings.member_urls) }
}
