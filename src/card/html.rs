//! A card as a page with no script. The custom element shows this same markup.

use askama::Template;

use super::content::{Content, Status};
use super::look::{Layout, Look};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Setting {
    /// Inside somebody's page, which shows through around it.
    Embedded,
    /// In a tab of its own.
    Alone,
}

#[derive(Template)]
#[template(path = "card/card.html")]
struct Html<'a> {
    content: &'a Content<'a>,
    look: &'a Look,
    setting: Setting,
}

impl Content<'_> {
    pub fn to_html(&self, setting: Setting) -> String {
        Html { content: self, look: &self.look, setting }.to_string()
    }
}
