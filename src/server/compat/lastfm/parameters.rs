//! A call's parameters, from the query and the form body alike: clients split them between the two.

use std::collections::HashMap;

use super::reply::Format;

/// The limit allows ten parameters per scrobble in the largest call.
const MAX_PARAMETERS: usize = 100_000;

/// A parameter takes about this much memory beyond its text.
const OVERHEAD_BYTES: usize = 90;

pub struct Parameters(HashMap<String, String>);

impl Parameters {
    pub fn parse(query: Option<&str>, body: &[u8]) -> Self {
        let pairs = [query.unwrap_or_default().as_bytes(), body]
            .into_iter()
            .flat_map(url::form_urlencoded::parse);
        let mut parameters = HashMap::new();
        for (name, value) in pairs {
            if parameters.len() <= MAX_PARAMETERS {
                parameters.insert(name.into_owned(), value.into_owned());
            }
        }
        Self(parameters)
    }

    pub fn is_cut_short(&self) -> bool {
        self.0.len() > MAX_PARAMETERS
    }

    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        self.0.iter().map(|(name, value)| name.len() + value.len() + OVERHEAD_BYTES).sum()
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
