//! The card. Its cases need recent plays, so they run only in the throwaway account.

use std::time::Duration;

use chrono::{TimeDelta, Utc};
use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use super::target::Target;
use crate::conform::case::{Case, Checked, require};
use crate::conform::samples::{items, play_at, text};

const COLLAPSE: &str = "docs/card.md#collapse";
const CARD: &str = "docs/card.md";

pub const CASES: &[Case<Target>] = &[
    Case::must(
        "card/collapse",
        COLLAPSE,
        "A repeat within a second is hidden, in any order",
        "one listen shows twice",
        |t| shows(t, &[999, 0, 0], 1),
    ),
    Case::must(
        "card/one-second",
        COLLAPSE,
        "Exactly one second apart is two plays",
        "a track on repeat shows once",
        |t| shows(t, &[0, 1000], 2),
    ),
    Case::must(
        "card/future",
        CARD,
        "A play from the future stays off the card",
        "a wrong clock pins a play to the top",
        |t| shows(t, &[0, 86_400_000], 1),
    ),
    Case::must(
        "card/embedding",
        CARD,
        "The card has an ETag and allows any origin",
        "the card cannot go on a site",
        embedding,
    ),
    Case::must(
        "card/private",
        CARD,
        "A private account's card gets 404",
        "private listening is public",
        private,
    ),
];

/// Sends one track at these offsets, and counts it on the card.
fn shows(target: &Target, offsets_ms: &[i64], expected: usize) -> Checked {
    target.admin_token()?;
    let (title, start) = (Uuid::new_v4().to_string(), Utc::now() - TimeDelta::hours(1));
    for offset in offsets_ms {
        target.ingest(&[play_at(&title, start + TimeDelta::milliseconds(*offset))])?.is(200)?;
    }
    let count = || -> Checked<usize> {
        let card = target
            .send(Method::GET, &format!("/u/{}/now.json?limit=50", target.account), &[], "")?
            .is(200)?;
        Ok(items(&card.json, "plays").iter().filter(|play| text(play, "title") == title).count())
    };
    let mut seen = count()?;
    if seen != expected {
        // Another instance has a second to catch up.
        std::thread::sleep(Duration::from_secs(1));
        seen = count()?;
    }
    require(
        seen == expected,
        format!("one track at {offsets_ms:?} ms"),
        format!("{expected} on the card"),
        seen,
    )
}

fn embedding(target: &Target) -> Checked {
    target.admin_token()?;
    for form in ["now", "now.json", "now.svg"] {
        let path = format!("/u/{}/{form}", target.account);
        let card =
            target.send(Method::GET, &path, &[("origin", "https://example.com")], "")?.is(200)?;
        card.shows(
            card.header("access-control-allow-origin") == "*",
            "Access-Control-Allow-Origin: *",
        )?;
        card.has_header("etag")?;
        let again =
            target.send(Method::GET, &path, &[("if-none-match", card.header("etag"))], "")?;
        again.shows(
            again.status == 304 || again.header("etag") != card.header("etag"),
            "304 for an unchanged ETag",
        )?;
    }
    Ok(String::new())
}

fn private(target: &Target) -> Checked {
    let publish =
        |public: Value| target.manage(Method::PATCH, "", json!({"public": public}))?.is(200);
    publish(json!(false))?;
    std::thread::sleep(Duration::from_secs(1));
    let card = target.send(Method::GET, &format!("/u/{}/now.json", target.account), &[], "");
    publish(json!(true))?;
    card?.is(404).map(|_| String::new())
}
