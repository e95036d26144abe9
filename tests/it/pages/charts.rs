//! The home page and the charts show any period, on the account's own clock.

use chrono::{TimeDelta, Utc};
use insta::assert_snapshot;
use serde_json::json;

use super::*;
use crate::listening::support::*;

const DAY: i64 = 86_400;

fn at(time: &str, title: &str) -> Play {
    Play { at: time.parse().unwrap(), ..song("Ana", title) }
}

/// Each bar and day that has listens, given that it leads to just so many.
async fn charted(time_zone: &str, times: &[&str]) -> String {
    let me = Account::start().await;
    me.set(json!({"time_zone": time_zone})).await;
    me.send(&Vec::from_iter(times.iter().map(|time| at(time, time)))).await;
    let page = open(&me.app, "charts?period=2024").await;
    let marks = page.texts("a.bar, .days a");
    for (mark, link) in marks.iter().zip(page.attributes("a.bar, .days a", "href")) {
        let listed = titles(&page.open(&link).await).len();
        assert!(mark.contains(&format!(": {listed} listen")), "{mark} leads to {listed}");
    }
    marks.join("\n")
}

#[tokio::test]
async fn both_clock_changes_are_right() {
    let spring = ["2024-03-31T00:59:00Z", "2024-03-31T01:00:00Z", "2024-03-31T22:00:00Z"];
    let autumn = ["2024-10-27T00:30:00Z", "2024-10-27T01:30:00Z", "2024-10-27T22:59:00Z"];
    assert_snapshot!(charted("Europe/Oslo", &[spring, autumn].concat()).await, @"
    March 2024: 2 listens
    April 2024: 1 listen
    October 2024: 3 listens
    Sunday 31 March 2024: 2 listens
    Monday 1 April 2024: 1 listen
    Sunday 27 October 2024: 3 listens
    00:00: 1 listen
    01:00: 1 listen
    02:00: 2 listens
    03:00: 1 listen
    23:00: 1 listen
    ");
}

#[tokio::test]
async fn a_zone_that_is_off_the_hour_is_right() {
    let times = ["2024-06-01T18:14:59Z", "2024-06-01T18:15:00Z"];
    assert_snapshot!(charted("Asia/Kathmandu", &times).await, @"
    June 2024: 2 listens
    Saturday 1 June 2024: 1 listen
    Sunday 2 June 2024: 1 listen
    00:00: 1 listen
    23:00: 1 listen
    ");
}

#[tokio::test]
async fn each_kind_of_period_leads_to_the_one_before_and_after() {
    let me = Account::start().await;
    me.send(&[at("2023-01-01T12:00:00Z", "First")]).await;
    let home = open(&me.app, "home").await;
    for (query, expected) in [
        ("period=2024-03", ["February 2024", "March 2024", "April 2024"]),
        ("period=2024", ["2023", "2024", "2025"]),
        (
            "period=2025-W01",
            ["23 Dec to 29 Dec 2024", "30 Dec 2024 to 5 Jan 2025", "6 Jan to 12 Jan 2025"],
        ),
        (
            "period=2024-03-01",
            ["Thursday 29 February 2024", "Friday 1 March 2024", "Saturday 2 March 2024"],
        ),
        (
            "from=2024-03-10&to=2024-03-12",
            ["7 Mar to 9 Mar 2024", "10 Mar to 12 Mar 2024", "13 Mar to 15 Mar 2024"],
        ),
    ] {
        let page = home.open(&format!("charts?{query}")).await;
        let pages = [page.click("Previous").await, page.reload().await, page.click("Next").await];
        assert_eq!(pages.map(|page| page.texts("h1").concat()), expected);
    }
    assert_eq!(home.open("charts?period=2023").await.texts("[rel=prev]"), NOTHING);
    assert_eq!(home.open("charts?period=7d").await.texts("[rel=next]"), NOTHING);
}

#[tokio::test]
async fn a_period_tells_the_new_from_the_rising() {
    let me = Account::start().await;
    let listens = |artist, day: i64, times| {
        (0..times).map(move |n| heard(artist, "Tide", day * DAY + n * 900))
    };
    let january = listens("Ana", 0, 5).chain(listens("Bo", 1, 1));
    let february = listens("Ana", 40, 4).chain(listens("Bo", 41, 3)).chain(listens("Cy", 42, 2));
    me.send(&Vec::from_iter(january.chain(february))).await;

    let top = open(&me.app, "ranking?period=2024-02").await;
    assert_eq!(ranks(&top, "artist"), ["Ana: 4", "Bo: 3", "Cy: 2"]);
    assert_eq!(top.texts(".title:has(.badge) bdi"), ["Cy"]);
    assert_eq!(ranks(&top.click("New").await, "artist"), ["Cy: 2"]);
    assert_eq!(ranks(&top.click("Rising").await, "artist"), ["Bo: +2"]);
    let figures = top.open("charts?period=2024-02").await.texts(".figures li");
    assert_eq!(figures[..2], ["9 listens 6 in January", "3 artists 1 new"]);
}

#[tokio::test]
async fn a_top_list_is_paged_in_the_order_of_the_api_with_a_listen_ahead_left_out() {
    let me = Account::start().await;
    let mut plays = hourly((0..150).map(|n| song(&format!("Artist {}", n % 120), "Tide")));
    let tomorrow = Utc::now() + TimeDelta::days(1);
    plays.extend(
        (0..3).map(|n| Play { at: tomorrow + TimeDelta::hours(n), ..song("Artist 99", "Tide") }),
    );
    me.send(&plays).await;
    let (mut page, mut listed) = (open(&me.app, "ranking").await, Vec::new());
    for _ in 0..2 {
        listed.extend(ranks(&page, "artist"));
        page = page.click("Next page").await;
    }
    listed.extend(ranks(&page, "artist"));
    assert_eq!(listed, me.top("artists?limit=200&period=2024").await);
    assert_eq!(listed, me.top("artists?limit=200").await);
    assert_eq!(page.click("Artist 99").await.texts(".figures b")[..2], ["1", "No. 31"]);
}

#[tokio::test]
async fn the_home_page_shows_what_is_playing_and_what_needs_attention() {
    let me = Account::start().await;
    let home = open(&me.app, "").await;
    assert!(home.text().contains("Connect a player"));
    me.send(&[song("Ana", "Tide").on("Ports")]).await;
    me.api(Player)
        .submit_listens("playing_now", &[song("Bo", "Salt").listenbrainz()])
        .await
        .json(200);
    me.api(Phone).ingest(json!({"plays": [{}]})).await.error(400);

    let home = home.reload().await;
    assert_eq!(home.texts(".hero .eyebrow, .headline"), ["Now playing", "Salt"]);
    assert_eq!(
        (titles(&home), ranks(&home, "album")),
        (vec!["Tide".into()], vec!["Ports: 1".into()])
    );
    assert_eq!(home.texts(".attention a"), ["Have a look", "Set a password"]);
}

#[tokio::test]
async fn a_year_in_review_has_its_winners_and_records() {
    let me = Account::start().await;
    let ana = [0, 1, 2].map(|day| heard("Ana", "Tide", day * DAY + 3600).on("Ports"));
    let bo = [0, 1].map(|hour| heard("Bo", "Salt", 40 * DAY + hour * 3600));
    me.send(&[&ana[..], &bo, &[heard("Bo", "Salt", -DAY)]].concat()).await;
    let review = open(&me.app, "review").await;
    assert_eq!(review.texts(".winners .title"), ["Ana", "Ports", "Tide"]);
    assert_snapshot!(review.texts(".figures li, .tiles .artist:has(.eyebrow)").join("\n"), @"
    5 listens 1 in 2023
    2 artists 1 new
    1 album 1 new
    2 tracks 1 new
    JanuaryAna3 listens
    FebruaryBo2 listens
    January 2024 the busiest month 3 listens
    10 February the busiest day 2 listens
    01:00 the favourite hour 4 listens
    3 days the longest streak 1 Jan to 3 Jan 2024
    ");
}
