//! A token does only what its scope allows, through rotations and session keys too.

use serde_json::{Value, json};

use crate::harness::*;

const TOKENS: &str = "/admin/v1/accounts/me/tokens";

/// The statuses of every way to send, of every way to read, and of asking whose it is.
async fn statuses(app: &Fixture, token: &Value) -> [Vec<u16>; 3] {
    let (visitor, token) = (&app.server.visitor, token["token"].as_str().unwrap());
    let (phone, player) = (visitor.with_token(token), visitor.as_player(token));
    let sign_in = [("method", "auth.getMobileSession"), ("password", token)];
    let session = visitor.post_form("/2.0/?format=json", &sign_in).await.json(200);
    let key = session["session"]["key"].as_str().unwrap();
    let call = async |method| {
        let form = [
            ("method", method),
            ("sk", key),
            ("artist", "A"),
            ("track", "T"),
            ("timestamp", "1704067200"),
        ];
        visitor.post_form("/2.0/", &form).await.status
    };
    let sending = vec![
        phone.send_plays(&[play(1)]).await.status,
        player.submit_listens("single", &[listen("A", 0)]).await.status,
        player.submit_listens("playing_now", &[listen("A", 0)]).await.status,
        player.post("/1/playing-now/delete", json!({})).await.status,
        call("track.scrobble").await,
        call("track.updateNowPlaying").await,
    ];
    let mut reading = vec![call("user.getRecentTracks").await, call("user.getInfo").await];
    let one_play = format!("plays/{}", play(0)["id"].as_str().unwrap());
    for path in ["plays", &one_play, "song_stats", "top/artists"] {
        reading.push(phone.get(&format!("/v1/{path}")).await.status);
    }
    for path in ["listens", "listen-count", "playing-now"] {
        reading.push(player.get(&format!("/1/user/me/{path}")).await.status);
    }
    assert_eq!(player.get("/1/validate-token").await.json(200)["valid"], true);
    [sending, reading, vec![phone.get("/v1/me").await.status]].map(|mut statuses| {
        statuses.dedup();
        statuses
    })
}

#[tokio::test]
async fn outside_its_scope_a_token_gets_401() {
    let app = Fixture::start().await;
    app.phone.send_plays(&[play(0)]).await.json(200);
    for (scope, expected) in [
        (json!("send"), [[200], [401], [200]]),
        (json!("read"), [[401], [200], [200]]),
        (Value::Null, [[200], [200], [200]]),
    ] {
        let token = app.server.admin.post(TOKENS, json!({"scope": scope})).await.json(201);
        assert_eq!(statuses(&app, &token).await, expected, "{scope}");
        let rotate = format!("{TOKENS}/{}/rotate", token["id"].as_str().unwrap());
        let rotated = app.server.admin.post(&rotate, json!({})).await.json(201);
        assert_eq!(statuses(&app, &rotated).await, expected, "{scope}, rotated");
        assert_eq!([&token["scope"], &rotated["scope"]], [&scope; 2]);
    }
    app.server.admin.post(TOKENS, json!({"scope": "admin"})).await.error(400);
}

#[tokio::test]
async fn the_command_and_the_page_make_scoped_tokens_of_36_characters() {
    let app = Fixture::start().await;
    let by_command = app.run(&["token", "create", "--scope", "send"]).await;
    assert_eq!(by_command.success().len(), 36);
    let form = [("action", "create"), ("label", "site"), ("scope", "read")];
    assert_eq!(Owner::sign_in(&app).await.submit("tokens", &form).await.status, 303);
    let listed = app.server.admin.get(TOKENS).await.json(200);
    let scopes: Value =
        listed["tokens"].as_array().unwrap().iter().map(|it| it["scope"].clone()).collect();
    assert_eq!(scopes, json!([null, "send", "read"]));
}
