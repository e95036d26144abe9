//! Living in somebody else's PostgreSQL.

use futures_util::future::join_all;

use crate::harness::*;

async fn serve_on(database: &Database) -> Finished {
    Process::run(Server::command().env("DATABASE_URL", database.url.as_str())).await
}

#[tokio::test]
async fn instances_that_start_together_migrate_once_into_our_schema() {
    let database = Database::create().await;
    let servers = join_all((0..4).map(|_| Server::on(&database, &[]))).await;
    let first_starts =
        servers.iter().filter(|server| server.process.stdout().contains("token create"));
    assert_eq!(first_starts.count(), 1);

    let schemas = "SELECT relnamespace::regnamespace FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'v', 'S')
        UNION SELECT pronamespace::regnamespace FROM pg_proc WHERE oid >= 16384";
    assert_eq!(database.column(schemas).await, ["spinslip"]);
    let indexes = "SELECT DISTINCT pg_get_indexdef(indexrelid, 1, true) FROM pg_index
        WHERE indrelid IN ('spinslip.plays'::regclass, 'spinslip.song_stats'::regclass)";
    assert_eq!(database.column(indexes).await, ["account_id"]);
}

#[tokio::test]
async fn a_role_that_owns_only_the_schema_is_enough() {
    let mut database = Database::create().await;
    let role = database.name().to_owned();
    database
        .execute(&format!("CREATE ROLE {role} LOGIN; CREATE SCHEMA spinslip AUTHORIZATION {role}"))
        .await;
    database.url.set_username(&role).unwrap();
    let server = Server::on(&database, &[]).await;
    assert_eq!(server.phone("me").await.send_plays(&[play(1)]).await.summary(), "1 new, 0 dup");
}

#[tokio::test]
async fn commits_are_synchronous_and_queries_uncompiled_whatever_the_databases_defaults() {
    let app = Fixture::start().await;
    let witness = "ALTER TABLE spinslip.plays ADD commit_mode text DEFAULT 
        current_setting('synchronous_commit') || ', jit ' || current_setting('jit')";
    app.database.execute(witness).await;
    app.database.alter("SET synchronous_commit = off").await;
    until("it is stored", async || app.phone.send_plays(&[play(1)]).await.status == 200).await;
    assert_eq!(
        app.database.column("SELECT commit_mode FROM spinslip.plays").await,
        ["on, jit off"]
    );
}

#[tokio::test]
async fn a_database_that_would_lose_or_block_plays_is_refused() {
    serve_on(&Database::create_with("ENCODING 'LATIN1'").await)
        .await
        .assert_error("encoding is LATIN1");

    let app = Fixture::start().await;
    app.database
        .execute("INSERT INTO spinslip.migrations VALUES (9999, 'later', now(), true, '', 0)")
        .await;
    serve_on(&app.database).await.assert_error("a newer spinslip");
}

#[tokio::test]
async fn fsync_off_is_refused_unless_the_owner_vouches_for_it() {
    let folder = scratch_dir();
    Server::in_folder(folder.path()).await.stop().await;
    let home = folder.path().join("postgres");
    let mut command = std::process::Command::new(postgres_binaries().join("postgres"));
    command.arg("-D").arg(home.join("data")).arg("-k").arg(&home).current_dir("/").env_clear();
    command.args(["-c", "fsync=off", "-c", "listen_addresses="]);
    let mut postgres = Process::spawn(as_owner_of(&home, &mut command));
    until("it is up", async || postgres.stderr().contains("ready to accept connections")).await;

    let database = Database { url: private_database_url(folder.path()) };
    serve_on(&database).await.assert_error("fsync off");
    Server::on(&database, &["--allow-fsync-off"]).await.stop().await;

    let second_owner = Process::run(Server::command().arg("--data-dir").arg(folder.path())).await;
    second_owner.assert_error("a PostgreSQL that spinslip did not start");
    postgres.signal(nix::sys::signal::Signal::SIGINT);
    assert!(postgres.wait().await.success());
}
