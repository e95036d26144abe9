//! The private PostgreSQL: durable, shared with commands, and never left behind.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use futures_util::future::join_all;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, User, geteuid};

use crate::harness::*;

pub fn postmaster(data_dir: &Path) -> Pid {
    let pid_file = fs::read_to_string(data_dir.join("postgres/data/postmaster.pid")).unwrap();
    Pid::from_raw(pid_file.lines().next().unwrap().parse().unwrap())
}

#[tokio::test]
async fn it_is_durable_whatever_its_configuration_says_and_opens_no_port() {
    let folder = scratch_dir();
    run_in(folder.path(), &["account", "list"]).await.success();
    let unsafe_settings = "fsync=off\nsynchronous_commit=off\nfull_page_writes=off\n";
    fs::write(folder.path().join("postgres/data/postgresql.auto.conf"), unsafe_settings).unwrap();

    let server = Server::in_folder(folder.path()).await;
    let settings = "SELECT setting FROM pg_settings WHERE name IN
        ('data_checksums', 'fsync', 'full_page_writes', 'listen_addresses', 'synchronous_commit') ORDER BY name";
    let database = Database { url: private_database_url(folder.path()) };
    assert_eq!(database.column(settings).await, ["on", "on", "on", "", "on"]);
    assert_eq!(
        folder.path().join("postgres").metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );

    let pid = postmaster(folder.path());
    server.stop().await;
    assert!(!is_alive(pid));
}

#[tokio::test]
async fn an_awkward_or_long_folder_name_works_with_the_server_up_or_down() {
    let folder = scratch_dir();
    for name in ["Application Support/it's \"$a\", [b]", &"a long name ".repeat(12)] {
        let data_dir = folder.path().join(name);
        let token = run_in(&data_dir, &["token", "create"]).await;
        assert!(!data_dir.join("postgres/data/postmaster.pid").exists());

        let server = Server::in_folder(&data_dir).await;
        server.visitor.with_token(token.success()).send_plays(&[play(1)]).await.json(200);
        run_in(&data_dir, &["account", "create", "other"]).await.success();
        assert_eq!(server.visitor.get("/u/other/now").await.status, 200);
        server.stop().await;
    }
}

#[tokio::test]
async fn commands_take_turns_and_a_second_server_is_refused() {
    let folder = scratch_dir();
    let commands = join_all((0..3).map(|_| run_in(folder.path(), &["token", "create"])));
    let (tokens, server) = tokio::join!(commands, Server::in_folder(folder.path()));
    for token in tokens {
        server.visitor.with_token(token.success()).get("/v1/me").await.json(200);
    }
    run_in(folder.path(), &["serve"]).await.assert_error("another spinslip server is using");
    server.stop().await;
}

#[tokio::test]
async fn kill_9_of_the_server_leaves_no_orphan() {
    let folder = scratch_dir();
    let server = Server::in_folder(folder.path()).await;
    let pid = postmaster(folder.path());
    assert!(is_alive(pid));
    server.process.signal(Signal::SIGKILL);
    until("PostgreSQL has gone", async || !is_alive(pid)).await;
}

#[tokio::test]
async fn it_is_started_again_however_it_stops() {
    let folder = scratch_dir();
    let server = Server::in_folder(folder.path()).await;
    let phone = server.phone("me").await;
    for (n, signal) in [Signal::SIGKILL, Signal::SIGQUIT, Signal::SIGINT].into_iter().enumerate() {
        let pid = postmaster(folder.path());
        kill(pid, signal).unwrap();
        until("it has stopped", async || !is_alive(pid)).await;
        until("it is back", async || phone.send_plays(&[play(n)]).await.status == 200).await;
    }
    let pid = postmaster(folder.path());
    fs::remove_file(folder.path().join("postgres/.s.PGSQL.5432")).unwrap();
    until("it has stopped", async || !is_alive(pid)).await;
    until("it is back", async || phone.send_plays(&[]).await.status == 200).await;
    assert_eq!(server.visitor.card("/now.json", "title").await.len(), 3);
    server.stop().await;
}

#[tokio::test]
async fn it_is_started_again_if_its_socket_goes_while_it_starts() {
    let folder = scratch_dir();
    let server = Server::in_folder(folder.path()).await;
    let phone = server.phone("me").await;
    let (pid, socket) = (postmaster(folder.path()), folder.path().join("postgres/.s.PGSQL.5432"));
    kill(pid, Signal::SIGINT).unwrap();
    until("it has stopped", async || !is_alive(pid)).await;
    // Any pause here would let the server connect first.
    let deadline = std::time::Instant::now() + PATIENCE;
    while fs::remove_file(&socket).is_err() {
        assert!(std::time::Instant::now() < deadline, "no new socket appeared");
    }
    until("it is back", async || phone.send_plays(&[play(1)]).await.status == 200).await;
    server.stop().await;
}

#[tokio::test]
async fn a_stale_pid_file_neither_blocks_the_start_nor_gets_a_bystander_killed() {
    let folder = scratch_dir();
    let server = Server::in_folder(folder.path()).await;
    let lock_files = ["data/postmaster.pid", ".s.PGSQL.5432.lock"]
        .map(|name| folder.path().join("postgres").join(name));
    let contents = lock_files.each_ref().map(|path| fs::read_to_string(path).unwrap());
    server.stop().await;

    // PostgreSQL itself trusts the id only if it belongs to the same user.
    let mut bystander = Process::spawn(as_owner_of(
        &folder.path().join("postgres"),
        Command::new("sleep").arg("600"),
    ));
    for (path, contents) in lock_files.iter().zip(contents) {
        fs::write(path, format!("{}\n{}", bystander.pid(), contents.split_once('\n').unwrap().1))
            .unwrap();
    }
    Server::in_folder(folder.path()).await.stop().await;
    assert_eq!(bystander.exit_status(), None);
}

#[tokio::test]
async fn without_the_right_postgres_the_message_says_what_to_install() {
    let folder = scratch_dir();
    let empty = scratch_dir();
    let nowhere = ["serve", "--postgres-bin", empty.path().to_str().unwrap()];
    run_in(folder.path(), &nowhere).await.assert_error("apt install postgresql`");

    run_in(folder.path(), &["account", "list"]).await.success();
    let version_file = folder.path().join("postgres/data/PG_VERSION");
    fs::write(&version_file, "99\n").unwrap();
    run_in(folder.path(), &["serve"]).await.assert_error("apt install postgresql-99`");
    assert_eq!(fs::read_to_string(version_file).unwrap(), "99\n");
}

#[tokio::test]
async fn a_new_database_is_announced_and_a_vanished_one_is_not_replaced() {
    let folder = scratch_dir();
    assert!(
        run_in(folder.path(), &["token", "list"])
            .await
            .stderr
            .contains("created a new, empty database")
    );
    assert_eq!(run_in(folder.path(), &["token", "list"]).await.stderr, "");

    let cluster = folder.path().join("postgres/data");
    fs::write(cluster.join("postgresql.auto.conf"), "no_such_setting = 1").unwrap();
    run_in(folder.path(), &["serve"]).await.assert_error("contains errors");
    fs::rename(&cluster, cluster.with_extension("moved")).unwrap();
    run_in(folder.path(), &["serve"]).await.assert_error("has gone");
}

#[tokio::test]
async fn an_ordinary_user_gets_the_platforms_data_folder() {
    let home = scratch_dir();
    let mut command = Server::command();
    if geteuid().is_root() {
        // The build folder may be out of that user's reach.
        let user = User::from_name("nobody").unwrap().unwrap();
        let copy = home.path().join("spinslip");
        assert!(
            Command::new("cp").arg(command.get_program()).arg(&copy).status().unwrap().success()
        );
        nix::unistd::chown(home.path(), Some(user.uid), Some(user.gid)).unwrap();
        let mut as_nobody = Command::new(copy);
        as_nobody
            .env_clear()
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        as_nobody.arg("serve").uid(user.uid.as_raw()).gid(user.gid.as_raw());
        command = as_nobody;
    }
    let server = Server::start(command.env("HOME", home.path())).await;
    server.phone("me").await.send_plays(&[play(1)]).await.json(200);
    server.stop().await;

    let data_dir =
        if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
    assert!(home.path().join(data_dir).join("spinslip/postgres/data/PG_VERSION").exists());
}

#[tokio::test]
async fn a_folder_out_of_reach_is_explained_and_not_opened_up() {
    let parent = scratch_dir();
    // Root can enter any folder, but PostgreSQL's user cannot.
    let (mode, expected) =
        if geteuid().is_root() { (0o700, "cannot enter") } else { (0o500, "cannot use") };
    fs::set_permissions(parent.path(), fs::Permissions::from_mode(mode)).unwrap();
    run_in(&parent.path().join("data"), &["serve"]).await.assert_error(expected);
    assert_eq!(parent.path().metadata().unwrap().permissions().mode() & 0o777, mode);
}
