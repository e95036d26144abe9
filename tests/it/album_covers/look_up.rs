//! The look-up. The stand-in fails any test in which a rule of the services is broken.

use uuid::Uuid;

use super::*;

const LOOKED_UP: &str = "spinslip.album_covers WHERE source = 'lookup'";

async fn until_looked_up(app: &Fixture, albums: usize) {
    until("the albums are looked up", async || app.database.count(LOOKED_UP).await == albums).await;
}

#[tokio::test]
async fn only_a_hit_with_both_names_gives_a_cover() {
    let musicbrainz = MusicBrainz::start().await;
    let (odd_artist, odd_album) = (r"AC\DC: +/-", r#"12" (Mixes) OR *?"#);
    musicbrainz.add_album("Ana Lee", "Ports", RED);
    musicbrainz.add_album("Ana", "Ports", GREEN);
    musicbrainz.add_album("Ana", "Tides of March", RED);
    musicbrainz.add_album(odd_artist, odd_album, BLUE);
    musicbrainz.add_album("Various Artists", "Summer", RED);
    let app = start_with(&musicbrainz, &["--public-url", "https://plays.example.com"]).await;
    let plays = [
        album_play(0, "ANA feat. Bo", "Ports (2011 Remaster)"),
        album_play(1, "Ana", "ports"),
        album_play(2, "Ana", "Tides"),
        album_play(3, odd_artist, odd_album),
        with(album_play(4, "Cy", "Summer"), "album_artist", "Various Artists"),
        play(5),
    ];
    send(&app.phone, &plays).await;
    let charts = app.phone.get("/v1/top/albums?period=all").await.json(200);

    turn_on(&app).await;
    until_looked_up(&app, 4).await;
    until_card_shows(&app, &[Some(GREEN), Some(GREEN), None, Some(BLUE), None, None]).await;
    assert_eq!(musicbrainz.searches(), [odd_album, "Tides", "ports"], "newest first, and once");
    let user_agent =
        format!("spinslip/{} ( https://plays.example.com )", env!("CARGO_PKG_VERSION"));
    assert!(musicbrainz.user_agents().iter().all(|sent| *sent == user_agent));
    assert_eq!(app.phone.get("/v1/top/albums?period=all").await.json(200), charts);

    let svg = app.server.visitor.get("/now.svg?limit=6").await.text;
    assert!(svg.contains("data:image/jpeg;base64,"));
    let page = app.server.visitor.get("/now?limit=6").await;
    assert_eq!(page.between("<img class=\"cover\" src=\"", "\"").len(), 3);
}

#[tokio::test]
async fn a_release_id_is_tried_first_then_its_group_then_the_names() {
    let musicbrainz = MusicBrainz::start().await;
    let [release, bare_release, group, bare_group] = [1, 2, 3, 4].map(Uuid::from_u128);
    musicbrainz.add_front(&format!("release/{release}"), RED);
    musicbrainz.add_front(&format!("release-group/{group}"), GREEN);
    for album in ["Ports", "Tides", "Quays"] {
        musicbrainz.add_album("Ana", album, BLUE);
    }
    let app = start_with(&musicbrainz, &[]).await;
    let tagged = |n, album, field, id: Uuid| with(album_play(n, "Ana", album), field, json!(id));
    let plays = [
        tagged(0, "Ports", "release_mbid", release),
        with(tagged(1, "Tides", "release_mbid", bare_release), "release_group_mbid", json!(group)),
        tagged(2, "Quays", "release_group_mbid", bare_group),
        album_play(3, "Ana", "Ports"),
    ];
    send(&app.phone, &plays).await;
    turn_on(&app).await;
    until_card_shows(&app, &[Some(RED), Some(GREEN), Some(BLUE), Some(RED)]).await;
    assert_eq!(musicbrainz.searches(), ["Quays"]);
}

#[tokio::test]
async fn nothing_is_sent_unless_both_the_account_and_the_server_allow_it() {
    let musicbrainz = MusicBrainz::start().await;
    let app = start_with(&musicbrainz, &[]).await;
    let other = app.server.new_account("bo").await;
    send(&other, &[album_play(0, "Bo", "Secrets")]).await;
    send(
        &app.phone,
        &(0..5).map(|n| album_play(n, "Ana", &format!("No. {n}"))).collect::<Vec<_>>(),
    )
    .await;
    app.server.visitor.get("/u/bo/now").await;

    turn_on(&app).await;
    until("the first search", async || !musicbrainz.searches().is_empty()).await;
    set(&app, "me", json!({"cover_lookup": false})).await;
    let so_far = musicbrainz.searches().len();
    until_idle(&app).await;
    let searches = musicbrainz.searches();
    assert!(searches.len() <= so_far + 1 && !searches.contains(&"Secrets".to_owned()));

    let Fixture { database, server, .. } = app;
    server.stop().await;
    let flags = musicbrainz.flags();
    let offline = Server::on(&database, &["--cover-hosts", "none", &flags[2], &flags[3]]).await;
    offline.admin.patch("/admin/v1/accounts/bo", json!({"cover_lookup": true})).await.json(200);
    tokio::time::sleep(std::time::Duration::from_millis(2500)).await;
    assert_eq!(musicbrainz.requests().len(), searches.len());
}

#[tokio::test]
async fn all_accounts_and_instances_share_one_request_a_second() {
    let musicbrainz = MusicBrainz::start().await;
    let app = start_with(&musicbrainz, &[]).await;
    let flags = musicbrainz.flags();
    let flags: Vec<_> = flags.iter().map(String::as_str).collect();
    let plays = [album_play(0, "Ana", "Ports"), album_play(1, "Ana", "Tides")];
    send(&app.phone, &plays).await;
    send(&app.server.new_account("bo").await, &plays).await;
    turn_on(&app).await;
    set(&app, "bo", json!({"cover_lookup": true})).await;

    until_looked_up(&app, 1).await;
    let _others =
        [Server::on(&app.database, &flags).await, Server::on(&app.database, &flags).await];
    let Fixture { database, server, .. } = app;
    server.stop().await;
    until("the others finish", async || database.count(LOOKED_UP).await == 4).await;
}

#[tokio::test]
async fn a_busy_service_is_asked_again_and_a_miss_only_once_it_expires() {
    let musicbrainz = MusicBrainz::start().await;
    musicbrainz.add_album("Ana", "Ports", GREEN);
    musicbrainz.overload("/ws/2/", 1);
    musicbrainz.overload("/release-group/", 1);
    let app = start_with(&musicbrainz, &[]).await;
    send(&app.phone, &[album_play(0, "Ana", "Tides"), album_play(1, "Ana", "Ports")]).await;
    turn_on(&app).await;
    until_looked_up(&app, 2).await;
    until_card_shows(&app, &[None, Some(GREEN)]).await;

    musicbrainz.add_album("Ana", "Tides", BLUE);
    until_idle(&app).await;
    assert_eq!(musicbrainz.searches(), ["Ports", "Ports", "Tides"]);
    app.database
        .execute("UPDATE spinslip.album_covers SET expires_at = expires_at - interval '30 days'")
        .await;
    until_card_shows(&app, &[Some(BLUE), Some(GREEN)]).await;
}

#[tokio::test]
async fn a_redirect_off_the_list_is_not_followed_and_holds_up_no_other_album() {
    let (musicbrainz, unlisted) = (MusicBrainz::start().await, ArtworkHost::start().await);
    let release = Uuid::from_u128(1);
    musicbrainz.redirect_front(&format!("release/{release}"), &unlisted.url("/cover"));
    musicbrainz.add_album("Ana", "Tides", BLUE);
    let app = start_with(&musicbrainz, &[]).await;
    let ports = with(album_play(1, "Ana", "Ports"), "release_mbid", json!(release));
    send(&app.phone, &[album_play(0, "Ana", "Tides"), ports]).await;
    turn_on(&app).await;
    until("Tides has its cover", async || {
        // This spares the test the backoff.
        app.database.execute("UPDATE spinslip.jobs SET run_at = now() WHERE kind = 'look_up_covers' AND lease IS NULL").await;
        card_colours(&app, "me").await == [Some(BLUE), None]
    })
    .await;
    assert!(unlisted.requests().is_empty());
    let soon = format!("{LOOKED_UP} AND expires_at <= now() + interval '1 hour'");
    assert_eq!(app.database.count(&soon).await, 1, "a failure is not a miss");
}

#[tokio::test]
async fn a_removed_cover_stays_away_until_the_owner_asks_again() {
    let musicbrainz = MusicBrainz::start().await;
    musicbrainz.add_album("Ana", "Ports", RED);
    let app = start_with(&musicbrainz, &[]).await;
    send(&app.phone, &[album_play(0, "Ana", "Ports")]).await;
    turn_on(&app).await;
    until_card_shows(&app, &[Some(RED)]).await;

    let path = top_cover_path(&app).await;
    assert_eq!(upload(&app, &path, png_in(GREEN, 9, 9)).await.status, 204);
    assert_eq!(card_colours(&app, "me").await, [Some(GREEN)]);
    assert_eq!(app.server.admin.delete(&path).await.status, 204);
    app.run(&["rebuild"]).await.success();
    set(&app, "me", json!({"group_editions": false})).await;

    let folder = scratch_dir();
    let export = folder.path().join("me.jsonl");
    std::fs::write(&export, app.run(&["export"]).await.success()).unwrap();
    app.server.new_account("copy").await;
    app.run(&["import", export.to_str().unwrap(), "--account", "copy"]).await.success();
    set(&app, "copy", json!({"cover_lookup": true})).await;
    until_idle(&app).await;
    app.server.admin.get(&path).await.error(404);
    assert_eq!(card_colours(&app, "me").await, [None]);
    assert_eq!(musicbrainz.searches().len(), 1);

    assert_eq!(app.server.admin.post(&format!("{path}/retry"), json!({})).await.status, 204);
    until_card_shows(&app, &[Some(RED)]).await;
}

#[tokio::test]
async fn the_card_prefers_an_upload_then_the_plays_artwork_then_the_look_up() {
    let musicbrainz = MusicBrainz::start().await;
    musicbrainz.add_album("Ana", "Ports", BLUE);
    let app = start_with(&musicbrainz, &[]).await;
    let artwork = format!("http://{}/items/{}", musicbrainz.flags()[1], hex::encode(RED));
    let with_artwork = with(album_play(0, "Ana", "Ports"), "artwork_url", artwork);
    send(&app.phone, &[with_artwork, album_play(1, "Ana", "Ports")]).await;
    turn_on(&app).await;
    until_card_shows(&app, &[Some(RED), Some(BLUE)]).await;

    upload(&app, &top_cover_path(&app).await, png_in(GREEN, 9, 9)).await;
    assert_eq!(card_colours(&app, "me").await, [Some(GREEN); 2]);
}

#[tokio::test]
async fn a_look_up_goes_once_its_album_has_no_listens() {
    let musicbrainz = MusicBrainz::start().await;
    let app = start_with(&musicbrainz, &[]).await;
    let plays = [album_play(0, "Ana", "Ports"), album_play(1, "Ana", "Tides")];
    send(&app.phone, &plays).await;
    turn_on(&app).await;
    until_looked_up(&app, 2).await;

    app.delete_play(&plays[0]).await;
    top_cover_path(&app).await;
    app.database
        .execute("UPDATE spinslip.jobs SET run_at = now() WHERE kind = 'prune_covers'")
        .await;
    until_looked_up(&app, 1).await;
    assert_eq!(app.database.column("SELECT album FROM spinslip.album_covers").await, ["Tides"]);
}
