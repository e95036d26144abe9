//! The card. Only a throwaway account's is ever written to.

use std::thread::sleep;
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use reqwest::Method;
use serde_json::{Value, json};

use crate::conform::case::{CaseError, CaseResult, require_equal};
use crate::conform::samples::{fields, id_of, items, play, play_at, plays, text, time, with};
use crate::conform::server::exchange::{Reply, Request};
use crate::conform::server::target::{Case, Target};

pub const CASES: &[Case] = &[SHAPE, FRESH, LIMIT, FUTURE, URLS, EMBEDDING, PRIVATE, DEFAULT];

const FORMS: [&str; 3] = ["now", "now.json", "now.svg"];

const SHAPE: Case = Case {
    id: "card/shape",
    claim: "The card shows a play as JSON, HTML and SVG",
    harm: "a site's card is blank",
    check: |target| {
        target.throwaway()?;
        let sent = with(play(), &json!({"title": "Low Tide", "album": "Salt", "duration_ms": 9}));
        target.send_play(&sent)?.expect_status(200)?;
        expect_titles(target, "a play", "", &["Low Tide"])?;

        let card = read(target, "now.json")?;
        card.expect_fields(&json!({"account": target.throwaway()?, "now_playing": null}))?;
        let row = &card.json["plays"][0];
        let agrees = |(name, value): (&String, &Value)| match name.as_str() {
            "id" => id_of(row) == id_of(&sent),
            "seen_at" => time(row, name) == time(&sent, name),
            _ => row[name] == *value,
        };
        card.expect(fields(&sent).all(agrees), &sent)?;

        let page = read(target, "now")?.given(200)?;
        page.expect_header("content-type", |kind| kind.starts_with("text/html"), "text/html")?;
        let image = read(target, "now.svg")?.given(200)?;
        image.expect_header(
            "content-type",
            |kind| kind.starts_with("image/svg"),
            "image/svg+xml",
        )?;
        [page, image].iter().try_for_each(|it| it.expect(it.text.contains("Low Tide"), "the title"))
    },
};

const FRESH: Case = Case {
    id: "card/fresh",
    claim: "A card read after a 200 shows that batch, within a second at most",
    harm: "the card lags behind the music",
    check: |target| {
        let (sent, mut shown) = (plays(2), Vec::new());
        // Each read fills any cache for the next.
        read(target, "now.json")?.expect_status(200)?;
        for play in &sent {
            target.send_play(play)?.expect_status(200)?;
            shown.insert(0, text(play, "title"));
            expect_titles(target, "read the card, and send a play", "", &shown)?;
        }
        Ok(())
    },
};

const LIMIT: Case = Case {
    id: "card/limit",
    claim: "The card has the newest 10 plays, or 1 to 50 on request",
    harm: "a site shows the wrong plays",
    check: |target| {
        target.throwaway()?;
        let sent = plays(51);
        target.send_plays(&sent)?.expect_status(200)?;
        let titles: Vec<_> = sent.iter().rev().map(|play| text(play, "title")).collect();
        for (query, rows) in [("", 10), ("?limit=1", 1), ("?limit=50", 50)] {
            expect_titles(target, "51 plays", query, &titles[..rows])?;
        }
        // Refusing and clamping are both allowed.
        let beyond = read(target, "now.json?limit=51")?;
        beyond.expect(beyond.status < 500 && items(&beyond.json, "plays").len() <= 50, "at most 50")
    },
};

const FUTURE: Case = Case {
    id: "card/future",
    claim: "A play over five minutes ahead is stored, but stays off the card",
    harm: "a wrong clock pins a play to the top",
    check: |target| {
        target.throwaway()?;
        // Both plays are three minutes from the limit, to allow for clock skew.
        let ahead = |title, minutes| play_at(title, Utc::now() + TimeDelta::minutes(minutes));
        target.send_plays(&[ahead("Soon", 2), ahead("Later", 8)])?.expect_counts(2, 0)?;
        expect_titles(target, "Soon in 2 minutes, Later in 8", "", &["Soon"])
    },
};

const URLS: Case = Case {
    id: "card/urls",
    claim: "A URL that is not http(s) is never rendered",
    harm: "a play can run a script on the listener's site",
    check: |target| {
        target.throwaway()?;
        let urls = json!({"url": "javascript:conform()", "artwork_url": "musicKit://conform"});
        target.send_play(&with(play(), &urls))?.expect_counts(1, 0)?;
        expect_titles(target, "a play", "", &["Track"])?;
        for form in ["now", "now.svg"] {
            let card = read(target, form)?.after(format_args!("a play with {urls}"));
            let is_shown = |field| card.text.contains(text(&urls, field));
            card.expect(!is_shown("url") && !is_shown("artwork_url"), "neither URL")?;
        }
        Ok(())
    },
};

const EMBEDDING: Case = Case {
    id: "card/embedding",
    claim: "The card has an ETag, and any site may fetch or frame it",
    harm: "the card cannot go on a site",
    check: |target| {
        for form in FORMS {
            let card =
                target.send(request(target, form)?.header("origin", "https://example.com"))?;
            card.expect_status(200)?;
            card.expect_header("access-control-allow-origin", |origin| origin == "*", "*")?;
            card.expect_header("etag", |tag| !tag.is_empty(), "an ETag")?;
            let again = request(target, form)?.header("if-none-match", card.header("etag"));
            target.send(again)?.expect_status(304)?;
        }
        let page = read(target, "now")?;
        page.expect_header("x-frame-options", str::is_empty, "no X-Frame-Options")?;
        let allows_any =
            |policy: &str| !policy.contains("frame-ancestors") || policy.contains("ancestors *");
        page.expect_header("content-security-policy", allows_any, "no limit on frame-ancestors")
    },
};

const PRIVATE: Case = Case {
    id: "card/private",
    claim: "A private or unknown account's card gets 404",
    harm: "private listening is public",
    check: |target| {
        FORMS.iter().try_for_each(|form| read(target, form)?.expect_status(200))?;
        target.manage(Method::PATCH, "", json!({"public": false}))?.expect_status(200)?;
        for form in FORMS {
            within_a_second(|| read(target, form)?.after("go private").expect_status(404))?;
            let unknown = format!("/u/{}-not/{form}", target.throwaway()?);
            target.send(Request::get(unknown))?.expect_status(404)?;
        }
        Ok(())
    },
};

const DEFAULT: Case = Case {
    id: "card/default",
    claim: "Without /u/{account} the card is that of me",
    harm: "the short address shows nobody, or somebody else",
    check: |target| {
        let named = target.send(Request::get("/u/me/now.json"))?;
        // The owner may have made it private.
        named.expect(matches!(named.status, 200 | 404), "200 or 404")?;
        for form in FORMS {
            target.send(Request::get(format_args!("/{form}")))?.expect_status(named.status)?;
        }
        let short = target.send(Request::get("/now.json"))?;
        short.expect(short.status == 404 || short.json["account"] == "me", "the account me")
    },
};

fn request(target: &Target, form: &str) -> CaseResult<Request> {
    Ok(Request::get(format_args!("/u/{}/{form}", target.throwaway()?)))
}

pub fn read(target: &Target, form: &str) -> CaseResult<Reply> {
    target.send(request(target, form)?)
}

/// The card must list exactly these, newest first.
pub fn expect_titles(target: &Target, scenario: &str, query: &str, titles: &[&str]) -> CaseResult {
    within_a_second(|| {
        let card = read(target, &format!("now.json{query}"))?.given(200)?;
        let shown = items(&card.json, "plays").iter().map(|play| text(play, "title")).collect();
        require_equal(format_args!("{scenario}; then GET now.json{query}"), json!(titles), shown)
    })
}

/// The read may have gone to another instance, which has a second to catch up.
pub fn within_a_second(check: impl Fn() -> CaseResult) -> CaseResult {
    match check() {
        Err(CaseError::Failed { .. }) => {
            sleep(Duration::from_secs(1));
            check()
        }
        result => result,
    }
}
