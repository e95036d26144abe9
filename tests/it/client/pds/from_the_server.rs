//! The server publishing an account's listens, with the client's records and verdicts.

use super::support::*;
use crate::other_services::{CONNECTIONS, Connection};

fn request(rig: &Rig) -> Value {
    json!({"kind": "pds", "url": rig.url, "handle": HANDLE, "password": rig.app_password})
}

#[tokio::test]
async fn each_listen_is_published_once_through_lost_replies_and_an_outage() {
    let (mut rig, app) = (Rig::signed_out().await, Fixture::start().await);
    let wrong = with(request(&rig), "password", "a-wrong-password");
    assert!(
        app.server
            .admin
            .post(CONNECTIONS, wrong)
            .await
            .error(400)
            .contains("AuthenticationRequired")
    );
    let connection = Connection::make(&app.server, request(&rig)).await;
    rig.relay.script("createRecord", [Mishap::LoseReply, Mishap::Portal, Mishap::LoseReply]);
    rig.relay.script("getRecord", [Mishap::Close]);
    // The ids of these two end in the same ten bits.
    let (one, other) = (play_at(1024, "Same instant", 60_000), play_at(2048, "Track 1", 60_000));
    let too_long = play_at(7, &"Long".repeat(70), 70_000);
    app.phone.send_plays(&[play(0), one, other, too_long]).await.json(200);
    assert_eq!(connection.drained().await["set_aside"], 1);
    assert!(connection.set_aside().await[0].ends_with("1 to 256 bytes for a PDS"));

    rig.stop_pds();
    app.phone.send_plays(&plays(2..3)).await.json(200);
    connection.until("state", "failing").await;
    rig.start_pds().await;
    connection.drained().await;
    assert_eq!(rig.published_titles().await, ["Track 0", "Same instant", "Track 1", "Track 2"]);

    app.player.submit_listens("playing_now", &[listen("Low Tide", 0)]).await.json(200);
    let status = format!(
        "/xrpc/com.atproto.repo.getRecord?repo={}&collection=fm.teal.actor.status&rkey=self",
        rig.did
    );
    let pds = Api::new(rig.url.clone(), Api::client_builder());
    let status =
        eventually("it shows", async || Some(pds.get(&status).await).filter(|it| it.status == 200))
            .await;
    assert_eq!(status.json(200)["value"]["item"]["trackName"], "Low Tide");
}

#[tokio::test]
async fn a_session_is_kept_renewed_and_opened_afresh_until_the_password_is_revoked() {
    let (mut rig, app) = (Rig::signed_out().await, Fixture::start().await);
    let connection = Connection::make(&app.server, request(&rig)).await;
    let expired = Mishap::Error(400, "ExpiredToken");
    for (n, refreshes, sign_ins) in [(0, 0, 1), (1, 1, 1), (2, 2, 2), (3, 2, 2)] {
        rig.relay.script("createRecord", [expired].into_iter().filter(|_| n == 1 || n == 2));
        rig.relay.script("refreshSession", [expired].into_iter().filter(|_| n == 2));
        app.phone.send_plays(&[play(n)]).await.json(200);
        connection.drained().await;
        assert_eq!(
            ["refreshSession", "createSession"].map(|it| rig.relay.calls(it).len()),
            [refreshes, sign_ins]
        );
    }
    let [.., renewed, kept] = &rig.relay.calls("createRecord")[..] else { panic!("too few calls") };
    assert_eq!(renewed.token, kept.token);

    rig.as_owner("server.revokeAppPassword", Some(json!({"name": "cli"}))).await;
    rig.relay.script("createRecord", [expired]);
    app.phone.send_plays(&[play(4)]).await.json(200);
    connection.until("state", "needs_sign_in").await;
    rig.create_app_password().await;
    connection.change(json!({"password": rig.app_password})).await.json(200);
    connection.drained().await;
    assert_eq!(rig.published_titles().await, Vec::from_iter((0..5).map(|n| format!("Track {n}"))));
}
