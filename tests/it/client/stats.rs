//! `stats push`

use serde_json::json;

use super::support::*;

#[tokio::test]
async fn of_287_with_one_blank_artist_286_land() {
    let rig = Rig::start().await;
    let mut library = stats(0..287);
    library[86]["artist"] = "".into();
    let file = rig.machine.file(json!({"song_stats": library}).to_string());
    let pushed = rig.machine.run(&["stats", "push", &file]).await;
    assert_eq!(pushed.success(), "286 of 287 sent");
    assert_eq!(pushed.stderr, "skipped: song_stats[86]: artist must not be empty\n");
    assert_eq!(rig.proxy.batch_sizes(), [100, 100, 86]);
    assert_eq!(rig.app.phone.all("song_stats", 1000).await.len(), 286);
}

#[tokio::test]
async fn a_refusal_goes_on_and_an_outage_stops() {
    let rig = Rig::start().await;
    let file = rig.machine.file(json!(stats(0..400)).to_string());
    rig.proxy.script([Answer::Status(400), Answer::Forward, Answer::Status(503)]);
    let pushed = rig.machine.run(&["stats", "push", &file]).await;
    pushed.assert_error("HTTP 503");
    assert_eq!((pushed.stdout.as_str(), rig.proxy.requests().len()), ("100 of 400 sent\n", 3));

    let misspelt = rig.machine.file(r#"{"stats": []}"#);
    rig.machine.run(&["stats", "push", &misspelt]).await.assert_error("song_stats");
}
