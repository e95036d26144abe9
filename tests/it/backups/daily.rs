//! The server's own backups, their page and their alert.

use std::fs;

use chrono::{Days, Utc};
use reqwest::Method;

use super::*;
use crate::other_services::stand_ins::{Ntfy, StandIn};
use crate::pages::{join, open};

/// Restarts the server with this folder, since it looks at once when it starts.
async fn backing_up_to(app: Fixture, folder: &Path) -> Fixture {
    app.server.stop().await;
    let server = Server::on(&app.database, &["--backup-dir", folder.to_str().unwrap()]).await;
    Fixture { phone: server.visitor.with_token(&app.token), server, ..app }
}

fn name_of(days_ago: u64) -> String {
    (Utc::now() - Days::new(days_ago)).format("spinslip-%F-000000.backup").to_string()
}

async fn problems(app: &Fixture, account: &str) -> Value {
    app.server.admin.get(&format!("/admin/v1/accounts/{account}/health")).await.json(200)["problems"].take()
}

#[tokio::test]
async fn a_data_folder_gets_them_unless_they_are_turned_off() {
    let folder = scratch_dir();
    run_in(folder.path(), &["token", "create"]).await.success();
    let mut off = Server::command();
    let server =
        Server::start(off.env("SPINSLIP_DATA_DIR", folder.path()).arg("--no-backups")).await;
    let owner =
        Owner::by_link(&server, run_in(folder.path(), &["admin-link"]).await.success()).await;
    assert!(owner.page("backups").await.text.contains("makes no automatic backups"));
    server.stop().await;
    assert!(!folder.path().join("backups").exists());

    let server = Server::in_folder(folder.path()).await;
    let backup = until_backed_up(&folder.path().join("backups")).await;
    assert_eq!([mode(&backup), mode(backup.parent().unwrap())], [0o600, 0o700]);
    server.stop().await;
}

#[tokio::test]
async fn one_is_made_when_the_last_is_a_day_old_and_the_old_ones_are_thinned() {
    let (app, folder) = (with_plays(3).await, scratch_dir());
    let old = Backup::of(&app.database).await;
    for days_ago in 2..60 {
        fs::copy(&old.path, folder.path().join(name_of(days_ago))).unwrap();
    }
    let (unreadable, abandoned) = (name_of(61), ".spinslip-draft-abandoned");
    for name in ["notes.txt", &unreadable, abandoned] {
        fs::File::create(folder.path().join(name))
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
    }
    let app = backing_up_to(app, folder.path()).await;
    until("it is made", async || app.server.process.stderr().contains("made a backup")).await;
    let names = names_in(folder.path());
    let kept = (2..8).map(name_of).chain([unreadable, "notes.txt".to_owned()]);
    assert!(kept.into_iter().all(|name| names.contains(&name)), "{names:?}");
    assert!(names.len() <= 14 && !names.contains(&abandoned.to_owned()), "{names:?}");

    let app = backing_up_to(app, folder.path()).await;
    open(&app, "backups").await;
    assert!(!app.server.stop().await.stderr().contains("made a backup"));
    assert_eq!(names_in(folder.path()), names);
}

#[tokio::test]
async fn the_owner_and_nobody_else_makes_and_downloads_them() {
    let folder = scratch_dir();
    fs::write(folder.path().join("secret.key"), "not for download").unwrap();
    let app = backing_up_to(with_plays(3).await, folder.path()).await;
    fs::rename(until_backed_up(folder.path()).await, folder.path().join(name_of(0))).unwrap();
    app.phone.send_plays(&plays(3..5)).await.json(200);
    let page = open(&app, "backups").await.press("Back up now").await;
    assert_eq!(page.notices(), ["Backed up, and checked."]);
    let rows = page.texts(".rows .muted");
    assert!(rows[0].starts_with("5 plays · ") && rows[1].starts_with("3 plays · "), "{rows:?}");

    let link = format!("/admin/{}", page.attributes(".rows a", "href")[0]);
    let download = page.browser.request(Method::GET, &link).send().await.unwrap();
    let backup = Backup { path: folder.path().join("downloaded"), folder: scratch_dir() };
    fs::write(&backup.path, download.bytes().await.unwrap()).unwrap();
    assert_eq!(backup.restored().await.count("spinslip.plays").await, 5);
    for name in ["secret.key", "downloaded", "../../etc/passwd"] {
        assert_eq!(page.browser.get(&format!("/admin/backup?name={name}")).await.status, 404);
    }

    let member = join(&page, "bo").await;
    for path in ["/admin/backups", &link.replace("account=me", "account=bo")] {
        assert_eq!(member.browser.get(path).await.status, 403);
        assert_eq!(app.server.visitor.get(path).await.status, 303);
    }
}

#[tokio::test]
async fn a_failure_is_an_alert_for_the_owner_until_one_succeeds() {
    let (app, folder, ntfy) = (with_plays(3).await, scratch_dir(), StandIn::<Ntfy>::start().await);
    join(&open(&app, "home").await, "bo").await;
    app.run(&["account", "set", "me", "--alert-url", &ntfy.url]).await.success();
    let blocked = folder.path().join("backups");
    fs::write(&blocked, "a file where the folder should be").unwrap();
    let app = backing_up_to(app, &blocked).await;

    let post = eventually("the alert is posted", async || ntfy.calls().pop()).await;
    assert_eq!(post.header("title"), "spinslip (me): The last backup failed");
    assert_eq!(problems(&app, "me").await[0]["kind"], "backup");
    app.server.new_account("friend").await;
    assert_eq!(
        [problems(&app, "bo").await, problems(&app, "friend").await],
        [json!([]), json!([])]
    );
    let page = open(&app, "home").await.click("Have a look").await;
    assert!(page.text().contains("Backups have been failing since"));

    fs::remove_file(&blocked).unwrap();
    assert!(!page.press("Back up now").await.text().contains("failing"));
    assert_eq!(problems(&app, "me").await, json!([]));
}

#[tokio::test]
async fn neither_a_damaged_backup_nor_one_from_the_future_displaces_a_good_one() {
    let (app, folder) = (with_plays(3).await, scratch_dir());
    let good = fs::read(Backup::of(&app.database).await.path).unwrap();
    let future = (1..=9).map(|day| format!("spinslip-2999-01-0{day}-000000.backup"));
    let days_of_2020 = [29, 30, 31].map(|day| format!("spinslip-2020-03-{day}-000000.backup"));
    for name in future.chain((2..40).map(name_of)).chain(days_of_2020.clone()) {
        let length = good.len() - usize::from(name == days_of_2020[2]);
        fs::write(folder.path().join(name), &good[..length]).unwrap();
    }
    let app = backing_up_to(app, folder.path()).await;
    until("it is made", async || app.server.process.stderr().contains("made a backup")).await;
    let names = names_in(folder.path());
    assert_eq!(names[..2], days_of_2020[1..]);
    assert!((2..8).all(|days_ago| names.contains(&name_of(days_ago))), "{names:?}");
}

#[tokio::test]
async fn a_history_that_has_grown_by_a_tenth_does_not_wait_a_day() {
    let (app, folder) = (with_plays(20).await, scratch_dir());
    fs::copy(Backup::of(&app.database).await.path, folder.path().join(name_of(0))).unwrap();
    app.phone.send_plays(&plays(20..30)).await.json(200);
    app.phone.get("/v1/summary").await.json(200);
    let app = backing_up_to(app, folder.path()).await;
    until("it is made", async || app.server.process.stderr().contains(r#""plays":30"#)).await;
}
