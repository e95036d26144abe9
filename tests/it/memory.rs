//! The worst input that is let in fits under a small server's memory cap, or is refused.

use std::os::unix::process::CommandExt;
use std::process::Command;

use futures_util::future::join_all;
use nix::sys::resource::{Resource, setrlimit};
use reqwest::Method;

use crate::harness::*;

const MIB: u64 = 1 << 20;
const LARGEST_BODY: usize = 10_240_000;

fn capped(command: &mut Command, resource: Resource, bytes: u64) -> &mut Command {
    // SAFETY: `setrlimit` allocates nothing and takes no lock, so it may run between fork and exec.
    unsafe { command.pre_exec(move || Ok(setrlimit(resource, bytes, bytes)?)) }
}

/// The largest body of this shape that ListenBrainz's route takes.
fn body(start: &str, repeated: &[u8], end: &str) -> Vec<u8> {
    let times = (LARGEST_BODY - start.len() - end.len()) / repeated.len();
    [start.as_bytes(), &repeated.repeat(times), end.as_bytes()].concat()
}

#[tokio::test]
async fn three_bad_listenbrainz_bodies_at_once_fit_in_256_mib() {
    let database = Database::create().await;
    let mut command = Server::command();
    // Each thread's stack counts against the cap, so their number must not depend on the machine.
    command.env("DATABASE_URL", database.url.as_str()).env("TOKIO_WORKER_THREADS", "3");
    let mut server = Server::start(capped(&mut command, Resource::RLIMIT_DATA, 256 * MIB)).await;
    let mut players = Vec::new();
    for name in ["a", "b", "c"] {
        server.new_account(name).await;
        players.push(server.visitor.as_player(&server.new_token(name).await.0));
    }

    let long_name = format!(r#"{{"track_metadata":{{"track_name":"{}"}}}},"#, r#"\""#.repeat(500));
    for (body, status) in [
        (body(r#"{"payload":["#, b"0,", "0]}"), 400),
        (body(r#"{"payload":["#, long_name.as_bytes(), "0]}"), 200),
        (body(r#"{"payload":[{"track_metadata":{"track_name":""#, br#"\""#, r#""}}]}"#), 200),
        (body(r#"{"payload":[{"#, br#""":0,"#, r#""":0}]}"#), 200),
    ] {
        let send = async |player: &Api| {
            // A busy debug build can take longer than the database's time limit.
            eventually("the body is answered", async || {
                let request = player.request(Method::POST, "/1/submit-listens").body(body.clone());
                Some(Reply::to(request).await.status).filter(|status| *status != 503)
            })
            .await
        };
        assert_eq!(join_all(players.iter().map(send)).await, [status; 3]);
    }
    assert_eq!(server.process.exit_status(), None);
    assert_eq!(database.count("spinslip.rejected_batches").await, 12);
}

/// Imports with 96 MiB of memory, and no temporary file over 160 MiB.
async fn import_capped(contents: &[u8]) -> Finished {
    let (database, folder) = (Database::create().await, scratch_dir());
    let path = folder.path().join("file");
    std::fs::write(&path, contents).unwrap();
    let mut command = spinslip(&["import", path.to_str().unwrap()]);
    command.env("DATABASE_URL", database.url.as_str()).env("TOKIO_WORKER_THREADS", "2");
    capped(&mut command, Resource::RLIMIT_DATA, 96 * MIB);
    let finished = Process::run(capped(&mut command, Resource::RLIMIT_FSIZE, 160 * MIB)).await;
    assert_eq!(database.count("spinslip.plays").await, 0, "{finished:?}");
    finished
}

#[tokio::test]
async fn a_huge_row_is_refused() {
    let file = format!("artist,title,time\nA{}\n", ",".repeat(15 << 20));
    import_capped(file.as_bytes()).await.assert_error("a row is over 1 MiB");
}

#[tokio::test]
async fn a_zip_bomb_is_refused_before_it_is_unpacked() {
    let inner = [b"PK\x03\x04".as_slice(), &vec![0; 200 << 20]].concat();
    let bomb = zip_of(&[("inner.zip", &inner)]);
    import_capped(&bomb).await.assert_error("far more than a history of its size would");
}

#[tokio::test]
async fn a_small_file_that_makes_huge_plays_is_refused() {
    let name = "x".repeat(4000);
    let rows = (1..=4).map(|day| format!("2024010{day},0,1440,{name} - {name}\n"));
    let file =
        format!("Date Played,Hours,Play Count,Track Description\n{}", rows.collect::<String>());
    import_capped(file.as_bytes()).await.assert_error("far more than a history of its size would");
}

#[tokio::test]
async fn a_backup_and_a_restore_of_twice_their_memory_fit() {
    let (source, target, folder) =
        (Database::create().await, Database::create().await, scratch_dir());
    source.run(&["account", "list"]).await.success();
    let rows = "INSERT INTO spinslip.song_stats (account_id, track_id_sha256, track_id, title, artist, play_count, reported_at)
        SELECT 1, int4send(n), n, repeat('x', 4096), 'Ana', 1, now() FROM generate_series(1, 24576) n";
    source.execute(rows).await;
    let path = folder.path().join("file");
    for (command, database) in [("backup", &source), ("restore", &target)] {
        let mut command = spinslip(&[command, path.to_str().unwrap()]);
        command.env("DATABASE_URL", database.url.as_str()).env("TOKIO_WORKER_THREADS", "2");
        Process::run(capped(&mut command, Resource::RLIMIT_DATA, 48 * MIB)).await.success();
    }
    assert_eq!(target.count("spinslip.song_stats").await, 24576);
}
