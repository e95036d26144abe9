//! What `serve` prints and logs, and how it takes a wrong setting.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Command;

use nix::pty::openpty;
use serde_json::{Value, json};

use crate::harness::*;

/// Starts a server on a terminal, and hands `visit` the lines that it printed there.
async fn printed_on_a_terminal(database: &Database, visit: impl AsyncFnOnce(&Server, &[String])) {
    let terminal = openpty(None, None).unwrap();
    let mut command = Server::command();
    command.env("DATABASE_URL", database.url.as_str()).stdout(terminal.slave.try_clone().unwrap());
    let server = Server::attach(Process::spawn_logging_to(&mut command, scratch_dir())).await;

    nix::unistd::write(&terminal.slave, b"END\n").unwrap();
    let lines = BufReader::new(File::from(terminal.master)).lines().map(Result::unwrap);
    let lines: Vec<_> =
        lines.map(|line| line.trim().to_owned()).take_while(|line| line != "END").collect();
    visit(&server, &lines).await;
}

#[tokio::test]
async fn on_a_terminal_only_the_first_start_prints_a_curl_line_that_works() {
    let database = Database::create().await;
    printed_on_a_terminal(&database, async |server, lines| {
        let curl = lines.iter().find(|line| line.starts_with("curl ")).unwrap();
        let pasted = Process::run(Command::new("sh").args(["-c", curl]).env("no_proxy", "*")).await;
        assert_eq!(pasted.json()["summary"], "1 new, 0 dup");
        assert_eq!(server.visitor.card("/now.json", "title").await, ["Sound Check"]);
        assert!(!server.process.stderr().contains("spinslip_"));
    })
    .await;
    printed_on_a_terminal(&database, async |server, lines| {
        assert!(lines.concat().contains(&format!("{}/now", server.visitor.base_url)));
        assert!(!lines.concat().contains("token"), "{lines:?}");
        let link = lines.iter().find_map(|line| line.strip_prefix("Sign in: ")).unwrap();
        assert_eq!(Owner::by_link(server, link).await.page("card").await.status, 200);
    })
    .await;
}

#[tokio::test]
async fn into_a_log_the_first_start_prints_a_command_that_makes_a_token() {
    let folder = scratch_dir();
    let server = Server::in_folder(&folder.path().join("my plays")).await;
    let printed = server.process.stdout();
    assert!(!printed.contains("spinslip_") && !printed.contains("link="));

    let command = printed.lines().find(|line| line.contains("token create")).unwrap();
    let token = Process::run(Command::new("sh").args(["-c", command]).env_clear()).await;
    assert_eq!(
        server.visitor.with_token(token.success()).get("/v1/me").await.json(200)["account"],
        "me"
    );
    server.stop().await;
}

#[tokio::test]
async fn the_log_is_json_and_holds_no_token_or_query() {
    let app = Fixture::with_flags(&["--log-level", "trace"]).await;
    let token = &app.token;
    for path in [format!("/v1/ingest?needle={token}"), format!("/v1/ingest/{token}")] {
        app.phone.post(&path, json!({"plays": token})).await;
    }
    for path in [format!("/v1/plays/{token}"), format!("/now?limit=needle{token}")] {
        app.phone.get(&path).await;
    }

    app.server
        .visitor
        .with_bearer(&jwt(&json!({}), JWT_SECRET))
        .get("/admin/v1/accounts")
        .await
        .error(401);

    let log = app.server.stop().await.stderr();
    for secret in [token, "needle", "eyJ", JWT_SECRET] {
        assert!(!log.contains(secret), "{log}");
    }
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().any(|event| event["route"] == "/v1/ingest" && event["status"] == 400));
    assert!(
        events.iter().any(|event| event["route"] == "/v1/plays/{id}" && event["status"] == 404)
    );
}

#[tokio::test]
async fn a_wrong_setting_is_one_line_that_names_it() {
    let folder = scratch_dir();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().map(|address| (taken, address.to_string())).unwrap();
    let no_socket =
        format!("postgres://me:hunter2@localhost/plays?host={}", folder.path().display());
    for (variable, value, expected) in [
        ("SPINSLIP_LISTEN", "3345", "SPINSLIP_LISTEN"),
        ("SPINSLIP_LISTEN", &taken.1, "in use"),
        ("SPINSLIP_RATE_LIMIT", "lots", "SPINSLIP_RATE_LIMIT"),
        ("SPINSLIP_POOL_SIZE", "0", "1..=90"),
        ("SPINSLIP_LOG_FORMAT", "xml", "text, json"),
        ("SPINSLIP_PUBLIC_URL", "example.com", "SPINSLIP_PUBLIC_URL"),
        ("SPINSLIP_TLS_CERT", "cert.pem", "--tls-key"),
        ("SPINSLIP_JWT_SECRET", "hunter2", "SPINSLIP_JWT_SECRET: must be at least 32 bytes"),
        ("SPINSLIP_DATA_DIR", "/dev/null/data", "data folder"),
        ("SPINSLIP_REQUIRE_DATABASE_URL", "1", "DATABASE_URL is not set"),
        ("DATABASE_URL", "mysql://me:hunter2@localhost/plays", "must look like postgres://"),
        ("DATABASE_URL", "postgres://me:12/hunter2@localhost/plays", "percent-encoded"),
        ("DATABASE_URL", &no_socket, "cannot connect to the database"),
    ] {
        let mut command = spinslip(&["serve"]);
        let finished =
            Process::run(command.env("SPINSLIP_DATA_DIR", folder.path()).env(variable, value))
                .await;
        finished.assert_error(expected);
        assert!(!finished.stderr.contains("hunter2"), "{finished:?}");
    }
}

#[tokio::test]
async fn a_misplaced_secret_is_not_echoed() {
    for arguments in [
        &["serve", "postgres://me:hunter2@localhost/plays"][..],
        &["token", "revoke", "spinslip_hunter2"],
    ] {
        let finished = Process::run(&mut spinslip(arguments)).await;
        finished.assert_error("(hidden)");
        assert!(!finished.stderr.contains("hunter2"));
    }
}

#[tokio::test]
async fn an_empty_variable_counts_as_unset() {
    let database = Database::create().await;
    let mut command = Server::command();
    command.envs(
        ["SPINSLIP_RATE_LIMIT", "SPINSLIP_TLS_CERT", "SPINSLIP_JWT_SECRET"].map(|name| (name, "")),
    );
    let server = Server::start(command.env("DATABASE_URL", database.url.as_str())).await;
    assert_eq!(server.visitor.get("/readyz").await.status, 200);
}
