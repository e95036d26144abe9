//! A listener's machine, signed in to a PDS through a relay.

mod host;
mod http;
mod internet;
mod relay;
mod stand_in;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::EncodingKey;
pub use serde_json::{Value, json};

use host::Host;
pub use internet::Internet;
pub use relay::{Mishap, Relay};

use crate::client::format::in_format_1;
pub use crate::client::support::{Machine, Rig as ServerRig, feed, titles};
pub use crate::harness::*;

pub const HANDLE: &str = "listener.test";
pub const PLAYS: &str = "fm.teal.feed.play";
pub const NOTES: &str = "test.example.note";
/// A flag for the scenarios that write more often than five times a minute.
pub const UNPACED: &str = "--spool-pace=0";

pub struct Rig {
    pub machine: Machine,
    pub relay: Relay,
    /// The relay's.
    pub url: String,
    pub plc_url: String,
    pub did: String,
    pub app_password: String,
    /// The account's own session, which goes around the relay.
    owner: Api,
    owner_token: String,
    host: Host,
}

impl Rig {
    pub async fn start() -> Self {
        let rig = Self::signed_out().await;
        rig.login(&[]).await.success();
        rig
    }

    pub async fn signed_out() -> Self {
        let relay = Relay::default();
        let url = http::serve(relay.clone()).await;
        let mut host = Host::new(url.rsplit(':').next().unwrap());
        let addresses = host.start().await;
        let pds = Api::new(addresses.pds, Api::client_builder());
        let account =
            json!({"handle": HANDLE, "email": "me@example.com", "password": "the main one"});
        let account = pds.post("/xrpc/com.atproto.server.createAccount", account).await.json(200);
        let [did, owner_token] =
            ["did", "accessJwt"].map(|it| account[it].as_str().unwrap().to_owned());
        let owner = pds.with_bearer(&owner_token);
        relay.point_at(Some(pds));
        let (machine, plc_url, app_password) = (Machine::new(), addresses.plc, String::new());
        let mut rig =
            Self { machine, relay, url, plc_url, did, app_password, owner, owner_token, host };
        rig.create_app_password().await;
        rig
    }

    pub fn stop_pds(&mut self) {
        self.relay.point_at(None);
        self.host.stop();
    }

    pub async fn start_pds(&mut self) {
        let pds = Api::new(self.host.start().await.pds, Api::client_builder());
        self.owner = pds.with_bearer(&self.owner_token);
        self.relay.point_at(Some(pds));
    }

    /// Calls a procedure as the account's owner would, from another app.
    pub async fn as_owner(&self, method: &str, body: Option<Value>) -> Reply {
        let request =
            self.owner.request(hyper::Method::POST, &format!("/xrpc/com.atproto.{method}"));
        let reply = Reply::to(body.iter().fold(request, |request, body| request.json(body))).await;
        assert_eq!(reply.status, 200, "{}", reply.text);
        reply
    }

    pub async fn create_app_password(&mut self) {
        let created = self.as_owner("server.createAppPassword", Some(json!({"name": "cli"}))).await;
        self.app_password = created.json(200)["password"].as_str().unwrap().into();
    }

    /// Without `--pds`.
    pub fn login_command(&self, password: &str) -> Command {
        let mut command = self.machine.command(&["login", "--handle", HANDLE, "--password-stdin"]);
        command.stdin(File::open(self.machine.file(format!("{password}\n"))).unwrap());
        command
    }

    pub async fn login(&self, flags: &[&str]) -> Finished {
        Process::run(self.login_command(&self.app_password).args(["--pds", &self.url]).args(flags))
            .await
    }

    /// Returns the URI that was printed.
    pub async fn post(&self, title: &str, flags: &[&str]) -> String {
        self.machine.post(title, flags).await.success().to_owned()
    }

    pub async fn post_record(
        &self,
        collection: &str,
        record: impl ToString,
        flags: &[&str],
    ) -> Finished {
        let mut post = self.machine.command(&["post", "--collection", collection, "--record", "-"]);
        post.stdin(File::open(self.machine.file(record.to_string())).unwrap());
        Process::run(post.args(flags)).await
    }

    pub async fn flush(&self) -> Finished {
        self.machine.run(&["flush", UNPACED]).await
    }

    /// The record that the PDS holds at this URI.
    pub async fn record_at(&self, uri: &str) -> Value {
        let [repo, collection, key] = parts_of(uri);
        let query = format!("repo={repo}&collection={collection}&rkey={key}");
        self.owner.get(&format!("/xrpc/com.atproto.repo.getRecord?{query}")).await.json(200)["value"].take()
    }

    /// Returns one field of each play on the PDS, by rising key.
    pub async fn published(&self, pointer: &str) -> Vec<String> {
        let list =
            format!("/xrpc/com.atproto.repo.listRecords?repo={}&collection={PLAYS}", self.did);
        let (mut records, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.owner.get(&format!("{list}&limit=100{cursor}")).await.json(200);
            let listed = page["records"].as_array().unwrap();
            records.extend_from_slice(listed);
            let Some(next) = page["cursor"].as_str().filter(|_| listed.len() == 100) else { break };
            cursor = format!("&cursor={next}");
        }
        let records = records.iter().rev();
        records.map(|record| record.pointer(pointer).unwrap().as_str().unwrap().into()).collect()
    }

    pub async fn published_titles(&self) -> Vec<String> {
        self.published("/value/trackName").await
    }

    pub fn saved_token(&self, kind: &str) -> String {
        let saved = read_body(&self.machine.path(CREDENTIAL));
        saved["credential"]["pds"]["session"][kind].as_str().unwrap().into()
    }

    /// Signs the saved access token again, as the PDS would have long ago.
    pub fn expire_access_token(&self) {
        let token = self.saved_token("access");
        let mut claims = claims_of(&token);
        (claims["iat"], claims["exp"]) = (json!(1_700_000_000), json!(1_700_007_200));
        let header = jsonwebtoken::decode_header(&token).unwrap();
        let key = EncodingKey::from_secret(JWT_SECRET.as_bytes()).unwrap();
        let mut saved = read_body(&self.machine.path(CREDENTIAL));
        saved["credential"]["pds"]["session"]["access"] =
            jsonwebtoken::encode(&header, &claims, &key).unwrap().into();
        write_body(&self.machine.path(CREDENTIAL), &saved);
    }

    /// Makes every waiting entry two days old, which is past the default limit.
    pub fn age_the_queue(&self) {
        for path in self.machine.entry_files("queue") {
            let name = path.file_name().unwrap().to_str().unwrap();
            let queued_at: i64 = name.split('_').nth(1).unwrap().parse().unwrap();
            let aged =
                name.replace(&format!("_{queued_at}_"), &format!("_{}_", queued_at - 2 * 86_400));
            fs::rename(&path, path.with_file_name(aged)).unwrap();
        }
    }

    pub fn spool_file(&self, name: &str) -> std::path::PathBuf {
        self.machine.files("spools/*").remove(0).join(name)
    }
}

const CREDENTIAL: &str = "state/profiles/default/credential.json";

pub fn read_body(path: &Path) -> Value {
    serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap()["body"].take()
}

pub fn write_body(path: &Path, body: &Value) {
    fs::write(path, in_format_1(&body.to_string())).unwrap();
}

/// The account, the collection and the key.
pub fn parts_of(uri: &str) -> [&str; 3] {
    uri.strip_prefix("at://").unwrap().split('/').collect::<Vec<_>>().try_into().unwrap()
}

pub fn document(did: &str, handle: &str, pds: &str) -> Value {
    json!({"id": did, "alsoKnownAs": [format!("at://{handle}")], "service": [
        {"id": "#atproto_pds", "type": "AtprotoPersonalDataServer", "serviceEndpoint": pds},
    ]})
}

fn claims_of(token: &str) -> Value {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1).unwrap());
    serde_json::from_slice(&claims.unwrap()).unwrap()
}
