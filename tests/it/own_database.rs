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
    let database = Database::create().await.as_schema_owner("").await;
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

/// PostgreSQL itself refuses a connection past the role's limit, as Supabase's smallest pooler does.
#[tokio::test]
async fn a_busy_server_with_its_imports_and_a_backup_leaves_a_command_room_in_15_connections() {
    let (superuser, folder) = (Database::create().await, scratch_dir());
    let (role, database) =
        (superuser.name(), superuser.as_schema_owner("CONNECTION LIMIT 15").await);
    let server = Server::on(&database, &["--backup-dir", folder.path().to_str().unwrap()]).await;
    let owner = Owner::by_link(&server, database.run(&["admin-link"]).await.success()).await;
    let (mut phones, mut forms) = (Vec::new(), Vec::new());
    for name in ["a", "b", "c", "d", "e", "f"] {
        phones.push(server.new_account(name).await);
        forms.push(
            owner.browser.open(&format!("/admin/transfer?account={name}")).await.form("Import"),
        );
    }
    let (back_up, export) =
        (owner.browser.open("/admin/backups").await, sample_export("lastfm_uts.csv"));

    let load = async {
        let busy = async |phone: &Api| {
            for n in 0.. {
                let batch = [play(n)];
                let replies = tokio::join!(
                    phone.send_plays(&batch),
                    phone.get("/v1/top/artists"),
                    phone.get("/v1/plays")
                );
                assert_eq!([replies.0.status, replies.1.status, replies.2.status], [200; 3]);
            }
        };
        join_all(phones.iter().map(busy)).await
    };
    let watch = async {
        let sessions = format!(
            "pg_stat_activity WHERE usename = '{role}' AND backend_type = 'client backend'"
        );
        until("the pools fill", async || superuser.count(&sessions).await >= 10).await;
        let files = [("history.csv", &export[..])];
        let imports = join_all(forms.iter().map(|form| form.upload(&files)));
        let command =
            ["import", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/exports/lastfm_uts.csv")];
        let (imports, backup, command) =
            tokio::join!(imports, back_up.press("Back up now"), database.run(&command));
        assert!(imports.iter().all(|page| page.text().contains("6 new")), "{}", imports[0].text());
        assert_eq!(backup.notices(), ["Backed up, and checked."]);
        command.success();
    };
    tokio::select! { () = watch => {}, _ = load => unreachable!() }
    assert!(!server.process.stderr().contains("too many connections"));
}
