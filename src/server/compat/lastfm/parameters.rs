//! A call's parameters, from the query and the form body alike: clients split them between the two.

use std::collections::HashMap;

use super::reply::Format;

pub struct Parameters(HashMap<String, String>);

impl Parameters {
    pub fn parse(query: Option<&str>, body: &[u8]) -> Self {
        let pairs = [query.unwrap_or_default().as_bytes(), body]
            .into_iter()
            .flat_map(url::form_urlencoded::parse);
        Self(pairs.map(|(name, value)| (name.into_owned(), value.into_owned())).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn format(&self) -> Format {
        match self.get("format") {
            Some(format) if format.eq_ignore_ascii_case("json") => Format::Json,
            _ => Format::Xml,
        }
    }
}
