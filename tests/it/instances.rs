//! Two servers on one database act as one.

use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_token_rotated_on_one_instance_is_refused_at_once_by_the_other() {
    let app = Fixture::start().await;
    let other = Server::on(&app.database, &[]).await;
    let (phone, player) =
        (other.visitor.with_token(&app.token), other.visitor.as_player(&app.token));
    phone.send_plays(&[play(1)]).await.json(200);

    let path = format!("/admin/v1/accounts/me/tokens/{}/rotate", app.token_id);
    let rotated = app.server.admin.post(&path, json!({})).await.json(201);
    phone.send_plays(&[play(2)]).await.error(401);
    player.submit_listens("single", &[listen("Low Tide", 0)]).await.error(401);
    let phone = other.visitor.with_token(rotated["token"].as_str().unwrap());
    assert_eq!(phone.send_plays(&plays(1..3)).await.summary(), "1 new, 1 dup");
}

#[tokio::test]
async fn changes_cross_also_after_an_instance_lost_the_database() {
    let app = Fixture::start().await;
    let link = Link::to(&app.database).await;
    let other = Server::on(&link.database, &[]).await;
    let mut events = Events::open(&other).await;
    assert_eq!(events.next().await.unwrap()["plays"], json!([]));

    for (n, outage) in [(1, LinkState::Up), (2, LinkState::Cut)] {
        link.set(outage);
        if outage == LinkState::Cut {
            until("it notices", async || other.visitor.get("/now.json").await.status == 503).await;
        }
        app.phone.send_plays(&[play(n)]).await.json(200);
        link.set(LinkState::Up);

        let title = format!("Track {n}");
        assert_eq!(events.next().await.unwrap()["plays"][0]["title"], title);
        until("its card shows it", async || other.visitor.get("/now").await.text.contains(&title))
            .await;
        let top = other.visitor.with_token(&app.token).get("/v1/top/artists").await.json(200);
        assert_eq!(top["top"][0]["plays"], n);

        let playing = json!({"track_metadata": {"artist_name": "A", "track_name": title}});
        app.player.submit_listens("playing_now", &[playing]).await.json(200);
        assert_eq!(events.next().await.unwrap()["now_playing"]["title"], title);
    }
}
