//! The pages that show listening. A visitor gets the same ones, within what `Viewer` lets them see.

mod activity;
mod bars;
mod calendar;
mod charts;
mod entity;
mod history;
mod home;
mod loves;
mod overview;
mod period;
mod picker;
mod preview;
mod review;
mod songs;
mod top_lists;

use axum::Router;
use axum::routing::get;

pub use self::home::show as home;
pub use self::loves::set as set_love;
pub use self::preview::Preview;
pub use self::songs::{Listen, Song, listens, songs};
pub use self::top_lists::picture as top_picture;
use crate::catalog::Kind;
use crate::server::App;
use crate::words::noun;

pub fn routes(folder: &str) -> Router<App> {
    let entity_pages = Kind::ALL.map(|kind| {
        (
            noun(kind),
            get(move |app, viewer, when, which| entity::show(kind, app, viewer, when, which)),
        )
    });
    let pages = [
        ("charts", get(charts::show)),
        ("ranking", get(top_lists::show)),
        ("history", get(history::show)),
        ("loves", get(loves::show)),
        ("review", get(review::show)),
    ];
    let all = pages.into_iter().chain(entity_pages);
    all.fold(Router::new(), |router, (name, page)| router.route(&format!("{folder}/{name}"), page))
}
