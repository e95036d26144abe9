//! Choosing the card's look, with a preview and the lines to copy.

use askama::Template;

use crate::card::{LAYOUTS, Look, LookParameters, Snippets, THEMES};
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::server::pages::reply::{PageResult, page};

#[derive(Template)]
#[template(path = "pages/setup/configurator.html")]
struct ConfiguratorPage {
    viewer: Session,
    typed: LookParameters,
    look: Look,
    problem: Option<String>,
    snippets: Snippets,
}

impl ConfiguratorPage {
    /// Each colour's parameter, what was typed for it, and what the card has now.
    fn colour_fields(&self) -> [(&str, &str, String); 4] {
        let (typed, palette) = (&self.typed, self.look.palette());
        [
            ("background", &typed.background, palette.background.to_string()),
            ("text", &typed.text, palette.text.to_string()),
            ("accent", &typed.accent, palette.accent.to_string()),
            ("border", &typed.border, palette.border.to_string()),
        ]
    }
}

pub async fn show(session: Session, Query(typed): Query<LookParameters>) -> PageResult {
    let (look, problem) = match Look::try_from(&typed) {
        Ok(look) => (look, None),
        Err(problem) => (Look::default(), Some(problem)),
    };
    let snippets = Snippets::new(&session.base_url, &session.account.name.to_string(), &look);
    page(ConfiguratorPage { viewer: session, typed, look, problem, snippets })
}
