//! The lines that an owner copies to put a card somewhere.

use super::look::Look;
use super::{now, top};
use crate::catalog::Kind;
use crate::model::Period;
use crate::words::noun;

pub struct Snippets {
    /// The card's page and its image, under the account's path.
    pub page: String,
    pub image: String,
    pub element: String,
    pub iframe: String,
    pub markdown: String,
    pub json_url: String,
}

type Parameters = Vec<(&'static str, String)>;

impl Snippets {
    /// They are for a chart if one is given, and otherwise for the recent listens. Neither the URL
    /// nor the account's name may hold anything that HTML would need escaped.
    pub fn new(base_url: &str, account: &str, chart: Option<(Kind, Period)>, look: &Look) -> Self {
        let (route, name, subject) = match chart {
            None => ("now", now::NAME.to_owned(), Vec::new()),
            Some((kind, period)) => {
                let subject =
                    vec![("kind", format!("{}s", noun(kind))), ("period", period.to_string())];
                ("top", top::name(kind, &period.title()), subject)
            }
        };
        let parameters = [subject.clone(), look.parameters()].concat();
        let json_parameters = [subject, vec![("limit", look.rows().to_string())]].concat();
        let attributes: String = (parameters.iter().filter(|(name, _)| *name != "refresh"))
            .map(|(name, value)| format!(" {name}=\"{value}\""))
            .collect();

        let folder = format!("{base_url}/u/{account}");
        let [page, image] = ["", ".svg"].map(|end| format!("{route}{end}{}", query(&parameters)));
        Self {
            element: format!(
                "<script src=\"{base_url}/card.js\" async></script>\
                 <spinslip-card account=\"{account}\"{attributes} server=\"{base_url}\"></spinslip-card>"
            ),
            // A frame gets an opaque ground unless its colour scheme is that of the page in it.
            iframe: format!(
                "<iframe src=\"{folder}/{}\" title=\"{name}\" width=\"{}\" height=\"{}\" \
                 style=\"max-width:100%;border:0;border-radius:{}px;color-scheme:light dark\" \
                 loading=\"lazy\"></iframe>",
                page.replace('&', "&amp;"),
                look.width_or_default(),
                look.height(look.rows()),
                look.radius
            ),
            markdown: format!("![{name}]({folder}/{image})"),
            json_url: format!("{folder}/{route}.json{}", query(&json_parameters)),
            page,
            image,
        }
    }
}

fn query(parameters: &Parameters) -> String {
    let pairs: Vec<_> = parameters.iter().map(|(name, value)| format!("{name}={value}")).collect();
    if pairs.is_empty() { String::new() } else { format!("?{}", pairs.join("&")) }
}
