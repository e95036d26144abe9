//! Counting goes on beside plays and the card, survives a crash, and leaves nothing behind.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::harness::*;

const DERIVED: [&str; 7] = [
    "placements",
    "spellings",
    "entities",
    "day_counts",
    "spelling_years",
    "sender_days",
    "histogram",
];
const COUNTING_LOCK: &str = "SELECT pg_advisory_xact_lock(spinslip.counting_lock(1))";

async fn summary(phone: &Api) -> Value {
    phone.get("/v1/summary").await.json(200)
}

async fn assert_nothing_is_derived(app: &Fixture) {
    for table in DERIVED {
        assert_eq!(app.database.count(&format!("spinslip.{table}")).await, 0, "{table}");
    }
}

fn history(plays: usize, seconds_apart: usize) -> String {
    (0..plays).fold("artist,title,uts\n".to_owned(), |file, n| {
        file + &format!(
            "Artist {},Track {},{}\n",
            n % 7,
            n % 1000,
            1_600_000_000 + n * seconds_apart
        )
    })
}

#[tokio::test]
async fn the_job_counts_while_nobody_reads() {
    let app = Fixture::start().await;
    app.phone.send_plays(&[play(1), play(1441)]).await.json(200);
    until("they are counted", async || app.database.count("spinslip.listens").await == 2).await;
    assert_eq!(app.database.count("spinslip.changed_days").await, 0);
}

#[tokio::test]
async fn the_marks_of_a_backlog_do_not_pile_up() {
    let app = Fixture::start().await;
    let (mut sent, mut marks) = (0, 0);
    until("the marks are fewer", async || {
        let days: Vec<_> = (0..20).map(|day| play(day * 1440 + sent % 1440)).collect();
        let days = days.into_iter().map(|it| with(it, "id", uuid::Uuid::new_v4().to_string()));
        app.phone.send_plays(&days.collect::<Vec<_>>()).await.json(200);
        sent += 1;
        let now = app.database.count("spinslip.changed_days").await;
        now < std::mem::replace(&mut marks, now)
    })
    .await;
    assert_eq!(summary(&app.phone).await["listens"], 20 * sent.min(1440));
}

#[tokio::test]
async fn plays_and_the_card_go_on_while_counting_is_held_up_and_a_chart_waits() {
    let app = Fixture::start().await;
    let lock = app.database.hold(COUNTING_LOCK).await;
    app.phone.send_plays(&[play(1)]).await.json(200);
    let meanwhile = async {
        app.database.until_sessions_wait_for_locks(1).await;
        app.server.phone("me").await.send_plays(&[play_at(2, "Track 1", 62_000)]).await.json(200);
        app.phone.send_plays(&[play(3)]).await.json(200);
        assert_eq!(app.server.visitor.card("/now.json", "title").await, ["Track 3", "Track 1"]);
        drop(lock);
    };
    assert_eq!(tokio::join!(summary(&app.phone), meanwhile).0["listens"], 2);
}

#[tokio::test]
async fn a_database_that_refuses_the_count_gives_no_stale_chart_and_still_a_true_card() {
    let app = Fixture::start().await;
    app.phone.send_plays(&plays(0..3)).await.json(200);
    summary(&app.phone).await;
    app.database
        .execute("ALTER TABLE spinslip.entities ADD CONSTRAINT few CHECK (listens < 4)")
        .await;
    app.phone.send_plays(&plays(3..5)).await.json(200);
    app.phone.get("/v1/top/artists").await.error(503);
    assert_eq!(app.server.visitor.card("/now.json", "title").await.len(), 5);
    app.database.execute("ALTER TABLE spinslip.entities DROP CONSTRAINT few").await;
    assert_eq!(app.phone.get("/v1/top/artists").await.json(200)["top"][0]["plays"], 5);
}

#[tokio::test]
async fn a_rebuild_that_is_killed_is_finished_by_the_next_reader() {
    let app = Fixture::start().await;
    app.import(history(300, 40_000), &[]).await;
    let before = app.phone.get("/v1/top/tracks?limit=1000").await.json(200);
    app.database.remove_the_counting_job().await;
    app.database
        .execute(
            "CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
             CREATE TRIGGER wait AFTER INSERT ON spinslip.day_counts EXECUTE FUNCTION wait()",
        )
        .await;
    let lock = app.database.hold("SELECT pg_advisory_xact_lock(1)").await;
    let mut rebuild =
        Process::spawn(spinslip(&["rebuild"]).env("DATABASE_URL", app.database.url.as_str()));
    app.database.until_sessions_wait_for_locks(1).await;
    rebuild.signal(Signal::SIGKILL);
    rebuild.wait().await;
    assert_nothing_is_derived(&app).await;
    assert_eq!(app.server.visitor.card("/now.json?limit=1", "title").await, ["Track 299"]);
    drop(lock);
    assert_eq!(app.phone.get("/v1/top/tracks?limit=1000").await.json(200), before);
}

#[tokio::test]
async fn two_senders_are_joined_across_the_pages_of_a_crowded_day() {
    let app = Fixture::start().await;
    app.import(history(6000, 5), &[]).await;
    let rounded = (0..6000).fold("artist,title,time\n".to_owned(), |file, n| {
        file + &format!("Artist {},Track {},{}\n", n % 7, n % 1000, 1_600_000_033 + n * 5)
    });
    let second = app.import(rounded, &[]).await;
    assert_eq!((&second["inserted"], &second["matched"]), (&json!(0), &json!(6000)));
    assert_eq!(summary(&app.phone).await["listens"], 6000);
    assert_eq!(app.database.count("spinslip.plays").await, 12_000);
}

#[tokio::test]
async fn a_card_reaches_past_more_hidden_plays_than_it_reads_itself() {
    let app = Fixture::start().await;
    app.phone.send_plays(&[with(play(1), "seen_at", "2010-01-01T00:00:00Z")]).await.json(200);
    app.import(history(5100, 300), &[]).await;
    app.run(&["correction", "add", "--sender", "lastfm_export", "--hide"]).await.success();
    app.phone.send_plays(&[play(2)]).await.json(200);
    assert_eq!(app.server.visitor.card("/now.json", "title").await, ["Track 2", "Track 1"]);
}

#[tokio::test]
async fn many_rare_spellings_together_can_lead() {
    let app = Fixture::start().await;
    let rivals = (0..20).map(|n| with(play(n), "artist", format!("Rival {}", n % 5)));
    app.phone.send_plays(&rivals.collect::<Vec<_>>()).await.json(200);
    for (n, artist) in ["ABC", "Abc", "aBc", "abC", "abc"].into_iter().enumerate() {
        app.phone.send_plays(&[with(play(100 + n), "artist", artist)]).await.json(200);
        let top = app.phone.get("/v1/top/artists").await.json(200);
        assert_eq!(top["top"][0]["name"], if n < 3 { "Rival 0" } else { "ABC" });
    }
}

#[tokio::test]
async fn an_undone_import_and_a_deleted_account_leave_nothing_derived() {
    let app = Fixture::start().await;
    let import = app.import(history(800, 86_400), &[]).await;
    assert_eq!(app.database.count("spinslip.listens").await, 800);
    app.undo(&import).await;
    assert_nothing_is_derived(&app).await;

    app.phone.send_plays(&[play(1)]).await.json(200);
    summary(&app.phone).await;
    app.phone.send_plays(&[play(2)]).await.json(200);
    assert_eq!(app.server.admin.delete("/admin/v1/accounts/me").await.status, 204);
    assert_nothing_is_derived(&app).await;
    assert_eq!(app.database.count("spinslip.changed_days").await, 0);
}

#[tokio::test]
async fn no_table_keeps_a_deleted_plays_names() {
    let app = Fixture::start().await;
    let secret = json!({"id": play(1)["id"], "seen_at": play(1)["seen_at"],
        "artist": "Secret Singer", "title": "Secret Song", "album": "Secret Salt"});
    app.phone.send_plays(std::slice::from_ref(&secret)).await.json(200);
    let tables = async || {
        summary(&app.phone).await;
        let mut telling = Vec::new();
        for table in DERIVED.into_iter().chain(["plays", "tombstones"]) {
            let rows = format!("spinslip.{table} whole WHERE whole::text ILIKE '%secret%'");
            telling.extend((app.database.count(&rows).await > 0).then_some(table));
        }
        telling
    };
    assert_eq!(tables().await, ["spellings", "entities", "plays"]);
    app.delete_play(&secret).await;
    assert_eq!(tables().await, [""; 0]);
}

#[tokio::test]
async fn counting_into_a_table_that_was_vacuumed_empty_reads_each_row_only_a_few_times() {
    let database = Database::create().await;
    let (folder, tracks) = (scratch_dir(), 5000);
    let rows = (0..tracks).map(|n| format!("Ana,Track {n},{}\n", 1_704_067_200 + n * 300));
    let file = folder.path().join("history.csv");
    std::fs::write(&file, format!("artist,title,time\n{}", String::from_iter(rows))).unwrap();
    database.run(&["import", file.to_str().unwrap()]).await.success();
    database.execute("DELETE FROM spinslip.entities").await;
    database.execute("VACUUM (ANALYZE, TRUNCATE false) spinslip.entities").await;
    database.run(&["rebuild"]).await.success();

    let query = format!(
        "SELECT idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'entities' AND n_tup_ins >= 2 * {tracks}"
    );
    let rows_read =
        eventually("the session has reported", async || database.column(&query).await.pop()).await;
    assert!(rows_read.parse::<usize>().unwrap() < 20 * tracks, "{rows_read}");
}
