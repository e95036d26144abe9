//! Albums get covers from their owner or, if the owner asks, from MusicBrainz. Never a wrong one.

mod look_up;
mod upload;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

const RED: Colour = [200, 30, 30];
const GREEN: Colour = [30, 200, 30];
const BLUE: Colour = [30, 30, 200];

/// A server that knows the stand-in, with the look-up still off.
async fn start_with(musicbrainz: &MusicBrainz, more_flags: &[&str]) -> Fixture {
    let flags = musicbrainz.flags();
    let flags: Vec<_> =
        flags.iter().map(String::as_str).chain(more_flags.iter().copied()).collect();
    let app = Fixture::with_flags(&flags).await;
    let hurry = "UPDATE spinslip.jobs SET every = '0.1 second' WHERE kind = 'look_up_covers';
        UPDATE spinslip.jobs SET run_at = now() WHERE kind = 'look_up_covers' AND lease IS NULL";
    app.database.execute(hurry).await;
    app
}

fn album_play(n: usize, artist: &str, album: &str) -> Value {
    with(with(play(n), "artist", artist), "album", album)
}

/// Reading a chart makes sure that the plays have been counted.
async fn send(phone: &Api, plays: &[Value]) {
    phone.send_plays(plays).await.json(200);
    phone.get("/v1/top/albums").await.json(200);
}

async fn set(app: &Fixture, account: &str, settings: Value) {
    app.server.admin.patch(&format!("/admin/v1/accounts/{account}"), settings).await.json(200);
}

/// The admin route of the cover of the most heard album of `me`.
async fn top_cover_path(app: &Fixture) -> String {
    let top = app.phone.get("/v1/top/albums?period=all").await.json(200);
    format!("/admin/v1/accounts/me/albums/{}/cover", top["top"][0]["id"].as_str().unwrap())
}

async fn upload(app: &Fixture, path: &str, picture: Vec<u8>) -> Reply {
    Reply::to(app.server.admin.request(Method::PUT, path).body(picture)).await
}

/// Returns the JPEG's side in pixels, and which of our colours it has.
async fn picture(api: &Api, path: &str) -> (u32, Colour) {
    let response = api.request(Method::GET, path).send().await.unwrap();
    assert_eq!(response.headers()["content-type"], "image/jpeg", "{path}");
    let image = image::load_from_memory(&response.bytes().await.unwrap()).unwrap().into_rgb8();
    assert_eq!(image.width(), image.height());
    let strongest = (0..3).max_by_key(|channel| image.get_pixel(0, 0)[*channel]).unwrap();
    (image.width(), [RED, GREEN, BLUE][strongest])
}

/// The colour of each play's cover on the account's card, oldest first.
async fn card_colours(app: &Fixture, account: &str) -> Vec<Option<Colour>> {
    let visitor = &app.server.visitor;
    let card = visitor.get(&format!("/u/{account}/now.json?limit=50")).await.json(200);
    let mut colours = Vec::new();
    for play in card["plays"].as_array().unwrap().iter().rev() {
        colours.push(match play["cover_url"].as_str() {
            Some(path) => Some(picture(visitor, &format!("/u/{account}/{path}")).await.1),
            None => None,
        });
    }
    colours
}

async fn until_card_shows(app: &Fixture, colours: &[Option<Colour>]) {
    until("the card has its covers", async || card_colours(app, "me").await == colours).await;
}

/// Waits until the job has run from start to end with nothing left to do.
async fn until_idle(app: &Fixture) {
    let sql =
        "SELECT run_at::text FROM spinslip.jobs WHERE kind = 'look_up_covers' AND attempts = 0";
    let mut runs = std::collections::HashSet::new();
    until("the look-up is idle", async || {
        runs.extend(app.database.column(sql).await);
        runs.len() > 2
    })
    .await;
}

async fn turn_on(app: &Fixture) {
    set(app, "me", json!({"cover_lookup": true})).await;
}
