//! The card as a page with no script. The custom element shows this same markup.

use askama::Template;

use super::Card;
use super::look::{Layout, Look};
use super::row::{Row, When};

#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// Inside somebody's page, which shows through around it.
    Embedded,
    /// In a tab of its own.
    Alone,
}

#[derive(Template)]
#[template(path = "card/card.html")]
struct Html<'a> {
    rows: Vec<Row<'a>>,
    look: &'a Look,
    setting: Setting,
}

impl Card {
    pub fn to_html(&self, look: &Look, setting: Setting) -> String {
        Html { rows: self.rows(look.rows()), look, setting }.to_string()
    }
}
