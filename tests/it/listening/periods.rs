//! A period is so many days back, a piece of the account's own calendar, or any two times.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::json;

use super::support::*;

fn at(at: DateTime<Utc>, title: &str) -> Play {
    Play { at, ..song("Ana", title).on(title) }
}

/// The titles in a period, oldest first, given that every read counts as many.
async fn titles(me: &Account, query: &str) -> Vec<String> {
    let seen = me.seen(query).await;
    let listens = rows(&seen["listens"]["listens"]);
    assert_eq!(seen["listens"]["total"], listens.len(), "{query}");
    assert_eq!(seen["summary"]["listens"], listens.len(), "{query}");
    for kind in KINDS {
        let plays: u64 = rows(&seen[kind]).iter().map(|row| row["plays"].as_u64().unwrap()).sum();
        assert_eq!(plays, listens.len() as u64, "{kind} in {query}");
    }
    listens.iter().rev().map(|listen| text(&listen["title"])).collect()
}

/// Asserts that each period holds its first and last microsecond, and neither neighbour.
async fn assert_bounds(cases: &[(&str, &str, &str, &str)]) {
    let server = Account::start().await;
    for (zone, query, start, end) in cases {
        let me = server.another().await;
        me.set(json!({"time_zone": zone})).await;
        let [start, end] = [start, end].map(|time| time.parse::<DateTime<Utc>>().unwrap());
        let tick = TimeDelta::microseconds(1);
        let plays =
            [(start - tick, "Before"), (start, "First"), (end - tick, "Last"), (end, "After")];
        me.send(&plays.map(|(time, title)| at(time, title))).await;
        assert_eq!(titles(&me, query).await, ["First", "Last"], "{query} in {zone}");
    }
}

#[tokio::test]
async fn years_months_weeks_and_days_are_those_of_the_accounts_time_zone() {
    assert_bounds(&[
        ("UTC", "period=2025", "2025-01-01T00:00:00Z", "2026-01-01T00:00:00Z"),
        ("Pacific/Auckland", "period=2025", "2024-12-31T11:00:00Z", "2025-12-31T11:00:00Z"),
        ("America/New_York", "period=2025-11", "2025-11-01T04:00:00Z", "2025-12-01T05:00:00Z"),
        ("Europe/Oslo", "period=2024-02", "2024-01-31T23:00:00Z", "2024-02-29T23:00:00Z"),
        ("Europe/Oslo", "period=2024-12", "2024-11-30T23:00:00Z", "2024-12-31T23:00:00Z"),
        ("Europe/Oslo", "period=2025-W45", "2025-11-02T23:00:00Z", "2025-11-09T23:00:00Z"),
        ("Asia/Kathmandu", "period=2025-11-03", "2025-11-02T18:15:00Z", "2025-11-03T18:15:00Z"),
    ])
    .await;
}

#[tokio::test]
async fn a_day_on_which_the_clock_changes_has_23_or_25_hours() {
    assert_bounds(&[
        ("Europe/Oslo", "period=2024-03-31", "2024-03-30T23:00:00Z", "2024-03-31T22:00:00Z"),
        ("Europe/Oslo", "period=2024-10-27", "2024-10-26T22:00:00Z", "2024-10-27T23:00:00Z"),
        // Havana skips midnight in spring, and has it twice in autumn.
        ("America/Havana", "period=2024-03-10", "2024-03-10T05:00:00Z", "2024-03-11T04:00:00Z"),
        ("America/Havana", "period=2024-11-03", "2024-11-03T04:00:00Z", "2024-11-04T05:00:00Z"),
        // Samoa had no 30 December in 2011.
        ("Pacific/Apia", "period=2011-12-29", "2011-12-29T10:00:00Z", "2011-12-30T10:00:00Z"),
    ])
    .await;
}

#[tokio::test]
async fn iso_weeks_reach_across_the_new_year() {
    assert_bounds(&[
        ("UTC", "period=2020-W53", "2020-12-28T00:00:00Z", "2021-01-04T00:00:00Z"),
        ("UTC", "period=2025-W01", "2024-12-30T00:00:00Z", "2025-01-06T00:00:00Z"),
    ])
    .await;
}

#[tokio::test]
async fn from_is_inclusive_and_to_is_exclusive_in_any_time_zone() {
    let (from, to) = ("2023-11-20T10:20:30.5Z", "2025-02-03T04:05:06Z");
    let soon = "2023-11-20T10:20:31Z";
    assert_bounds(&[
        ("Asia/Tokyo", &format!("from={from}&to={to}"), from, to),
        ("UTC", &format!("from={from}&to=2025-02-03T05:05:06%2B01:00"), from, to),
        ("UTC", &format!("from={from}&to={soon}"), from, soon),
        ("UTC", &format!("period=2023&from={from}"), from, "2024-01-01T00:00:00Z"),
    ])
    .await;
}

#[tokio::test]
async fn a_new_time_zone_moves_the_listens_that_are_already_counted() {
    let me = Account::start().await;
    me.send(&[at(time(-1800), "Late")]).await;
    assert_eq!(titles(&me, "period=2023").await, ["Late"]);
    me.set(json!({"time_zone": "Europe/Oslo"})).await;
    assert_eq!(titles(&me, "period=2023").await, NOTHING);
    assert_eq!(titles(&me, "period=2024-01-01").await, ["Late"]);
}

#[tokio::test]
async fn days_reach_back_from_now_and_a_listen_far_ahead_is_in_no_period() {
    let (me, now) = (Account::start().await, Utc::now());
    let day = 24 * 60;
    let minutes_ago =
        [365 * day + 9, 365 * day - 9, 30 * day + 9, 30 * day - 9, 7 * day + 9, 7 * day - 9, -4];
    let play = |minutes: i64| at(now - TimeDelta::minutes(minutes), &minutes.to_string());
    me.send(&minutes_ago.map(play)).await;
    me.send(&[-9, -400 * day].map(play)).await;
    for (query, first) in [
        ("period=7d", 5),
        ("period=30d", 3),
        ("period=365d", 1),
        ("period=all", 0),
        ("period=", 0),
        ("from=1970-01-01T00:00:00Z&to=9999-01-01T00:00:00Z", 0),
    ] {
        assert_eq!(
            titles(&me, query).await,
            minutes_ago.map(|n| n.to_string())[first..],
            "{query}"
        );
    }
    let ahead = (now + TimeDelta::days(400)).format("period=%Y-%m").to_string();
    assert_eq!(titles(&me, &ahead).await, NOTHING);
    assert_eq!(me.read("summary").await["tracks"], 7);
}

#[tokio::test]
async fn a_listen_that_was_ahead_is_counted_once_its_time_comes() {
    let me = Account::start().await;
    me.send(&[at(Utc::now() + TimeDelta::seconds(302), "Soon")]).await;
    crate::harness::until("it is counted", async || !me.top("tracks").await.is_empty()).await;
    assert_eq!(titles(&me, "").await, ["Soon"]);
}

#[tokio::test]
async fn a_period_that_does_not_exist_gets_a_400_that_names_the_parameter() {
    let me = Account::start().await;
    let periods = "1y 25 2025-13 2025-00 2025-02-29 2025-W00 2021-W53 2025-W45-1 999999 é025 %00";
    let periods = periods.split(' ').map(|period| (format!("period={period}"), "period"));
    let times = [
        ("from=2025-01-01&to=2025-02-01T00:00:00Z", "from"),
        ("from=2025-01-01T00:00:00Z&to=soon", "to"),
        ("from=2025-02-01T00:00:00Z&to=2025-01-01T00:00:00Z", "from"),
    ];
    for (query, named) in periods.chain(times.map(|(query, named)| (query.to_owned(), named))) {
        for path in ["top/artists", "listens", "summary"] {
            let reply = me.api(Phone).get(&format!("/v1/{path}?{query}")).await;
            assert_eq!(reply.status, 400, "{path}?{query}: {}", reply.text);
            assert!(reply.error(400).contains(named), "{path}?{query}: {}", reply.text);
        }
    }
}

#[tokio::test]
async fn the_first_and_the_last_year_can_be_asked_for() {
    let me = Account::start().await;
    me.set(json!({"time_zone": "America/New_York"})).await;
    let last = "9999-12-31T23:59:59Z".parse().unwrap();
    me.send(&[at(DateTime::UNIX_EPOCH, "First"), at(last, "Last")]).await;
    assert_eq!(titles(&me, "period=all").await, ["First"]);
    for period in ["1970", "9999", "9999-12-31"] {
        assert_eq!(titles(&me, &format!("period={period}")).await, NOTHING, "{period}");
    }
}
