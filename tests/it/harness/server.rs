//! A running `spinslip serve`.

use std::path::Path;
use std::process::Command;

use jsonwebtoken::{EncodingKey, Header};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{Api, Database, Finished, Process, eventually, spinslip};

pub const JWT_SECRET: &str = "a test secret of at least thirty-two bytes";

pub fn jwt(claims: &Value, secret: &str) -> String {
    let key = EncodingKey::from_secret(secret.as_bytes()).unwrap();
    jsonwebtoken::encode(&Header::default(), claims, &key).unwrap()
}

pub struct Server {
    pub process: Process,
    /// With no credential.
    pub visitor: Api,
    pub admin: Api,
}

impl Server {
    /// `serve` with a known admin secret and no rate limit.
    pub fn command() -> Command {
        let mut command = spinslip(&["serve"]);
        command.env("SPINSLIP_JWT_SECRET", JWT_SECRET).env("SPINSLIP_RATE_LIMIT", "0");
        command
    }

    pub async fn on(database: &Database, flags: &[&str]) -> Self {
        Self::start(Self::command().env("DATABASE_URL", database.url.as_str()).args(flags)).await
    }

    pub async fn in_folder(data_dir: &Path) -> Self {
        Self::start(Self::command().arg("--data-dir").arg(data_dir)).await
    }

    pub async fn start(command: &mut Command) -> Self {
        Self::attach(Process::spawn(command)).await
    }

    /// Waits until the process answers requests.
    pub async fn attach(mut process: Process) -> Self {
        let address = eventually("the server listens", async || {
            assert_eq!(process.exit_status(), None, "the server exited");
            let log = process.stderr();
            let mut events = log.lines().flat_map(serde_json::from_str::<Value>);
            events.find_map(|event| event["address"].as_str().map(str::to_owned))
        })
        .await;
        let visitor = Api::new(format!("http://{address}"), Api::client_builder());
        // Under TLS this fails, but also only once the server is up.
        let _ = visitor.request(reqwest::Method::GET, "/healthz").send().await;
        let service_key =
            jwt(&json!({"role": "service_role", "exp": 4_000_000_000u64}), JWT_SECRET);
        Self { process, admin: visitor.with_bearer(&service_key), visitor }
    }

    pub fn address(&self) -> &str {
        self.visitor.base_url.trim_start_matches("http://")
    }

    /// A new token's secret and id.
    pub async fn new_token(&self, account: &str) -> (String, String) {
        let path = format!("/admin/v1/accounts/{account}/tokens");
        let token = self.admin.post(&path, json!({"label": "phone"})).await.json(201);
        (token["token"].as_str().unwrap().to_owned(), token["id"].as_str().unwrap().to_owned())
    }

    /// A client with a new token for `account`.
    pub async fn phone(&self, account: &str) -> Api {
        self.visitor.with_token(&self.new_token(account).await.0)
    }

    /// A client with a token for a new account.
    pub async fn new_account(&self, name: &str) -> Api {
        self.admin.post("/admin/v1/accounts", json!({"name": name})).await.json(201);
        self.phone(name).await
    }

    /// One sample of `/metrics`, by its name after `spinslip_` and its labels.
    pub async fn metric(&self, series: &str) -> f64 {
        let (text, prefix) = (self.admin.get("/metrics").await.text, format!("spinslip_{series} "));
        let value = text.lines().find_map(|line| line.strip_prefix(&prefix));
        value.unwrap_or_else(|| panic!("no {series} in {text}")).parse().unwrap()
    }

    /// Stops it cleanly, and hands back the process for its output.
    pub async fn stop(mut self) -> Process {
        self.process.signal(Signal::SIGTERM);
        assert!(self.process.wait().await.success());
        self.process
    }
}

/// A server on a new database, and clients with a token for `me`.
pub struct Fixture {
    pub database: Database,
    pub server: Server,
    pub phone: Api,
    /// A ListenBrainz client with the same token.
    pub player: Api,
    pub token: String,
    pub token_id: String,
}

impl Fixture {
    pub async fn start() -> Self {
        Self::with_flags(&[]).await
    }

    pub async fn with_flags(flags: &[&str]) -> Self {
        let database = Database::create().await;
        let server = Server::on(&database, flags).await;
        let (token, token_id) = server.new_token("me").await;
        let (phone, player) = (server.visitor.with_token(&token), server.visitor.as_player(&token));
        Self { phone, player, database, server, token, token_id }
    }

    /// Runs a command on the same database.
    pub async fn run(&self, arguments: &[&str]) -> Finished {
        self.database.run(arguments).await
    }

    /// The rejected batches of `me`, newest first.
    pub async fn rejected(&self) -> Vec<Value> {
        let list = self.server.admin.get("/admin/v1/accounts/me/rejected").await.json(200);
        list["rejected"].as_array().unwrap().clone()
    }

    pub async fn delete_play(&self, play: &Value) -> u16 {
        let path = format!("/admin/v1/accounts/me/plays/{}", play["id"].as_str().unwrap());
        self.server.admin.delete(&path).await.status
    }
}
