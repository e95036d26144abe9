//! A slow read harms no other account, has a time limit, and ends when its client leaves.

use std::time::Duration;

use reqwest::Method;
use tokio::time::timeout;

use crate::harness::*;

/// This is half of a read's own time limit, so it is not that limit that ends the query.
const ENDS_WITHIN: Duration = Duration::from_secs(15);

async fn with_a_slow_history() -> Fixture {
    let app = Fixture::start().await;
    for phone in [&app.phone, &app.server.new_account("other").await] {
        phone.send_plays(&plays(0..3)).await.json(200);
        phone.get("/v1/summary").await.json(200);
    }
    app.database.slow_down_the_history_of_me().await;
    app
}

#[tokio::test]
async fn abandoned_reads_end_in_the_database_and_spare_other_accounts() {
    let app = with_a_slow_history().await;
    let owner = Owner::sign_in(&app).await;
    let deep_page = format!("/2.0/?method=user.getRecentTracks&page=5000&sk={}", app.token);
    for (client, method, path) in [
        (&owner.browser, Method::GET, "/admin/history?search=track"),
        (&app.server.visitor, Method::GET, &deep_page),
        (&app.server.visitor, Method::POST, &deep_page),
        (&app.phone, Method::GET, "/v1/top/artists?period=all"),
    ] {
        let read = |_| tokio::spawn(client.request(method.clone(), path).send());
        let reads: Vec<_> = (0..8).map(read).collect();
        until("a read is under way", async || app.database.sleeping_sessions().await > 0).await;
        assert_eq!(app.server.visitor.card("/u/other/now.json", "title").await.len(), 3);
        app.server.visitor.get("/readyz").await.json(200);
        assert_eq!(app.database.sleeping_sessions().await, 1, "{path}");

        reads.iter().for_each(|read| read.abort());
        let ended = until("the read ends", async || app.database.sleeping_sessions().await == 0);
        timeout(ENDS_WITHIN, ended).await.unwrap_or_else(|_| panic!("{path} is still running"));
    }
}

#[tokio::test]
async fn one_accounts_waiting_reads_leave_places_for_the_others() {
    let app = with_a_slow_history().await;
    let (token, _) = app.server.new_token("other").await;
    let page = |token: &str| format!("/2.0/?method=user.getRecentTracks&sk={token}");
    let read = |_| tokio::spawn(app.server.visitor.request(Method::GET, &page(&app.token)).send());
    let reads: Vec<_> = (0..400).map(read).collect();
    let waiting = || reads.iter().filter(|read| !read.is_finished()).count();
    let refused = until("the rest are refused", async || waiting() <= 64);
    timeout(ENDS_WITHIN, refused).await.expect("they are all waiting");
    assert_eq!(app.server.visitor.get(&page(&token)).await.status, 200);
}

#[tokio::test]
async fn a_read_whose_client_waits_gets_503_at_its_time_limit() {
    let app = with_a_slow_history().await;
    let owner = Owner::sign_in(&app).await;
    assert_eq!(owner.page("history?search=track").await.status, 503);
    until("the read ends", async || app.database.sleeping_sessions().await == 0).await;
}

#[tokio::test]
async fn a_phone_that_stops_sending_still_gets_the_receipt_of_a_slow_commit() {
    let app = Fixture::start().await;
    let lock = app.database.hold_batches_on("2024-01-01").await;
    let body = serde_json::json!({"plays": [play(1)]}).to_string();
    let length = format!("Content-Length: {}", body.len());
    let mut request = RawRequest::ingest(&app.server, &app.token, &length).await;
    request.send(body.as_bytes()).await;
    request.stop_sending().await;
    app.database.until_sessions_wait_for_locks(1).await;
    // A read would have been given up by now.
    tokio::time::sleep(Duration::from_millis(1200)).await;
    drop(lock);
    assert_eq!(request.status().await, Some(200));
}
