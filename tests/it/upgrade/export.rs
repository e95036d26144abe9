//! A release's export, restored on a new server.

use super::release::*;
use crate::harness::*;

#[tokio::test]
async fn an_export_restores_whole_and_adds_nothing_the_second_time() {
    let (release, app) = (Release::open(), Fixture::start().await);
    let replies = &release.expected["replies"]["successor"];
    for inserted in [list(&replies["/v1/plays"]["plays"]).len(), 0] {
        let report = app.import(release.read("export.jsonl"), &[]).await;
        assert_eq!([&report["inserted"], &report["skipped"]], [inserted, 0], "{report}");
        let deleted = list(&release.expected["deleted"]);
        assert_eq!(app.phone.send_plays(deleted).await.summary(), "0 new, 3 dup");

        for (path, old) in replies.as_object().unwrap() {
            let client = if path.starts_with("/1/") { &app.player } else { &app.phone };
            assert_includes(&client.get(path).await.json(200), old, path);
        }
        release.assert_exported(app.run(&["export"]).await.success());
    }
}
