//! What goes out comes back exactly, and is safe wherever it is opened.

use serde_json::{Value, json};

use crate::harness::*;

async fn fill(app: &Fixture) {
    let mut full = play_at(1, "=1+1, \"Tide\"\n👩‍👩‍👧", 0);
    for (field, value) in [
        ("seen_at", "1999-07-27T18:04:05.120001Z"),
        ("track_id", "@1"),
        ("album", "-"),
        ("url", "x:1"),
        ("artwork_url", "y:{w}"),
        ("isrc", "z"),
    ] {
        full[field] = json!(value);
    }
    full["artists"] = json!(["Ana", "Bo"]);
    full["release_mbid"] = json!(uuid::Uuid::from_u128(7));
    let batch =
        [with(full, "duration_ms", 0), play_at(2, "Twin", 0), play_at(3, "Twin", 2), play(4)];
    app.phone.ingest(json!({"plays": batch, "song_stats": stats(0..3)})).await.json(200);
    app.delete_play(&play(4)).await;
    app.import(sample_export("endsong_0.json"), &[]).await;
}

/// Every stored column that is not the database's own bookkeeping.
async fn contents(app: &Fixture, account: &str) -> Vec<String> {
    let rows = |table| {
        format!(
            "SELECT to_jsonb(row) - 'account_id' - 'import_id' - 'reported_at' FROM spinslip.{table} row
             WHERE account_id = (SELECT id FROM spinslip.accounts WHERE name = '{account}')"
        )
    };
    app.database
        .column(&format!("{} UNION ALL {} ORDER BY 1", rows("plays"), rows("song_stats")))
        .await
}

#[tokio::test]
async fn an_export_is_restored_exactly_on_another_server_and_account() {
    let (app, elsewhere) = (Fixture::start().await, Fixture::start().await);
    fill(&app).await;
    let folder = scratch_dir();
    let path = folder.path().join("export.jsonl");
    app.run(&["export", "--output", path.to_str().unwrap()]).await.success();
    let export = std::fs::read_to_string(path).unwrap();

    let phone = elsewhere.server.new_account("other").await;
    let report = elsewhere.import(&export, &["--account", "other"]).await;
    assert_eq!([&report["inserted"], &report["song_stats"], &report["deletions"]], [7, 3, 1]);
    assert_eq!(contents(&elsewhere, "other").await, contents(&app, "me").await);
    assert_eq!(phone.send_plays(&[play(4)]).await.summary(), "0 new, 1 dup");

    phone.ingest(json!({"song_stats": [with(stat(1), "play_count", 99)]})).await.json(200);
    assert_eq!(elsewhere.import(&export, &["--account", "other"]).await["inserted"], 0);
    elsewhere
        .run(&["import", "--account", "other", "--undo", &report["import_id"].to_string()])
        .await
        .success();
    let left = contents(&elsewhere, "other").await;
    assert!(left.len() == 1 && left[0].contains("\"play_count\": 99"), "{left:?}");

    let without_trailer = export.trim_end().rsplit_once('\n').unwrap().0;
    elsewhere.try_import(without_trailer, &[]).await.assert_error("cut short");
    let damaged = [b"{\"note\":\"\xff\",", &export.as_bytes()[1..]].concat();
    elsewhere.try_import(damaged, &[]).await.assert_error("first line is damaged");
}

#[tokio::test]
async fn a_version_1_export_still_opens() {
    let app = Fixture::start().await;
    let records = [
        r#"{"type":"play","id":"00000000-0000-0000-0000-000000000001","title":"T","artist":"A","album":"B","track_id":"1","duration_ms":2,"artwork_url":"a:","url":"u:","isrc":"i","seen_at":"2024-01-01T00:00:00.000001Z","source":"koito","played_ms":3}"#,
        r#"{"type":"song_stat","track_id":"1","title":"T","artist":"A","album":null,"play_count":4,"last_played_at":"2024-01-01T00:00:00Z"}"#,
        r#"{"type":"deletion","id":"00000000-0000-0000-0000-000000000002","seen_at":"2024-01-02T00:00:00Z","source":"ingest"}"#,
        r#"{"records":3,"type":"end"}"#,
    ];
    let header = r#"{"account":"me","exported_at":"2026-01-01T00:00:00Z","spinslip_export":1}"#;
    app.import(format!("{header}\n{}\n", records.join("\n")), &[]).await;

    let parsed = |line: &str| serde_json::from_str::<Value>(line).unwrap();
    assert!(
        app.run(&["export"]).await.success().lines().skip(1).map(parsed).eq(records.map(parsed))
    );
}

#[tokio::test]
async fn csv_holds_no_formula_and_both_other_formats_come_back_as_the_same_plays() {
    let app = Fixture::start().await;
    fill(&app).await;
    let table = app.run(&["export", "--format", "csv"]).await.stdout;
    let rows: Vec<_> =
        csv::Reader::from_reader(table.as_bytes()).into_records().map(Result::unwrap).collect();
    assert_eq!((rows.len(), &rows[0][2]), (6, "'=1+1, \"Tide\"\n👩‍👩‍👧"));
    assert!(!rows.iter().flatten().any(|cell| cell.starts_with(['=', '+', '-', '@'])));

    let listens = app.run(&["export", "--format", "listenbrainz"]).await.stdout;
    let expected = json!({"listened_at": 1_704_067_200, "track_metadata": {"artist_name": "The Harbour Lights", "track_name": "Twin", "additional_info": {}}});
    assert_eq!(serde_json::from_str::<Value>(listens.lines().last().unwrap()).unwrap(), expected);
    for export in [table.replace("1999-", "2009-"), listens] {
        assert_eq!(app.import(export, &[]).await["duplicates"], 5);
    }
    assert_eq!(app.database.count("spinslip.plays WHERE title LIKE '=1+1%'").await, 2);
}

#[tokio::test]
async fn the_listenbrainz_zip_has_a_file_of_listens_for_each_month() {
    let (app, folder) = (Fixture::start().await, scratch_dir());
    let path = folder.path().join("export.zip");
    let exported = async || {
        let flags = ["export", "--format", "listenbrainz-zip", "-o", path.to_str().unwrap()];
        app.run(&flags).await.success();
        zip::ZipArchive::new(std::fs::File::open(&path).unwrap()).unwrap()
    };
    assert_eq!(exported().await.len(), 1);

    let played = |number, time, duration_ms| {
        with(with(play(number), "seen_at", time), "duration_ms", duration_ms)
    };
    let plays = [
        played(1, "2023-12-31T23:59:59Z", 1000),
        played(2, "2024-01-01T00:00:00Z", 0),
        played(3, "2024-01-31T00:00:00Z", 2000),
    ];
    app.phone.send_plays(&plays).await.json(200);
    let mut zip = exported().await;
    let mut durations = |name| -> Vec<Option<Value>> {
        let lines = std::io::read_to_string(zip.by_name(name).unwrap()).unwrap();
        let listens = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        listens
            .map(|it| it["track_metadata"]["additional_info"].get("duration_ms").cloned())
            .collect()
    };
    assert_eq!(durations("listens/2023/12.jsonl"), [Some(json!(1000))]);
    assert_eq!(durations("listens/2024/1.jsonl"), [None, Some(json!(2000))]);
    assert_eq!(zip.len(), 3);

    let report = app.import(std::fs::read(&path).unwrap(), &[]).await;
    assert_eq!([&report["format"], &report["duplicates"]], [&json!("listenbrainz_zip"), &json!(3)]);
    assert_eq!(report["warnings"], json!([]));
    let lines = app.run(&["export", "--format", "listenbrainz"]).await.stdout;
    assert!(!lines.contains("\"duration_ms\":0"), "{lines}");
}

#[tokio::test]
async fn the_listenbrainz_zip_has_each_listen_once_as_corrected_and_the_loves() {
    let (app, folder) = (Fixture::start().await, scratch_dir());
    // They come in threes, so that a page ends among listens that share a time.
    let rows = |delay: i64| {
        String::from_iter(
            (0..1200).map(|n| format!("{},Ana,T{n}\n", 1_704_067_200 + n / 3 * 600 + delay)),
        )
    };
    app.import(format!("uts,artist,track\n{}", rows(0)), &[]).await;
    assert_eq!(app.import(format!("time,artist,track\n{}", rows(2)), &[]).await["matched"], 1200);
    let correction = json!({"type": "correction", "id": uuid::Uuid::from_u128(1), "match": {"artist": "Ana"}, "set": {"artist": "Anna"}, "created_at": "2024-01-01T00:00:00Z"});
    let mbid = uuid::Uuid::from_u128(2);
    let love = json!({"type": "love", "id": mbid, "score": 1, "recording_mbid": mbid, "changed_at": "2024-01-01T00:00:00Z"});
    let (header, trailer) = (json!({"spinslip_export": 4}), json!({"type": "end", "records": 2}));
    app.import(format!("{header}\n{correction}\n{love}\n{trailer}"), &[]).await;

    let path = folder.path().join("export.zip");
    let flags = ["export", "--format", "listenbrainz-zip", "-o", path.to_str().unwrap()];
    app.run(&flags).await.success();
    let mut zip = zip::ZipArchive::new(std::fs::File::open(&path).unwrap()).unwrap();
    let mut lines = |name| -> Vec<Value> {
        let text = std::io::read_to_string(zip.by_name(name).unwrap()).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let listens = lines("listens/2024/1.jsonl");
    assert!(listens.is_sorted_by_key(|it| it["listened_at"].as_i64()));
    assert!(listens.iter().all(|it| it["track_metadata"]["artist_name"] == "Anna"));
    let titles = listens.iter().map(|it| it["track_metadata"]["track_name"].as_str());
    assert_eq!([listens.len(), std::collections::BTreeSet::from_iter(titles).len()], [1200; 2]);
    let feedback = json!({"recording_msid": null, "recording_mbid": mbid, "score": 1, "created": 1_704_067_200});
    assert_eq!(lines("feedback.jsonl"), [feedback]);
}
