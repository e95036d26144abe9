//! Backups of earlier releases, restored by this one.

use super::release::*;
use crate::backups::Backup;
use crate::doctor::found;
use crate::harness::*;

#[tokio::test]
async fn a_releases_database_is_backed_up_as_it_is_and_restores_upgraded() {
    let release = Release::open();
    let old = release.database().await;
    let backup = Backup::of(&old).await;
    assert!(found(&old.run(&["doctor", "--json"]).await, "database").contains("earlier spinslip"));
    assert_eq!(old.count("spinslip.migrations").await, 6);

    let app = Upgraded::on(release, backup.restored().await).await;
    app.assert_same_replies().await;
    app.release.assert_exported(app.run(&["export"]).await.success());
}

/// The file is of the first release's data, at migration 0024.
#[tokio::test]
async fn a_file_in_the_first_format_restores() {
    let (release, database) = (Release::open(), Database::create().await);
    let file = Release::path("../format-1.backup");
    database.run(&["restore", file.to_str().unwrap()]).await.success();
    let app = Upgraded::on(release, database).await;
    let replies = &app.release.expected["replies"]["successor"];
    let ids = |plays: &[serde_json::Value]| Vec::from_iter(plays.iter().map(|it| it["id"].clone()));
    assert_eq!(ids(&app.phone().stored_plays().await), ids(list(&replies["/v1/plays"]["plays"])));
    let top = app.phone().get("/v1/top/artists").await.json(200);
    assert_includes(&top, &replies["/v1/top/artists"], "the top artists");
}
