//! The server polls Apple Music and ListenBrainz, and neither loses nor doubles what it finds.

use chrono::Utc;

use super::*;

async fn until_stored(app: &Fixture, count: usize) -> Vec<String> {
    let probe = async || Some(stored_titles(&app.phone).await).filter(|it| it.len() >= count);
    eventually("the plays are stored", probe).await
}

fn sorted(mut titles: Vec<String>) -> Vec<String> {
    titles.sort();
    titles
}

#[tokio::test]
async fn apples_list_reaches_the_card_once_however_many_instances_poll() {
    let (app, apple) = (Fixture::start().await, StandIn::<AppleMusic>::start().await);
    let _second_instance = Server::on(&app.database, &[]).await;
    apple.play(tracks(0..40));
    Connection::make(&app.server, apple.request()).await;
    apple.play(["B", "Track 39"]);
    assert_eq!(until_stored(&app, 2).await, ["B", "Track 39"]);
    apple.until_more_calls(3).await;
    assert_eq!(app.server.visitor.card("/now.json", "title").await, ["Track 39", "B"]);
    let sender = text(&app.phone.stored_plays().await[0]["sender"]).to_owned();
    assert_eq!(format!("http://{sender}"), apple.url);
}

#[tokio::test]
async fn trouble_moves_nothing_and_a_new_user_token_keeps_the_bookmark() {
    let (app, apple) = (Fixture::start().await, StandIn::<AppleMusic>::start().await);
    apple.play(["X"]);
    let connection = Connection::make(&app.server, apple.request()).await;
    apple.suffer(Mishap::Answer(200, json!({"data": []})));
    apple.play(["A"]);
    apple.until_more_calls(2).await;
    apple.suffer(Mishap::Answer(429, json!("")));
    connection.until("state", "failing").await;
    apple.with(|it| it.user_token = "the-second-user-token".to_owned());
    apple.recover();
    let listed = connection.until("state", "needs_sign_in").await;
    assert!(text(&listed["last_error"]).contains("the user token has expired"), "{listed}");
    apple.play(["Upload", "B"]);
    assert!(app.phone.stored_plays().await.is_empty());

    connection.change(json!({"user_token": "the-second-user-token"})).await.json(200);
    assert_eq!(until_stored(&app, 2).await, ["A", "B"]);
    let rejected = app.rejected().await;
    assert_eq!(
        rejected[0]["error"],
        "plays[0].artist must not be empty (fetched from apple_music)"
    );
}

#[tokio::test]
async fn the_plays_and_the_bookmark_are_one_commit() {
    let (app, apple) = (Fixture::start().await, StandIn::<AppleMusic>::start().await);
    apple.play(["X"]);
    Connection::make(&app.server, apple.request()).await;
    app.database
        .execute(
            "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END'",
        )
        .await;
    for (stored, title, event) in [
        (0, "A", "UPDATE OF bookmark ON spinslip.connections"),
        (1, "B", "INSERT ON spinslip.plays"),
    ] {
        app.database
            .execute(&format!(
                "CREATE TRIGGER fail BEFORE {event} FOR EACH ROW EXECUTE FUNCTION fail()"
            ))
            .await;
        apple.play([title]);
        apple.until_more_calls(2).await;
        assert_eq!(app.phone.stored_plays().await.len(), stored);
        app.database
            .execute(&format!("DROP TRIGGER fail ON {}", event.rsplit(' ').next().unwrap()))
            .await;
        until_stored(&app, stored + 1).await;
    }
    apple.until_more_calls(2).await;
    assert_eq!(stored_titles(&app.phone).await, ["A", "B"]);
}

#[tokio::test]
async fn listenbrainz_is_read_from_the_connection_on_page_by_page() {
    let (app, service) = (Fixture::start().await, StandIn::<Listenbrainz>::start().await);
    let before = Utc::now().timestamp() - 60;
    service.add("From before", before, before);
    let connection = Connection::make(&app.server, service.request("in")).await;
    service.go_down();
    connection.until("state", "failing").await;
    // Pages end amid the listens of one second, and one second has more than a page.
    let now = Utc::now().timestamp();
    (0..250).for_each(|n| {
        service.add(&format!("Track {n}"), now + if n < 130 { 5 } else { n / 7 }, now)
    });
    service.recover();
    assert_eq!(sorted(until_stored(&app, 250).await), sorted(tracks(0..250)));

    let set_polls = async |polls: u32| {
        let bookmark =
            format!(r#"(bookmark::jsonb || '{{"polls": {polls}, "unfinished": null}}')::text"#);
        let update = format!(
            "UPDATE spinslip.connections SET bookmark = {bookmark}, lease = NULL, run_at = now()"
        );
        app.database.execute(&update).await;
    };
    // Only the look back gets past two pages of old listens. On a slow machine one may be due by now.
    set_polls(0).await;
    (0..200).for_each(|n| service.add("From before", before - 1 - n, before));
    service.add("Late", now - 13 * 86_400, now + 5);
    service.until_more_calls(4).await;
    assert_eq!(app.phone.stored_plays().await.len(), 250);
    set_polls(29).await;
    assert_eq!(until_stored(&app, 251).await[..1], ["Late"]);
}

#[tokio::test]
async fn nothing_goes_back_where_it_came_from_or_comes_back_from_where_it_went() {
    let (app, service, out) = relaying_to_listenbrainz().await;
    let elsewhere = StandIn::<Listenbrainz>::start().await;
    let onward = Connection::make(&app.server, elsewhere.request("out")).await;
    Connection::make(&app.server, service.request("in")).await;
    let now = Utc::now();
    app.phone
        .send_plays(&[with(play_at(1, "Don’t Stop", 0), "seen_at", now.to_rfc3339())])
        .await
        .json(200);
    out.drained().await;
    service.with(|it| {
        it.listens[0]["track_metadata"] =
            json!({"artist_name": "Renamed", "track_name": "DON'T STOP"})
    });
    service.add("Theirs", now.timestamp() + 1, now.timestamp());
    assert_eq!(until_stored(&app, 2).await, ["Don’t Stop", "Theirs"]);

    let again = with(with(play_at(2, "Theirs", 0), "artist", "Ana"), "seen_at", now.to_rfc3339());
    app.phone.send_plays(&[again]).await.json(200);
    out.drained().await;
    onward.drained().await;
    assert_eq!(service.titles(), ["DON'T STOP", "Theirs"]);
    assert_eq!(elsewhere.titles(), ["Don’t Stop", "Theirs"]);

    app.server.admin.delete(&out.path).await;
    service.until_more_calls(2).await;
    assert_eq!(app.phone.stored_plays().await.len(), 3);
}
