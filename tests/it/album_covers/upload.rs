//! The owner's own covers.

use std::fs;

use super::*;

async fn app_with_ports() -> (Fixture, String) {
    let app = Fixture::start().await;
    send(&app.phone, &[album_play(0, "Ana", "Ports")]).await;
    let path = top_cover_path(&app).await;
    (app, path)
}

#[tokio::test]
async fn a_replaced_cover_has_a_new_url_and_a_private_account_shows_none() {
    let (app, path) = app_with_ports().await;
    let (admin, visitor) = (&app.server.admin, &app.server.visitor);
    let card_url = async || format!("/{}", visitor.card("/now.json", "cover_url").await[0]);
    admin.get(&path).await.error(404);

    assert_eq!(upload(&app, &path, png_in(RED, 640, 520)).await.status, 204);
    assert_eq!(picture(admin, &path).await, (500, RED));
    let first = card_url().await;
    assert_eq!(picture(visitor, &first).await, (168, RED));
    assert_eq!(picture(visitor, &first.replace("small", "large")).await, (500, RED));

    upload(&app, &path, png_in(GREEN, 9, 9)).await;
    let second = card_url().await;
    assert_eq!(picture(visitor, &second).await, (168, GREEN));
    visitor.get(&first).await.error(404);

    app.server.new_account("bo").await;
    visitor.get(&format!("/u/bo{second}")).await.error(404);
    set(&app, "me", json!({"public": false})).await;
    let unknown = visitor.get(&format!("/u/nobody{second}")).await.error(404);
    assert_eq!(visitor.get(&second).await.error(404), unknown);

    assert_eq!(admin.delete(&path).await.status, 204);
    admin.get(&path).await.error(404);
    admin.delete(&path).await.error(404);
}

#[tokio::test]
async fn a_bad_upload_says_why_and_changes_nothing() {
    let (app, path) = app_with_ports().await;
    upload(&app, &path, png_in(RED, 9, 9)).await;
    let cut_short = png_in(BLUE, 90, 90)[..60].to_vec();
    for not_a_picture in [Vec::new(), b"<svg/>".to_vec(), b"GIF89a".to_vec(), cut_short] {
        assert!(upload(&app, &path, not_a_picture).await.error(400).contains("JPEG, PNG or WebP"));
    }
    assert!(upload(&app, &path, png_in(BLUE, 4097, 1)).await.error(400).contains("4,096 pixels"));
    for unknown in ["0123456789abcdef", "ports"] {
        let path = format!("/admin/v1/accounts/me/albums/{unknown}/cover");
        upload(&app, &path, png_in(BLUE, 9, 9)).await.error(404);
    }
    assert_eq!(picture(&app.server.admin, &path).await, (9, RED));
}

#[tokio::test]
async fn an_upload_outlives_recounting() {
    let app = Fixture::start().await;
    let deluxe = |n| album_play(n, "Ana", "Ports (Deluxe Edition)");
    send(&app.phone, &[deluxe(0), deluxe(1), album_play(2, "Ana", "Ports")]).await;
    upload(&app, &top_cover_path(&app).await, png_in(RED, 9, 9)).await;
    app.run(&["rebuild"]).await.success();
    assert_eq!(card_colours(&app, "me").await, [Some(RED); 3]);

    set(&app, "me", json!({"group_editions": false})).await;
    assert_eq!(picture(&app.server.admin, &top_cover_path(&app).await).await.1, RED);
    assert_eq!(card_colours(&app, "me").await, [Some(RED), Some(RED), None]);
    set(&app, "me", json!({"group_editions": true})).await;

    let release = json!(uuid::Uuid::from_u128(1));
    let others = ["Bo", "Cy", "Di", "Ana"].into_iter().enumerate();
    let others: Vec<_> = others
        .map(|(n, artist)| {
            with(album_play(3 + n, artist, "Ports"), "release_mbid", release.clone())
        })
        .collect();
    send(&app.phone, &others).await;
    let merged = top_cover_path(&app).await;
    assert_eq!(picture(&app.server.admin, &merged).await.1, RED);
    assert_eq!(card_colours(&app, "me").await, [Some(RED); 7]);

    upload(&app, &merged, png_in(GREEN, 9, 9)).await;
    assert_eq!(card_colours(&app, "me").await, [Some(GREEN); 7]);
    app.server.admin.delete(&merged).await;
    assert_eq!(card_colours(&app, "me").await, [None; 7]);
}

#[tokio::test]
async fn an_upload_is_exported_restored_once_and_goes_with_the_undo_or_the_account() {
    let (app, path) = app_with_ports().await;
    upload(&app, &path, png_in(RED, 20, 20)).await;
    let cover_lines = async |account| {
        let export = app.run(&["export", "--account", account]).await.stdout;
        export.lines().filter(|line| line.contains(r#""type":"cover""#)).collect::<String>()
    };
    let folder = scratch_dir();
    let file = folder.path().join("me.jsonl");
    fs::write(&file, app.run(&["export"]).await.stdout).unwrap();
    let restore = async |account| {
        app.run(&["import", file.to_str().unwrap(), "--account", account])
            .await
            .success()
            .to_owned()
    };
    let undo = async |account| {
        let imports = "SELECT max(id)::text FROM spinslip.imports";
        let id = app.database.column(imports).await.remove(0);
        app.run(&["import", "--undo", &id, "--account", account]).await.success().to_owned()
    };

    send(&app.server.new_account("copy").await, &[album_play(0, "Ana", "Ports")]).await;
    restore("copy").await;
    restore("copy").await;
    assert_eq!(cover_lines("copy").await, cover_lines("me").await);
    until("it shows", async || card_colours(&app, "copy").await == [Some(RED)]).await;
    undo("copy").await;
    assert_eq!(card_colours(&app, "copy").await, [None]);

    upload(&app, &path, png_in(GREEN, 9, 9)).await;
    restore("me").await;
    assert_eq!(card_colours(&app, "me").await, [Some(GREEN)]);

    app.server.admin.delete("/admin/v1/accounts/me").await;
    assert_eq!(app.database.count("spinslip.album_covers").await, 0);
}

#[tokio::test]
async fn the_command_takes_an_artist_and_an_album_by_name() {
    let app = Fixture::start().await;
    app.phone.send_plays(&[album_play(0, "Ana feat. Bo", "Ports")]).await.json(200);
    let folder = scratch_dir();
    let file = folder.path().join("front.png");
    let set = async |artist, album| {
        app.run(&["cover", "set", artist, album, file.to_str().unwrap()]).await
    };
    set("Ana", "Ports").await.assert_error("front.png");
    fs::write(&file, [png_in(RED, 9, 9), vec![0; 8 << 20]].concat()).unwrap();
    set("Ana", "Ports").await.assert_error("over 8 MiB");
    fs::write(&file, png_in(RED, 9, 9)).unwrap();
    set("Ports", "Ana").await.assert_error("has not listened to \"Ana\" by Ports");

    set("ana", "PORTS").await.success();
    assert_eq!(card_colours(&app, "me").await, [Some(RED)]);
    let listed = app.run(&["cover", "list", "--json"]).await.json()["covers"][0].clone();
    assert_eq!(
        [&listed["artist"], &listed["album"], &listed["state"]],
        ["Ana", "Ports", "uploaded"]
    );
    let mut get = spinslip(&["cover", "get", "Ana", "Ports"]);
    let jpeg = get.env("DATABASE_URL", app.database.url.as_str()).output().unwrap().stdout;
    assert_eq!(image::load_from_memory(&jpeg).unwrap().width(), 9);

    app.run(&["cover", "retry", "Ana", "Ports"]).await.assert_error("--cover-lookup");
    app.run(&["cover", "remove", "Ana", "Ports"]).await.success();
    assert_eq!(card_colours(&app, "me").await, [None]);
    app.run(&["cover", "remove", "Ana", "Ports"]).await.assert_error("no cover");
}
