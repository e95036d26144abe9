//! A relative link from one page to another.

use std::fmt;

use serde::{Deserialize, Serialize};
use url::form_urlencoded;

#[derive(Clone, Serialize, Deserialize)]
pub struct Link {
    pub page: String,
    pub parameters: Parameters,
    pub fragment: Option<String>,
}

/// A query, or the fields of a form. A name may come several times.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Parameters(pub Vec<(String, String)>);

impl Parameters {
    pub fn get<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).next()
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    /// The page to return to, if the form names one.
    pub fn back(&self) -> Option<Link> {
        Link::parse(self.get("back")?)
    }
}

impl Link {
    pub fn to(page: impl Into<String>) -> Self {
        Self { page: page.into(), parameters: Parameters::default(), fragment: None }
    }

    /// Reads a link that a form brought back. Only a page's name passes, so it cannot lead elsewhere.
    pub fn parse(text: &str) -> Option<Self> {
        let (page, query) = text.split_once('?').unwrap_or((text, ""));
        let is_page = !page.is_empty() && page.bytes().all(|byte| byte.is_ascii_lowercase());
        is_page.then(|| Self::to(page).with_query(query))
    }

    pub fn with_query(self, query: &str) -> Self {
        let pairs = form_urlencoded::parse(query.as_bytes()).into_owned();
        Self { parameters: Parameters(pairs.collect()), ..self }
    }

    /// Replaces the parameter. An empty value removes it.
    pub fn with(&self, name: &str, value: impl fmt::Display) -> Self {
        let (mut link, value) = (self.without(&[name]), value.to_string());
        link.parameters.0.extend((!value.is_empty()).then(|| (name.to_owned(), value)));
        link
    }

    pub fn without(&self, names: &[&str]) -> Self {
        self.keeping(|name| !names.contains(&name))
    }

    pub fn keeping(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        let mut link = self.clone();
        link.parameters.0.retain(|(name, _)| is_kept(name));
        link
    }
}

impl fmt::Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.page)?;
        if !self.parameters.0.is_empty() {
            let mut query = form_urlencoded::Serializer::new(String::new());
            write!(formatter, "?{}", query.extend_pairs(&self.parameters.0).finish())?;
        }
        self.fragment.iter().try_for_each(|fragment| write!(formatter, "#{fragment}"))
    }
}
