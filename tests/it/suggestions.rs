//! Suggestions change nothing until they are accepted, and stay away once they are dismissed.

use serde_json::{Value, json};

use crate::harness::*;

const SUGGESTIONS: &str = "/admin/v1/accounts/me/suggestions";
const CORRECTIONS: &str = "/admin/v1/accounts/me/corrections";

/// Sends each artist, album and title so many minutes into 2024.
async fn hear(app: &Fixture, plays: &[(usize, &str, &str, &str)]) {
    let plays = plays.iter().map(|&(minute, artist, album, title)| {
        with(with(with(play(minute), "artist", artist), "album", album), "title", title)
    });
    app.phone.send_plays(&plays.collect::<Vec<_>>()).await.json(200);
}

async fn suggestions(app: &Fixture) -> Vec<Value> {
    app.server.admin.get(SUGGESTIONS).await.json(200)["suggestions"].as_array().unwrap().clone()
}

async fn charts(app: &Fixture) -> Vec<Value> {
    let mut charts = Vec::new();
    for kind in ["artists", "albums", "tracks"] {
        charts.push(app.phone.get(&format!("/v1/top/{kind}?limit=100")).await.json(200));
    }
    charts
}

#[tokio::test]
async fn each_kind_is_suggested_with_what_it_would_affect_and_can_be_accepted_and_undone() {
    let app = Fixture::start().await;
    hear(
        &app,
        &[
            (0, "Ana", "Harbour Songs", "One"),
            (4, "Bo", "Harbour Songs", "Two"),
            (8, "Cy", "Harbour Songs", "Three"),
            (900, "Cy", "Harbour Songs", "Three"),
            (100, "Åsa", "Salt", "Low Tide"),
            (105, "Åsa", "Salt", "Low Tide"),
            (110, "Åsa feat. Bo", "Salt", "Low Tide"),
            (115, "Åsa", "Salt!", "Low Tdie"),
            (200, "Asa", "", "Ports"),
            (205, "Bo feat. Asa", "", "Ports"),
        ],
    )
    .await;
    let (before, found) = (charts(&app).await, suggestions(&app).await);
    let mut shown: Vec<_> =
        found.iter().map(|it| json!([it["listens"], it["match"], it["set"]])).collect();
    shown[2..].sort_by_key(Value::to_string);
    assert_eq!(
        shown,
        [
            json!([4, {"album": "Harbour Songs"}, {"album_artist": "Various Artists"}]),
            json!([2, {"artist": "Asa"}, {"artist": "Åsa"}]),
            json!([1, {"artist": "Åsa", "album": "Salt!"}, {"album": "Salt"}]),
            json!([1, {"artist": "Åsa", "title": "Low Tdie"}, {"title": "Low Tide"}]),
        ]
    );

    let mut made = Vec::new();
    for suggestion in found {
        made.push(app.server.admin.post(CORRECTIONS, suggestion.clone()).await.json(201));
        assert_eq!(made[made.len() - 1]["listens"], suggestion["listens"]);
    }
    assert_eq!(suggestions(&app).await, [""; 0]);
    assert_ne!(charts(&app).await, before);
    for correction in made {
        app.run(&["correction", "undo", correction["id"].as_str().unwrap()]).await.success();
    }
    assert_eq!(charts(&app).await, before);
}

#[tokio::test]
async fn an_albums_name_alone_suggests_nothing() {
    let app = Fixture::start().await;
    let on_different_days = ["Ana", "Bo", "Cy"].into_iter().enumerate();
    let hits: Vec<_> =
        on_different_days.map(|(n, artist)| (n * 1440, artist, "Hits", "One")).collect();
    hear(&app, &hits).await;
    assert_eq!(suggestions(&app).await, [""; 0]);

    // Three come together in a shuffle, and most of the name's listens are somebody else's.
    let mut shuffle = vec![(1444, "Ana", "Hits", "Two"), (1448, "Cy", "Hits", "Two")];
    shuffle.extend((0..6).map(|n| (9000 + n * 5, "Di", "Hits", "Three")));
    hear(&app, &shuffle).await;
    assert_eq!(suggestions(&app).await, [""; 0]);
}

#[tokio::test]
async fn an_album_with_guests_is_suggested_as_its_main_artists_and_accepted_by_command() {
    let app = Fixture::start().await;
    let ports =
        [(0, "Ana", "Ports", "A"), (4, "Ana & Bo", "Ports", "B"), (8, "Ana, Cy", "Ports", "C")];
    hear(&app, &ports).await;
    let id = suggestions(&app).await[0]["id"].as_str().unwrap().to_owned();
    let listed = app.run(&["suggestion", "list"]).await.stdout;
    assert!(listed.starts_with(&id) && listed.contains(r#"album_artist "Ana""#), "{listed}");
    assert_eq!(app.run(&["suggestion", "accept", &id, "--json"]).await.json()["listens"], 3);
    let albums = &charts(&app).await[1]["top"];
    assert_eq!((&albums[0]["artist"], &albums[0]["plays"]), (&json!("Ana"), &json!(3)));
    app.run(&["suggestion", "accept", &id]).await.assert_error("there is no suggestion");
}

#[tokio::test]
async fn a_dismissed_one_stays_away_when_the_counts_turn_and_after_a_rebuild_and_a_restore() {
    let app = Fixture::start().await;
    hear(&app, &[(0, "Åsa", "", "A"), (5, "Åsa", "", "A"), (10, "Asa", "", "B")]).await;
    let path = format!("{SUGGESTIONS}/{}", suggestions(&app).await[0]["id"].as_str().unwrap());
    for _ in 0..2 {
        assert_eq!(app.server.admin.delete(&path).await.status, 204);
    }
    app.server.admin.delete(&format!("{SUGGESTIONS}/{}", uuid::Uuid::nil())).await.error(404);
    hear(&app, &[(15, "Asa", "", "B"), (20, "Asa", "", "B")]).await;
    app.run(&["rebuild"]).await.success();
    assert_eq!(suggestions(&app).await, [""; 0]);

    app.server.new_account("other").await;
    let of_other =
        async || app.run(&["suggestion", "list", "--account", "other", "--json"]).await.json();
    app.import(app.run(&["export", "--format", "csv"]).await.stdout, &["--account", "other"]).await;
    let restore = app.import(app.run(&["export"]).await.stdout, &["--account", "other"]).await;
    assert_eq!(of_other().await, json!({"suggestions": []}));
    app.run(&["import", "--account", "other", "--undo", &restore["import_id"].to_string()])
        .await
        .success();
    assert_eq!(of_other().await["suggestions"][0]["match"], json!({"artist": "Åsa"}));
}
