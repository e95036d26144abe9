//! Import and export on the pages.

use std::time::Duration;

use reqwest::Method;

use super::*;
use crate::harness::*;

#[tokio::test]
async fn a_file_is_uploaded_downloaded_and_undone() {
    let app = Fixture::start().await;
    let form = open(&app, "transfer").await.form("Import").set("time_zone", "Europe/Berlin");
    // Larger than any other route takes.
    let log = [sample_export("rockbox.scrobbler.log"), vec![b'\n'; 11 << 20]].concat();
    let files = [("<b>.log", &log[..])];
    assert_eq!(
        form.clone().set("form_key", "another site's guess").upload(&files).await.status,
        403
    );
    assert!(
        form.upload(&[("hello.txt", b"hello")]).await.text().contains("not a listening history")
    );

    let (page, twin) = tokio::join!(form.upload(&files), form.upload(&files));
    assert_eq!(page.notices()[0], "<b>.log: 8 read, 4 new, 0 duplicate, 4 skipped");
    assert_eq!(twin.notices(), page.notices());
    assert_eq!(page.texts("[selected]"), ["Europe/Berlin"]);
    assert!(page.text().contains("set the time zone.") && !page.text().contains("--time-zone"));
    assert!(page.text().contains("Added 4 plays"));
    assert_eq!(app.phone.stored_plays().await[3]["seen_at"], "2024-07-01T16:00:00Z");

    assert_eq!(app.server.visitor.get("/admin/export?format=csv").await.status, 303);
    let download = page.browser.get("/admin/export?format=jsonl").await;
    assert!(
        download.header("content-disposition").starts_with("attachment; filename=\"spinslip-me-")
    );
    assert_eq!(app.import(&download.text, &["--dry-run"]).await["duplicates"], 4);
    assert_eq!(page.press("Yes, undo").await.notices(), ["Removed 4 plays."]);
}

#[tokio::test]
async fn the_order_of_several_files_makes_no_difference() {
    let bare = &b"artist,title,time\nANA,TIDE,1704067200\nBo,Salt,1704070000\n"[..];
    let rich = &b"artist,title,album,time\nAna,Tide,Ports,1704067200\n"[..];
    let mut results = Vec::new();
    for files in [[("a.csv", bare), ("b.csv", rich)], [("b.csv", rich), ("a.csv", bare)]] {
        let app = Fixture::start().await;
        let page = open(&app, "transfer").await.form("Import").upload(&files).await;
        results.push((page.notices(), page.open("history").await.texts(".songs .grow")));
    }
    assert_eq!(results[0], results[1]);
    assert_eq!(results[0].1, ["Salt Bo", "Tide Ana · Ports"]);
}

#[tokio::test]
async fn a_download_that_pauses_is_not_cut_short() {
    let app = Fixture::with_flags(&["--stall-timeout", "1"]).await;
    // This is more than the sockets' buffers hold.
    let long = |n| with(with(play(n), "url", "a".repeat(4000)), "track_id", format!("{n:b>4000}"));
    for first in (0..2000).step_by(100) {
        app.phone.send_plays(&Vec::from_iter((first..first + 100).map(long))).await.json(200);
    }
    let browser = Owner::sign_in(&app).await.browser;
    let download = browser.request(Method::GET, "/admin/export?format=jsonl").send().await.unwrap();
    tokio::time::sleep(Duration::from_secs(6)).await;
    assert!(download.text().await.unwrap().lines().last().unwrap().contains("\"end\""));
}

#[tokio::test]
async fn the_form_asks_for_private_sessions_and_leaves_a_services_times_in_utc() {
    let app = Fixture::start().await;
    app.database.execute("UPDATE spinslip.accounts SET time_zone = 'Asia/Tokyo'").await;
    let history = sample_export("more/spotify_private.json");
    let files = [("a.json", &history[..]), ("b.json", &history[..])];
    let form = open(&app, "transfer").await.form("Import").tick("dry_run", "on");
    let page = form.upload(&files).await;
    assert!(page.text().contains("b.json: 4 read, 0 new, 2 duplicate, 2 skipped"));
    assert!(!page.text().contains("--include-private"));
    let page = page.form("Import").tick("include_private", "on").upload(&files[..1]).await;
    assert_eq!(page.notices(), ["a.json: 4 read, 4 new, 0 duplicate, 0 skipped"]);
    assert_eq!(page.attributes("[checked]", "name"), ["include_private"]);

    let page = page.form("Import").upload(&[("c.csv", b"Ana,Ports,Tide,05 Jan 2025 12:00")]).await;
    assert_eq!(app.phone.stored_plays().await[0]["seen_at"], "2025-01-05T12:00:00Z");
    let download = page.browser.get("/admin/export?format=listenbrainz-zip").await;
    assert_eq!(download.header("content-type"), "application/zip");
    assert!(download.text.contains("listens/2025/1.jsonl"));
}
