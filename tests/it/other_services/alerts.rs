//! A sender that has stopped is noticed, shown, and posted once.

use chrono::{TimeDelta, Utc};

use super::*;

const ME: &str = "/admin/v1/accounts/me";

/// Each as `kind: subject`.
async fn named_problems(app: &Fixture) -> Vec<String> {
    problems(app)
        .await
        .iter()
        .map(|it| format!("{}: {}", text(&it["kind"]), text(&it["subject"])))
        .collect()
}

async fn dismiss_first(app: &Fixture) -> u16 {
    let path = format!("{ME}/health/{}", text(&problems(app).await[0]["id"]));
    app.server.admin.delete(&path).await.status
}

async fn rotate(app: &Fixture, grace_seconds: u32) -> Api {
    let path = format!("{ME}/tokens/{}/rotate", app.token_id);
    let new = app.server.admin.post(&path, json!({"grace_seconds": grace_seconds})).await.json(201);
    app.server.visitor.with_token(text(&new["token"]))
}

async fn reject(app: &Fixture, first: Value) {
    app.phone.send_plays(&[first, json!({"title": "Bad"})]).await.error(400);
}

#[tokio::test]
async fn a_rotated_token_that_is_still_tried_is_a_problem_until_its_successor_is_used() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..1)).await.json(200);
    let successor = rotate(&app, 0).await;
    app.server
        .visitor
        .with_token(&format!("spinslip_{}", "x".repeat(27)))
        .send_plays(&[])
        .await
        .error(401);
    assert_eq!(named_problems(&app).await, [""; 0]);
    app.phone.send_plays(&plays(1..2)).await.error(401);
    assert_eq!(named_problems(&app).await, ["old_token: phone"]);
    assert!(
        text(&problems(&app).await[0]["message"]).contains("Put the new token into that player")
    );
    successor.send_plays(&plays(1..2)).await.json(200);
    assert_eq!(named_problems(&app).await, [""; 0]);

    // Another player has the old token too.
    app.database
        .execute("UPDATE spinslip.old_tokens SET tried_at = tried_at - interval '2 seconds'")
        .await;
    app.player.submit_listens("single", &[listen("Low Tide", 0)]).await.error(401);
    assert_eq!(named_problems(&app).await, ["old_token: phone"]);
    successor.send_plays(&[]).await.json(200);
    assert_eq!(named_problems(&app).await, [""; 0]);
}

#[tokio::test]
async fn so_is_an_expired_or_revoked_one_until_it_is_dismissed() {
    let app = Fixture::start().await;
    rotate(&app, 3600).await;
    app.phone.send_plays(&[]).await.json(200);
    assert_eq!(named_problems(&app).await, [""; 0]);
    app.database
        .execute("UPDATE spinslip.tokens SET expires_at = now() WHERE expires_at IS NOT NULL")
        .await;
    let (revoked, id) = app.server.new_token("me").await;
    app.server.admin.delete(&format!("{ME}/tokens/{id}")).await;
    for old in [app.phone.clone(), app.server.visitor.with_token(&revoked)] {
        old.send_plays(&[]).await.error(401);
        assert_eq!(named_problems(&app).await, ["old_token: phone"]);
        assert_eq!(dismiss_first(&app).await, 204);
        old.send_plays(&[]).await.error(401);
        assert_eq!(named_problems(&app).await, [""; 0]);
    }
}

#[tokio::test]
async fn a_sender_is_silent_by_its_own_habits_or_by_the_owners_limit_until_it_sends() {
    let app = Fixture::start().await;
    let days_ago =
        |n: usize| with(play(n), "seen_at", (Utc::now() - TimeDelta::days(n as i64)).to_rfc3339());
    app.phone.send_plays(&Vec::from_iter((6..16).map(days_ago))).await.json(200);
    let senders = app.server.admin.get(&format!("{ME}/senders")).await.json(200);
    let (sender, quiet_for) = (&senders["senders"][0], async |time: &str| {
        problems(&app).await;
        app.database
            .execute(&format!(
                "UPDATE spinslip.sender_activity SET delivered_at = now() - interval '{time}'"
            ))
            .await;
        named_problems(&app).await
    });
    assert_eq!([&sender["label"], &sender["last_play"]["title"]], ["phone", "Track 6"]);
    assert_eq!(quiet_for("3 days").await, [""; 0]);
    assert_eq!(quiet_for("6 days").await, ["silent: phone"]);
    assert!(text(&problems(&app).await[0]["message"]).contains("for 6 days"));

    // A phone whose source is stuck goes on syncing, with nothing new.
    app.phone.send_plays(&[days_ago(6)]).await.json(200);
    assert_eq!(named_problems(&app).await, ["silent: phone"]);
    app.phone.send_plays(&[days_ago(20)]).await.json(200);
    assert_eq!(named_problems(&app).await, [""; 0]);

    let path = format!("{ME}/senders/{}", text(&sender["id"]));
    let limit = async |seconds: i64| {
        app.server.admin.patch(&path, json!({"silent_after_seconds": seconds})).await.status
    };
    assert_eq!([limit(-1).await, limit(3600).await], [400, 204]);
    assert_eq!(quiet_for("2 hours").await, ["silent: phone"]);
    assert_eq!(dismiss_first(&app).await, 204);
    assert_eq!(named_problems(&app).await, [""; 0]);
    assert_eq!(quiet_for("90 minutes").await, ["silent: phone"]);
    limit(0).await;
    assert_eq!(quiet_for("100 days").await, [""; 0]);
}

#[tokio::test]
async fn the_sync_log_has_what_each_request_brought_and_is_bounded() {
    let app = Fixture::start().await;
    app.database
        .execute(
            "INSERT INTO spinslip.sync_log SELECT 1, sender, at, at, 0, 0, 0, 0
             FROM spinslip.tokens, generate_series(now() - interval '1 day', now() - interval '1 hour', '1 minute') at",
        )
        .await;
    app.phone.send_plays(&plays(0..3)).await.json(200);
    app.phone.send_plays(&plays(2..4)).await.json(200);
    reject(&app, play(9)).await;
    let sender =
        app.server.admin.get(&format!("{ME}/senders")).await.json(200)["senders"][0]["id"].take();
    let log = app.server.admin.get(&format!("{ME}/senders/{}/log", text(&sender))).await.json(200);
    let sum = |field| {
        log["log"].as_array().unwrap().iter().map(|it| it[field].as_i64().unwrap()).sum::<i64>()
    };
    assert_eq!(["requests", "inserted", "duplicates", "rejected"].map(sum), [3, 4, 1, 1]);
    assert!(app.database.count("spinslip.sync_log").await <= 201);
}

#[tokio::test]
async fn a_rejected_batch_with_good_plays_is_a_problem_until_it_is_replayed() {
    let app = Fixture::start().await;
    reject(&app, json!({})).await;
    assert_eq!(named_problems(&app).await, [""; 0]);
    reject(&app, play(1)).await;
    assert_eq!(named_problems(&app).await, ["rejected: phone"]);
    assert_eq!(dismiss_first(&app).await, 404);
    let replay = format!("{ME}/rejected/{}/replay", text(&app.rejected().await[0]["id"]));
    app.server.admin.post(&replay, json!({})).await.json(200);
    assert_eq!(named_problems(&app).await, [""; 0]);
}

#[tokio::test]
async fn a_connection_is_a_problem_once_it_needs_a_sign_in_or_has_failed_for_an_hour() {
    let (app, service, connection) = relaying_to_listenbrainz().await;
    let named = [format!("connection: {}", service.url.trim_start_matches("http://"))];
    service.go_down();
    app.phone.send_plays(&plays(0..1)).await.json(200);
    connection.until("state", "failing").await;
    assert_eq!(named_problems(&app).await, [""; 0]);
    app.database
        .execute("UPDATE spinslip.connections SET failing_since = now() - interval '61 minutes'")
        .await;
    assert_eq!(named_problems(&app).await, named);
    service.recover();
    until("it works", async || {
        connection.retry().await["queued"] == 0 && problems(&app).await.is_empty()
    })
    .await;

    service.with(|it| it.token = "another".to_owned());
    app.phone.send_plays(&plays(1..2)).await.json(200);
    connection.until("state", "needs_sign_in").await;
    assert_eq!(named_problems(&app).await, named);
    assert!(
        Owner::sign_in(&app).await.page("home").await.text.contains("needs you to sign in again")
    );
}

#[tokio::test]
async fn so_is_one_that_refuses_play_after_play() {
    let (app, _service, connection) = relaying_to_listenbrainz().await;
    let refused = |numbers| {
        Vec::from_iter(plays(numbers).into_iter().map(|it| with(it, "artist", "Refused")))
    };
    for (batch, expected) in [(refused(0..19), 0), (refused(19..20), 1), (plays(20..21), 0)] {
        app.phone.send_plays(&batch).await.json(200);
        connection.drained().await;
        assert_eq!(problems(&app).await.len(), expected);
    }
}

#[tokio::test]
async fn a_new_problem_is_posted_once_by_one_instance_and_again_if_that_fails() {
    let app = Fixture::with_flags(&["--public-url", "https://plays.test"]).await;
    let _second_instance = Server::on(&app.database, &["--public-url", "https://plays.test"]).await;
    let ntfy = StandIn::<Ntfy>::start().await;
    let set = async |url: Value| app.server.admin.patch(ME, json!({"alert_url": url})).await;
    set(json!("mailto:me")).await.error(400);
    let url = format!("{}/a-secret-topic", ntfy.url);
    assert_eq!(set(json!(url)).await.json(200)["alert_url"], url);
    assert_eq!(
        app.server.admin.patch(ME, json!({"cover_lookup": true})).await.json(200)["alert_url"],
        url
    );

    ntfy.go_down();
    reject(&app, play(1)).await;
    ntfy.until_more_calls(1).await;
    ntfy.recover();
    until("it is posted", async || {
        app.database.count("spinslip.alerts WHERE is_posted").await == 1
    })
    .await;
    let (tries, post) = (ntfy.calls().len(), ntfy.calls().pop().unwrap());
    assert_eq!(
        [post.uri.path(), &post.body],
        ["/a-secret-topic", text(&problems(&app).await[0]["message"])]
    );
    assert_eq!(post.header("title"), "spinslip (me): Some plays were not stored");
    assert_eq!(post.header("click"), "https://plays.test/admin/rejected?account=me");

    reject(&app, play(2)).await;
    rotate(&app, 0).await;
    app.phone.send_plays(&[]).await.error(401);
    until("it is posted", async || {
        app.database.count("spinslip.alerts WHERE is_posted").await == 2
    })
    .await;
    assert_eq!(ntfy.calls().len(), tries + 1);
    assert!(ntfy.calls()[tries].body.contains("replaced token “phone”"));
    assert!(!app.server.process.stderr().contains("a-secret-topic"));
    assert_eq!(set(Value::Null).await.json(200)["alert_url"], Value::Null);
}
