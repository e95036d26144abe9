//! Behind a real PgBouncer.

use std::process::Command;

use tempfile::TempDir;

use crate::harness::*;

struct PgBouncer {
    /// The database, as reached through it.
    database: Database,
    _process: Process,
    _folder: TempDir,
}

impl PgBouncer {
    async fn before(database: &Database, pool_mode: &str) -> Self {
        let folder = scratch_dir();
        let (here, postgres) = (folder.path(), Database::socket_path());
        let settings = format!(
            "[databases]\n* = host={} user=spinslip\n[pgbouncer]\nlisten_addr =\nlisten_port = 5432\n\
             unix_socket_dir = {}\nauth_type = any\npool_mode = {pool_mode}\n",
            postgres.parent().unwrap().display(),
            here.display(),
        );
        std::fs::write(here.join("pgbouncer.ini"), settings).unwrap();
        // It refuses to run as root.
        let owner = std::os::unix::fs::MetadataExt::uid(&postgres.metadata().unwrap());
        std::os::unix::fs::chown(here, Some(owner), None).unwrap();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "PATH=$PATH:/usr/sbin exec pgbouncer pgbouncer.ini"]).current_dir(here);
        let mut process = Process::spawn(as_owner_of(here, &mut command));
        until("PgBouncer listens", async || {
            assert_eq!(process.exit_status(), None, "these tests need pgbouncer");
            here.join(".s.PGSQL.5432").exists()
        })
        .await;

        let mut url = database.url.clone();
        url.query_pairs_mut()
            .clear()
            .append_pair("sslmode", "disable")
            .append_pair("host", here.to_str().unwrap());
        Self { database: Database { url }, _process: process, _folder: folder }
    }
}

#[tokio::test]
#[ignore = "needs pgbouncer; .ci/run runs it"]
async fn session_pooling_works() {
    let pooler = PgBouncer::before(&Database::create().await, "session").await;
    for round in 0..2 {
        let server = Server::on(&pooler.database, &[]).await;
        let phone = server.phone("me").await;
        assert_eq!(phone.send_plays(&[play(round)]).await.summary(), "1 new, 0 dup");
        assert_eq!(server.visitor.card("/now.json", "title").await.len(), round + 1);
        assert_eq!(phone.get("/v1/top/artists").await.json(200)["top"][0]["plays"], round + 1);
        server.stop().await;
    }
}

#[tokio::test]
#[ignore = "needs pgbouncer; .ci/run runs it"]
async fn transaction_pooling_is_refused_at_start_up() {
    let pooler = PgBouncer::before(&Database::create().await, "transaction").await;
    for _ in 0..2 {
        let mut serve = Server::command();
        serve.env("DATABASE_URL", pooler.database.url.as_str());
        Process::run(&mut serve).await.assert_error("pool_mode = session");
    }
}
