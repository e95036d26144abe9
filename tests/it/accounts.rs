//! Creating, changing and deleting accounts.

use insta::{assert_json_snapshot, assert_snapshot};
use serde_json::{Value, json};

use crate::harness::*;

const ACCOUNTS: &str = "/admin/v1/accounts";

#[tokio::test]
async fn an_account_starts_public_and_changes_only_what_is_named() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    let admin = &app.server.admin;
    let created = admin.post(ACCOUNTS, json!({"name": "side-b2"})).await.json(201);
    assert_json_snapshot!("created", created);
    admin.post(ACCOUNTS, json!({"name": "side-b2"})).await.error(409);

    let path = format!("{ACCOUNTS}/side-b2");
    admin.patch(&path, json!({"time_zone": "europe/oslo"})).await.json(200);
    let changed = admin.patch(&path, json!({"public": false})).await.json(200);
    assert_json_snapshot!("changed", changed);
    assert_eq!(admin.get(ACCOUNTS).await.json(200)["accounts"][1], changed);
}

#[tokio::test]
async fn bad_input_gets_a_clear_400() {
    let _filters = snapshot_filters();
    let app = Fixture::start().await;
    let admin = &app.server.admin;
    let mut refusals = String::new();
    let mut note =
        |body: &Value, reply: Reply| refusals += &format!("{body} -> {}\n", reply.error(400));
    for name in ["", "Upper", "a b", "a/b", "é", "a\0", &"a".repeat(33)] {
        let account = json!({"name": name});
        note(&account, admin.post(ACCOUNTS, account.clone()).await);
    }
    for change in [
        json!({"time_zone": "Mars/Olympus"}),
        json!({"public": "no"}),
        json!({"publik": false}),
        json!([false, null]),
    ] {
        note(&change, admin.patch(&format!("{ACCOUNTS}/me"), change.clone()).await);
    }
    let token = json!({"label": "a\0"});
    note(&token, admin.post(&format!("{ACCOUNTS}/me/tokens"), token.clone()).await);
    assert_snapshot!("refusals", refusals);
    admin.patch(&format!("{ACCOUNTS}/nobody"), json!({})).await.error(404);
}

#[tokio::test]
async fn deleting_an_account_deletes_all_its_data_and_no_others() {
    let app = Fixture::start().await;
    let other = app.server.new_account("other").await;
    for phone in [&app.phone, &other] {
        phone.ingest(json!({"plays": [play(1)], "song_stats": [stat(1)]})).await.json(200);
        phone.ingest(json!({})).await.error(400);
    }
    assert_eq!(app.server.admin.delete(&format!("{ACCOUNTS}/other")).await.status, 204);

    let tables =
        "SELECT table_name FROM information_schema.columns WHERE column_name = 'account_id'";
    let tables = app.database.column(tables).await;
    assert!(tables.len() >= 5, "{tables:?}");
    for table in tables {
        assert_eq!(
            app.database.count(&format!("spinslip.{table} WHERE account_id <> 1")).await,
            0,
            "{table}"
        );
    }
    assert_eq!(app.phone.stored_plays().await.len(), 1);

    let successor = app.server.new_account("other").await;
    other.send_plays(&[play(1)]).await.error(401);
    assert_eq!(successor.send_plays(&[play(1)]).await.summary(), "1 new, 0 dup");
}
