//! What a request for a card means, by which its reply is cached.

use std::collections::HashSet;
use std::sync::LazyLock;

use axum::extract::Request;
use axum::http::{Method, Uri};
use url::form_urlencoded;
use utoipa::IntoParams;

use super::reply::setting;
use crate::card::{LookParameters, NowParameters, Setting, TopParameters};
use crate::server::http::error::accepts_html;
use crate::server::http::when::WhenParameters;

/// The feed is not among them, since its links depend on the `Host` that was asked for.
const CARD_NAMES: [&str; 7] =
    ["now", "now.json", "now.svg", "top", "top.json", "top.svg", "top.jpg"];

/// Any other, such as the `t` that a site adds to get past a browser's cache, means nothing.
static PARAMETERS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let all = [
        NowParameters::into_params(|| None),
        TopParameters::into_params(|| None),
        LookParameters::into_params(|| None),
        WhenParameters::into_params(|| None),
    ];
    all.into_iter().flatten().map(|parameter| parameter.name).collect()
});

/// Everything that a card's reply depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub(super) url: String,
    setting: Setting,
    accepts_html: bool,
}

impl Key {
    /// `None` unless the request is for a card.
    pub fn of<B>(request: &Request<B>) -> Option<Self> {
        card_name(request)?;
        let (uri, headers) = (request.uri(), request.headers());
        let means_something = |pair: &&str| {
            form_urlencoded::parse(pair.as_bytes()).any(|(name, _)| PARAMETERS.contains(&*name))
        };
        let mut url = uri.path().to_owned();
        for (place, pair) in
            uri.query().unwrap_or_default().split('&').filter(means_something).enumerate()
        {
            url.extend([if place == 0 { "?" } else { "&" }, pair]);
        }
        Some(Self { url, setting: setting(headers), accepts_html: accepts_html(headers) })
    }

    /// The card is made from this, so it cannot depend on what the key leaves out.
    pub(super) fn uri(&self) -> Uri {
        self.url.parse().expect("it is made of a URI's own parts")
    }
}

/// The last part of the path, if the request is for a card.
pub fn card_name<B>(request: &Request<B>) -> Option<&str> {
    let (prefix, name) = request.uri().path().rsplit_once('/')?;
    let account = prefix.strip_prefix("/u/");
    let is_card = request.method() == Method::GET
        && CARD_NAMES.contains(&name)
        && (prefix.is_empty() || account.is_some_and(|name| !name.contains('/')));
    is_card.then_some(name)
}
