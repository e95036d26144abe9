//! The calendar and the chart by hour follow the account's own clock.

use insta::assert_snapshot;
use serde_json::json;

use crate::harness::*;

/// The days and hours that have plays, as their tooltips give them.
async fn charted(time_zone: &str, times: &[&str]) -> String {
    let app = Fixture::start().await;
    app.server
        .admin
        .patch("/admin/v1/accounts/me", json!({"time_zone": time_zone}))
        .await
        .json(200);
    let batch: Vec<_> =
        times.iter().enumerate().map(|(n, time)| with(play(n), "seen_at", *time)).collect();
    app.phone.send_plays(&batch).await.json(200);

    let tooltips = Owner::sign_in(&app).await.page("charts").await.between("<title>", "</title>");
    let with_plays = tooltips.into_iter().skip(1).filter(|tooltip| !tooltip.ends_with(": 0 plays"));
    with_plays.collect::<Vec<_>>().join("\n")
}

#[tokio::test]
async fn both_clock_changes_are_right() {
    let spring = ["2024-03-31T00:59:00Z", "2024-03-31T01:00:00Z", "2024-03-31T22:00:00Z"];
    let autumn = ["2024-10-27T00:30:00Z", "2024-10-27T01:30:00Z", "2024-10-27T22:59:00Z"];
    assert_snapshot!(charted("Europe/Oslo", &[spring, autumn].concat()).await, @"
    00:00: 1 play
    01:00: 1 play
    02:00: 2 plays
    03:00: 1 play
    23:00: 1 play
    2024-03-31: 2 plays
    2024-04-01: 1 play
    2024-10-27: 3 plays
    ");
}

#[tokio::test]
async fn a_zone_that_is_off_the_hour_is_right() {
    let times = ["2024-06-01T18:14:59Z", "2024-06-01T18:15:00Z"];
    assert_snapshot!(charted("Asia/Kathmandu", &times).await, @"
    00:00: 1 play
    23:00: 1 play
    2024-06-01: 1 play
    2024-06-02: 1 play
    ");
}
