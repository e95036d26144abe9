//! The recent listens as an Atom feed.

use atom_syndication::{Content, Entry, Feed, Link, Person};
use chrono::{DateTime, Utc};

use super::{printable, web_url};
use crate::model::Play;

/// `folder_url` ends with the account's name. A feed with no listens dates from `created_at`.
pub fn atom_feed(
    account: &str,
    folder_url: &str,
    created_at: DateTime<Utc>,
    listens: &[Play],
) -> String {
    let (own_url, card_url) = (format!("{folder_url}/feed.atom"), format!("{folder_url}/now"));
    let feed = Feed {
        id: own_url.clone(),
        title: format!("Recently played by {account}").into(),
        updated: listens.first().map_or(created_at, |listen| listen.seen_at).into(),
        authors: vec![Person { name: account.to_owned(), ..Person::default() }],
        links: vec![link("self", &own_url), link("alternate", &card_url)],
        entries: listens.iter().map(|listen| entry(listen, &card_url)).collect(),
        ..Feed::default()
    };
    feed.to_string()
}

fn entry(Play { id, track, seen_at }: &Play, card_url: &str) -> Entry {
    let title = printable(&format!("{} by {}", track.title, track.artist));
    let album = track.album.as_deref().map(|album| format!(", from {}", printable(album)));
    // Some readers take entries with the same link for the same entry.
    let url = web_url(track.url.as_deref()).map_or_else(|| format!("{card_url}#{id}"), printable);
    Entry {
        id: id.urn().to_string(),
        updated: (*seen_at).into(),
        published: Some((*seen_at).into()),
        links: vec![link("alternate", &url)],
        content: Some(Content {
            value: Some(format!("{title}{}", album.unwrap_or_default())),
            content_type: Some("text".to_owned()),
            ..Content::default()
        }),
        title: title.into(),
        ..Entry::default()
    }
}

fn link(relation: &str, url: &str) -> Link {
    Link { rel: relation.to_owned(), href: url.to_owned(), ..Link::default() }
}
