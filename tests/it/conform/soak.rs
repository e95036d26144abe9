//! Real clients and spools under seeded faults: every acknowledged play ends up stored once.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::{Router, body::Body};
use nix::sys::signal::{Signal, kill};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::serve;
use crate::harness::*;
use crate::private_postgres::postmaster;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    KillClient,
    KillServer,
    KillPostgres,
    ServerDown,
    CutLink,
    LoseReply,
    RotateToken,
}
use Fault::*;

/// Where the proxy sends, and the fault of the moment.
type Route = Arc<Mutex<(Api, Option<Fault>)>>;

/// A `hasty` proxy makes a server that replies before it commits.
async fn proxy(route: Route, hasty: bool) -> String {
    let relay = async move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
        let (upstream, fault) = route.lock().unwrap().clone();
        let count = serde_json::from_str::<Value>(&body)
            .ok()
            .and_then(|it| Some(it["plays"].as_array()?.len()));
        let forward =
            Reply::try_to(upstream.request(method, &uri.to_string()).headers(headers).body(body));
        if let Some(count @ 1..) = count.filter(|_| hasty) {
            tokio::spawn(forward);
            let receipt =
                json!({"inserted": count, "duplicates": 0, "song_stats": 0, "summary": ""});
            return (StatusCode::OK, Body::from(receipt.to_string()));
        }
        let reply = if fault == Some(CutLink) { None } else { forward.await.ok() };
        match reply.filter(|_| fault != Some(LoseReply)) {
            Some(reply) => (StatusCode::from_u16(reply.status).unwrap(), Body::from(reply.text)),
            // A body that fails makes hyper drop the connection.
            None => (
                StatusCode::OK,
                Body::from_stream(futures_util::stream::iter([Err::<String, _>("cut")])),
            ),
        }
    };
    serve(Router::new().fallback(relay)).await
}

fn client(home: &Path, arguments: &[&str]) -> Command {
    let mut command = spinslip(arguments);
    command.env("SPINSLIP_STATE_DIR", home.join("state")).env("SPINSLIP_NO_DRAIN", "1");
    command
}

async fn login(home: &Path, url: &str, token: &str) {
    fs::write(home.join("token"), token).unwrap();
    let mut command = client(home, &["login", "--server", url, "--token-stdin"]);
    Process::run(command.stdin(File::open(home.join("token")).unwrap())).await.success();
}

/// The plays acknowledged and the plays stored, each as sorted lines.
async fn soak(seed: u64, cycles: u64, hasty: bool) -> (Vec<String>, Vec<String>) {
    let (mut random, folder) = (StdRng::seed_from_u64(seed), scratch_dir());
    let mut server = Server::in_folder(folder.path()).await;
    let (mut token, mut token_id) = server.new_token("me").await;
    let route = Route::new(Mutex::new((server.visitor.clone(), None)));
    let (url, homes) = (proxy(route.clone(), hasty).await, [scratch_dir(), scratch_dir()]);
    let homes = homes.each_ref().map(|home| home.path());
    for home in homes {
        login(home, &url, &token).await;
    }
    let mut acknowledged = BTreeSet::new();
    let mut faults =
        [KillClient, KillServer, KillPostgres, ServerDown, CutLink, LoseReply, RotateToken]
            .repeat(cycles as usize);
    faults.shuffle(&mut random);
    for fault in faults {
        eprintln!("seed {seed}: {fault:?}");
        for home in homes.repeat(random.random_range(1..5)) {
            let (title, at) = (
                format!("Track {}", random.random::<u64>()),
                format!("2024-01-01T00:00:{}Z", random.random_range(10..60)),
            );
            let post = Process::run(&mut client(
                home,
                &["post", "--artist", "A", "--title", &title, "--at", &at],
            ))
            .await;
            acknowledged.insert(format!("{} A {title} {at}", post.success()));
        }
        route.lock().unwrap().1 = Some(fault);
        if fault == ServerDown {
            server.process.signal(Signal::SIGKILL);
            server.process.wait().await;
        } else if fault == RotateToken {
            let new = server
                .admin
                .post(&format!("/admin/v1/accounts/me/tokens/{token_id}/rotate"), json!({}))
                .await
                .json(201);
            [token, token_id] =
                ["token", "id"].map(|field| new[field].as_str().unwrap().to_owned());
        }
        let mut flushes = homes.map(|home| Process::spawn(&mut client(home, &["flush"])));
        tokio::time::sleep(Duration::from_millis(random.random_range(0..40))).await;
        match fault {
            KillClient => flushes.iter().for_each(|flush| flush.signal(Signal::SIGKILL)),
            KillServer => server.process.signal(Signal::SIGKILL),
            KillPostgres => kill(postmaster(folder.path()), Signal::SIGKILL).unwrap(),
            _ => {}
        }
        for flush in &mut flushes {
            flush.wait().await;
        }
        // A restart after a PostgreSQL kill too, so that the next fault meets a recovered database.
        if matches!(fault, KillServer | ServerDown | KillPostgres) {
            drop(server);
            server = Server::in_folder(folder.path()).await;
        }
        *route.lock().unwrap() = (server.visitor.clone(), None);
        until("the server is ready", async || server.visitor.get("/readyz").await.status == 200)
            .await;
        for home in homes.iter().filter(|_| fault == RotateToken) {
            login(home, &url, &token).await;
        }
    }
    for home in homes {
        until("the spool is empty", async || {
            Process::run(&mut client(home, &["flush"])).await.status.success()
        })
        .await;
    }
    let line = |play: &Value| {
        ["id", "artist", "title", "seen_at"]
            .map(|field| play[field].as_str().unwrap())
            .join(" ")
            .replace(".000Z", "Z")
    };
    let mut stored: Vec<_> =
        server.visitor.with_token(&token).stored_plays().await.iter().map(line).collect();
    stored.sort();
    server.stop().await;
    (acknowledged.into_iter().collect(), stored)
}

#[tokio::test]
async fn every_acknowledged_play_is_stored_once_and_unaltered() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().expect(name));
    let seed = setting("SOAK_SEED", 1);
    let (acknowledged, stored) = soak(seed, setting("SOAK_CYCLES", 2), false).await;
    assert!(!acknowledged.is_empty());
    assert_eq!(stored, acknowledged, "seed {seed}");
}

#[tokio::test]
async fn a_reply_before_the_commit_shows_as_lost_plays() {
    let (acknowledged, stored) = soak(1, 1, true).await;
    assert!(stored.len() < acknowledged.len());
    assert!(stored.iter().all(|play| acknowledged.contains(play)));
}
