//! A relative link from one page to another.

use std::fmt;

use serde::{Deserialize, Serialize};
use url::form_urlencoded;

#[derive(Clone, Serialize, Deserialize)]
pub struct Link {
    pub page: String,
    pub parameters: Vec<(String, String)>,
}

impl Link {
    pub fn to(page: impl Into<String>) -> Self {
        Self { page: page.into(), parameters: Vec::new() }
    }

    /// Reads a link that a form brought back. Only a page's name passes, so it cannot lead elsewhere.
    pub fn parse(text: &str) -> Option<Self> {
        let (page, query) = text.split_once('?').unwrap_or((text, ""));
        let is_page = !page.is_empty() && page.bytes().all(|byte| byte.is_ascii_lowercase());
        is_page.then(|| Self::to(page).with_query(query))
    }

    pub fn with_query(self, query: &str) -> Self {
        Self { parameters: form_urlencoded::parse(query.as_bytes()).into_owned().collect(), ..self }
    }

    pub fn get<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).next()
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.parameters
            .iter()
            .filter(move |(other, _)| other == name)
            .map(|(_, value)| value.as_str())
    }

    /// Replaces the parameter. An empty value removes it.
    pub fn with(&self, name: &str, value: impl fmt::Display) -> Self {
        let (mut link, value) = (self.without(&[name]), value.to_string());
        link.parameters.extend((!value.is_empty()).then(|| (name.to_owned(), value)));
        link
    }

    pub fn without(&self, names: &[&str]) -> Self {
        let mut link = self.clone();
        link.parameters.retain(|(name, _)| !names.contains(&name.as_str()));
        link
    }
}

impl fmt::Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.page)?;
        if !self.parameters.is_empty() {
            let mut query = form_urlencoded::Serializer::new(String::new());
            write!(formatter, "?{}", query.extend_pairs(&self.parameters).finish())?;
        }
        Ok(())
    }
}
