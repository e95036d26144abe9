//! What a chat or a social site shows for a link to a public page.

use super::overview::Overview;
use super::top_lists::{TopList, TopRow};
use crate::model::Period;
use crate::server::pages::link::Link;
use crate::server::pages::viewer::Viewer;

const NAMES: usize = 3;

/// Eight covers make a picture twice as wide as it is high, which such sites ask for.
const COLLAGE: &str = "kind=albums&layout=grid&limit=8&columns=4";

pub struct Preview {
    pub title: String,
    pub description: String,
    pub url: String,
    pub image_url: String,
    pub is_image_wide: bool,
}

impl Preview {
    /// Its picture is of the period's top albums.
    pub fn new(viewer: &Viewer, title: String, description: String, period: Period) -> Self {
        let period = viewer.for_a_card(period);
        let collage = Link::to("top.jpg").with_query(COLLAGE).with("period", period);
        Self {
            title,
            description,
            url: viewer.public_url(&viewer.here),
            image_url: viewer.public_url(&collage),
            is_image_wide: true,
        }
    }

    pub fn of_overview(viewer: &Viewer, title: String, it: &Overview, period: Period) -> Self {
        let listens = format!("{}: {}.", period.title(), it.listens.of("listen"));
        let description = [listens, first_names(&it.artists)].join(" ").trim_end().to_owned();
        Self::new(viewer, title, description, period)
    }

    pub fn of_list(viewer: &Viewer, list: &TopList, period: Period) -> Self {
        let title =
            format!("{} {}: {}", viewer.whose(), list.heading.to_lowercase(), period.title());
        Self::new(viewer, title, first_names(list), period)
    }

    /// Its picture is the subject's cover, if there is one.
    pub fn of_subject(viewer: &Viewer, subject: &TopRow, period: Period) -> Self {
        let artists: String = subject.artists.iter().map(|name| name.text.as_str()).collect();
        let by = if artists.is_empty() { "" } else { " by " };
        let title = format!("{}{by}{artists}", subject.name);
        let listens = subject.listens.of("listen");
        let description = format!("{} music. {}: {listens}.", viewer.whose(), period.title());
        let preview = Self::new(viewer, title, description, period);
        let Some(covers) = &subject.picture.covers else { return preview };
        let image_url = viewer.public_url(covers.large.as_ref().unwrap_or(&covers.small));
        Self { image_url, is_image_wide: false, ..preview }
    }
}

fn first_names(list: &TopList) -> String {
    let rows = (list.start..).zip(&list.rows).take(NAMES);
    rows.map(|(rank, row)| format!("{rank}. {}", row.name)).collect::<Vec<_>>().join(" · ")
}
