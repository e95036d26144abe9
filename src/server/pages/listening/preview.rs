//! What a chat or a social site shows for a link to a public page.

use super::overview::Overview;
use super::top_lists::{TopList, TopRow};
use crate::model::Period;
use crate::server::pages::link::Link;
use crate::server::pages::viewer::Viewer;

const NAMES: usize = 3;

/// Eight covers make a picture twice as wide as it is high, which such sites ask for.
const COLLAGE: &str = "limit=8&columns=4";

pub struct Preview {
    pub title: String,
    pub description: String,
    pub url: String,
    pub image_url: Option<String>,
    pub is_image_wide: bool,
}

impl Preview {
    pub fn new(viewer: &Viewer, title: String, description: String) -> Self {
        let url = viewer.public_url(&viewer.here);
        Self { title, description, url, image_url: None, is_image_wide: false }
    }

    pub fn of_overview(viewer: &Viewer, title: String, it: &Overview, period: Period) -> Self {
        let listens = format!("{}: {}.", period.title(), it.listens.of("listen"));
        let description = [listens, first_names(&it.artists)].join(" ").trim_end().to_owned();
        let pictured = if it.albums.rows.is_empty() { &it.artists } else { &it.albums };
        Self::new(viewer, title, description).with_collage(viewer, pictured, period)
    }

    pub fn of_list(viewer: &Viewer, list: &TopList, period: Period) -> Self {
        let title =
            format!("{} {}: {}", viewer.whose(), list.heading.to_lowercase(), period.title());
        Self::new(viewer, title, first_names(list)).with_collage(viewer, list, period)
    }

    /// Its picture is the subject's cover, if there is one.
    pub fn of_subject(viewer: &Viewer, subject: &TopRow, period: Period) -> Self {
        let artists: String = subject.artists.iter().map(|name| name.text.as_str()).collect();
        let by = if artists.is_empty() { "" } else { " by " };
        let title = format!("{}{by}{artists}", subject.name);
        let listens = subject.listens.of("listen");
        let description = format!("{} music. {}: {listens}.", viewer.whose(), period.title());
        let cover = subject.picture.covers.as_ref();
        let image_url = cover.map(|it| viewer.public_url(it.large.as_ref().unwrap_or(&it.small)));
        Self { image_url, ..Self::new(viewer, title, description) }
    }

    /// An empty list gives no picture.
    fn with_collage(self, viewer: &Viewer, list: &TopList, period: Period) -> Self {
        let Some(first) = list.rows.first() else { return self };
        let collage = (Link::to("top.jpg").with_query(COLLAGE))
            .with("kind", format!("{}s", first.kind))
            .with("period", viewer.for_a_card(period));
        Self { image_url: Some(viewer.public_url(&collage)), is_image_wide: true, ..self }
    }
}

fn first_names(list: &TopList) -> String {
    let rows = (list.start..).zip(&list.rows).take(NAMES);
    rows.map(|(rank, row)| format!("{rank}. {}", row.name)).collect::<Vec<_>>().join(" · ")
}
