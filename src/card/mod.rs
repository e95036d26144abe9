//! Plays in; HTML, SVG or JSON out. No I/O and no clock.

mod age;
mod json;
mod view;

use askama::Template;
use chrono::{DateTime, Utc};
use chrono_tz::Tz;

pub use self::json::CardJson;
use self::view::Row;
use crate::wire::Play;

/// What a card shows.
pub struct Card {
    pub account: String,
    /// Collapsed, newest first.
    pub plays: Vec<Play>,
    pub now: DateTime<Utc>,
    pub time_zone: Tz,
}

#[derive(Template)]
#[template(path = "card.html")]
struct Html<'a> {
    rows: &'a [Row],
}

#[derive(Template)]
#[template(path = "card.svg")]
struct Svg<'a> {
    rows: &'a [Row],
}

impl Card {
    pub fn to_html(&self) -> String {
        Html { rows: &self.rows() }.to_string()
    }

    pub fn to_svg(&self) -> String {
        Svg { rows: &self.rows() }.to_string()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(&CardJson::from(self)).expect("a card is plain data")
    }

    fn rows(&self) -> Vec<Row> {
        let now = self.now.with_timezone(&self.time_zone);
        self.plays.iter().map(|play| Row::new(play, now)).collect()
    }
}

/// The URL, if it is http(s). Others, such as `javascript:`, never reach a page.
fn web_url(url: Option<&str>) -> Option<&str> {
    url.filter(|url| {
        url.split_once("://").is_some_and(|(scheme, _)| {
            scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http")
        })
    })
}
