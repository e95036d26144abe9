//! A visitor sees what the account has made public, and nothing else.

use std::collections::BTreeMap;

use chrono::{TimeDelta, Timelike, Utc};
use serde_json::json;

use super::*;
use crate::listening::support::*;

/// Its time zone is one in which it is now about noon, so that no day ends during a test.
async fn account() -> Account {
    let me = Account::start().await;
    me.set(json!({"time_zone": format!("Etc/GMT{:+}", Utc::now().hour() as i32 - 12)})).await;
    let yesterday = Play { at: Utc::now() - TimeDelta::days(1), ..song("Ana", "Tide").on("Ports") };
    me.send(&[
        yesterday,
        heard("Bo", "Salt", 43_200).by(Speaker),
        heard("Hidden Rain", "Drizzle", 0),
    ])
    .await;
    me.hide(json!({"artist": "Hidden Rain"})).await;
    me
}

/// The pages up to two links away from the profile, by URL.
async fn crawl(me: &Account) -> BTreeMap<String, String> {
    let profile = me.app.server.visitor.open("/u/me/").await;
    let mut pages = BTreeMap::from([(profile.url.to_string(), profile.html.clone())]);
    let mut newest = vec![profile];
    for _ in 0..2 {
        for page in std::mem::take(&mut newest) {
            for link in page.attributes("a:not([href^='#']), link", "href") {
                if !pages.contains_key(page.url.join(&link).unwrap().as_str()) {
                    let next = page.open(&link).await;
                    assert_eq!(next.status, 200, "{} links to {link}", page.url);
                    pages.insert(next.url.to_string(), next.html.clone());
                    newest.push(next);
                }
            }
        }
    }
    pages
}

#[tokio::test]
async fn a_private_account_looks_like_an_unknown_one_even_to_its_owner() {
    let me = account().await;
    me.set(json!({"public_history": true})).await;
    let browser = open(&me.app, "home").await.browser;
    for page in ["", "/charts", "/ranking", "/review", "/history", "/artist?id=0000000000000000"] {
        let [own, unknown] = [format!("/u/me{page}"), format!("/u/nobody{page}")];
        assert_eq!(browser.get(&own).await.json(404), browser.get(&unknown).await.json(404));
    }
}

#[tokio::test]
async fn without_the_history_nothing_shows_today_a_day_or_an_hour() {
    let me = account().await;
    me.set(json!({"public_charts": true, "public": false})).await;
    let before = crawl(&me).await;
    for (url, html) in &before {
        for private in [
            "<time",
            "class=\"days",
            "by hour",
            "history",
            "Drizzle",
            "speaker",
            "form_key",
            "account=",
        ] {
            assert!(!html.contains(private), "{url} has {private}");
        }
    }
    assert!(
        before.keys().any(|url| url.contains("/album?"))
            && before.keys().any(|url| url.contains("/review?"))
    );

    let today = |n: i64, artist| Play {
        at: Utc::now() - TimeDelta::minutes(10 * n),
        ..song(artist, "Salt")
    };
    me.send(&[today(0, "Bo"), today(1, "Bo"), today(2, "Newcomer")]).await;
    me.api(Player)
        .submit_listens("playing_now", &[song("Bo", "Salt").listenbrainz()])
        .await
        .json(200);
    assert!(crawl(&me).await == before);

    let (visitor, newcomer) =
        (&me.app.server.visitor, me.read("top/artists").await["top"][2]["id"].take());
    for (page, status) in [
        ("history", 404),
        (&format!("artist?id={}", text(&newcomer)), 404),
        ("charts?period=2024-01-01", 400),
        ("ranking?period=2024-01-01..2024-01-02", 400),
        ("charts?from=2024-01-01", 400),
        ("review?to=2024-12-31", 400),
    ] {
        assert_eq!(visitor.get(&format!("/u/me/{page}")).await.status, status, "{page}");
    }
}

#[tokio::test]
async fn with_the_history_listens_show_but_never_senders_or_corrections() {
    let me = account().await;
    me.set(json!({"public_charts": true, "public_history": true})).await;
    for (url, html) in crawl(&me).await {
        for private in ["Drizzle", "speaker", "form_key", "correct?", "account="] {
            assert!(!html.contains(private), "{url} has {private}");
        }
    }
    assert_eq!(
        titles(&me.app.server.visitor.open("/u/me/history?sender=speaker").await),
        ["Tide", "Salt"]
    );
}

#[tokio::test]
async fn a_year_is_shared_from_its_page_and_no_other_setting_changes() {
    let me = account().await;
    let shared = open(&me.app, "review?year=2024").await.press("Make my charts public").await;
    let link = shared.html.split("Link to this year\">").nth(1).unwrap().split('<').next().unwrap();
    assert_eq!(me.app.server.visitor.open(link).await.texts(".winners .title"), ["Bo", "Salt"]);
    let settings = me.admin().get(&me.path("")).await.json(200);
    assert_eq!(
        [&settings["public"], &settings["public_history"], &settings["group_editions"]],
        [true, false, true]
    );
}
