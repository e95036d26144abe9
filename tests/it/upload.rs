//! Import and export on the owner's pages.

use reqwest::Method;

use crate::harness::*;

async fn upload(owner: &Owner, form_key: &str, file: &[u8]) -> Reply {
    let part = |disposition: &str| {
        format!("--edge\r\nContent-Disposition: form-data; {disposition}\r\n\r\n")
    };
    let before = format!(
        "{}{form_key}\r\n{}",
        part("name=form_key"),
        part("name=files; filename=\"<b>.log\"")
    );
    let after = format!("\r\n{}Europe/Berlin\r\n--edge--\r\n", part("name=time_zone"));
    let request = owner
        .browser
        .request(Method::POST, "/admin/upload")
        .header("content-type", "multipart/form-data; boundary=edge");
    Reply::to(request.body([before.as_bytes(), file, after.as_bytes()].concat())).await
}

#[tokio::test]
async fn a_file_is_uploaded_downloaded_and_undone() {
    let app = Fixture::start().await;
    let owner = Owner::sign_in(&app).await;
    // Larger than any other route takes.
    let log = [sample_export("rockbox.scrobbler.log"), vec![b'\n'; 11 << 20]].concat();
    assert_eq!(upload(&owner, "another site's guess", &log).await.status, 403);
    assert!(
        upload(&owner, &owner.form_key, b"hello").await.text.contains("not a listening history")
    );

    let page = upload(&owner, &owner.form_key, &log).await;
    assert!(
        page.text.contains("8 read, 4 new, 0 duplicate, 4 skipped")
            && !page.text.contains("<b>.log")
    );
    assert!(page.text.contains("<option selected>Europe/Berlin<"));
    assert!(page.text.contains("set the time zone.") && !page.text.contains("--time-zone"));
    assert_eq!(app.phone.stored_plays().await[3]["seen_at"], "2024-07-01T16:00:00Z");

    assert_eq!(app.phone.get("/admin/export?format=csv").await.status, 303);
    let download = owner.page("export?format=jsonl").await;
    assert!(
        download.header("content-disposition").starts_with("attachment; filename=\"spinslip-me-")
    );
    assert_eq!(app.import(&download.text, &["--dry-run"]).await["duplicates"], 4);

    let id = page.between("name=\"id\" value=\"", "\"").remove(0);
    assert!(owner.submit("transfer", &[("id", &id)]).await.text.contains("Removed 4 plays"));
}
