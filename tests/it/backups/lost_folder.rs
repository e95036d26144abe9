//! The data folder is destroyed, and one command brings everything back.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use super::*;
use crate::other_services::Connection;
use crate::other_services::stand_ins::{Listenbrainz, StandIn};
use crate::pages::PASSWORD;

/// A server with a play, a connection whose key is in the data folder, and an automatic backup.
struct Home {
    root: TempDir,
    token: String,
    _service: StandIn<Listenbrainz>,
    connection_path: String,
}

impl Home {
    async fn start() -> (Self, Server) {
        let (root, service) = (scratch_dir(), StandIn::<Listenbrainz>::start().await);
        fs::set_permissions(root.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let server = Server::start(in_root(root.path(), &mut Server::command())).await;
        let (token, _) = server.new_token("me").await;
        server.visitor.with_token(&token).send_plays(&[play(1)]).await.json(200);
        let connection_path = Connection::make(&server, service.request("out")).await.path;
        server.stop().await;
        let _ = fs::remove_dir_all(root.path().join("backups"));

        let home = Self { root, token, _service: service, connection_path };
        let server = home.serve().await;
        until("the key is copied", async || names_in(&home.path("backups")).len() == 2).await;
        (home, server)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    async fn serve(&self) -> Server {
        Server::start(in_root(self.root.path(), &mut Server::command())).await
    }

    async fn run(&self, arguments: &[&str]) -> Finished {
        Process::run(in_root(self.root.path(), &mut spinslip(arguments))).await
    }

    async fn restore(&self) -> Finished {
        self.run(&["restore", self.path("backups").to_str().unwrap()]).await
    }

    /// Returns the connection's state.
    async fn assert_back(&self, server: &Server) -> Value {
        let phone = server.visitor.with_token(&self.token);
        until("it takes plays", async || phone.send_plays(&[play(2)]).await.status == 200).await;
        until("it reads them", async || phone.get("/v1/plays").await.status == 200).await;
        assert_eq!(phone.stored_plays().await.len(), 2);
        let connection =
            Connection { admin: server.admin.clone(), path: self.connection_path.clone() };
        connection.listed().await["state"].take()
    }
}

fn in_root<'a>(root: &Path, command: &'a mut Command) -> &'a mut Command {
    command.env_remove("SPINSLIP_SECRET_KEY").env("SPINSLIP_DATA_DIR", root.join("data"));
    command.env("SPINSLIP_BACKUP_DIR", root.join("backups"))
}

#[tokio::test]
async fn a_running_server_waits_for_the_restore_and_goes_on() {
    for lost in ["data", "data/postgres"] {
        let (home, server) = Home::start().await;
        fs::rename(home.path(lost), home.path("lost")).unwrap();
        until("it notices", async || {
            server.process.stderr().contains("waiting until it is put back")
        })
        .await;
        server.visitor.with_token(&home.token).send_plays(&[play(2)]).await.error(503);
        assert_eq!(home.restore().await.stderr, "");
        assert_eq!(home.assert_back(&server).await, "ok");
        home.run(&["serve"]).await.assert_error("another spinslip server is using");
        server.stop().await;
    }
}

#[tokio::test]
async fn a_server_that_started_afresh_says_so_and_is_restored_as_it_runs() {
    let (home, server) = Home::start().await;
    server.stop().await;
    let backups = names_in(&home.path("backups"));
    fs::remove_dir_all(home.path("data")).unwrap();
    let server = home.serve().await;
    assert!(
        server.process.stdout().contains(&format!("restore {}", home.path("backups").display()))
    );
    server.visitor.with_token(&home.token).send_plays(&[play(2)]).await.error(401);
    let owner = Owner::by_link(&server, home.run(&["admin-link"]).await.success()).await;
    let page = owner.browser.open("/admin/password").await;
    assert_eq!(page.form("Save").set("password", PASSWORD).submit().await.status, 200);

    home.restore().await.success();
    assert_eq!(home.assert_back(&server).await, "ok");
    assert_eq!(names_in(&home.path("backups")), backups);
    Owner::by_link(&server, home.run(&["admin-link"]).await.success()).await;
    server.stop().await;
}

#[tokio::test]
async fn a_backup_alone_holds_no_key_and_its_connections_ask_for_a_sign_in() {
    let (home, server) = Home::start().await;
    let file = home.path("downloaded");
    let made = home.run(&["backup", file.to_str().unwrap()]).await;
    assert!(made.stderr.contains("data/secret.key"), "{made:?}");
    server.stop().await;
    let key = fs::read_to_string(home.path("data/secret.key")).unwrap();
    let text =
        std::io::read_to_string(flate2::read::GzDecoder::new(fs::File::open(&file).unwrap()))
            .unwrap();
    assert!(text.contains("listenbrainz") && !text.contains(key.trim()));
    for lost in ["data", "backups"] {
        fs::remove_dir_all(home.path(lost)).unwrap();
    }

    let restored = home.run(&["restore", file.to_str().unwrap()]).await;
    assert!(
        restored.status.success() && restored.stderr.contains("sign each in again"),
        "{restored:?}"
    );
    let server = home.serve().await;
    assert_eq!(home.assert_back(&server).await, "needs_sign_in");
    fs::write(home.path("data/secret.key"), key).unwrap();
    assert_eq!(home.assert_back(&server).await, "ok");
    server.stop().await;
}

/// This has teeth when the tests run as root, as they do in CI.
#[tokio::test]
async fn what_a_restore_makes_belongs_to_the_owner_of_the_data_folder() {
    let (home, server) = Home::start().await;
    server.stop().await;
    fs::remove_dir_all(home.path("data")).unwrap();
    fs::create_dir(home.path("data")).unwrap();
    if nix::unistd::geteuid().is_root() {
        let nobody = nix::unistd::User::from_name("nobody").unwrap().unwrap();
        nix::unistd::chown(&home.path("data"), Some(nobody.uid), Some(nobody.gid)).unwrap();
    }
    home.restore().await.success();
    let (owner, names) =
        (|path: PathBuf| path.metadata().unwrap().uid(), names_in(&home.path("data")));
    assert!(names.contains(&"secret.key".to_owned()));
    for name in names {
        assert_eq!(owner(home.path("data").join(&name)), owner(home.path("data")), "{name}");
    }
}

#[tokio::test]
async fn a_running_server_forgets_the_corrections_that_were_made_since_the_backup() {
    let (home, server) = Home::start().await;
    let phone = server.visitor.with_token(&home.token);
    for artist in ["First", "Second"] {
        let correction = json!({"match": {"artist": play(1)["artist"]}, "set": {"artist": artist}});
        server.admin.post("/admin/v1/accounts/me/corrections", correction).await.json(201);
        assert_eq!(phone.get("/v1/top/artists").await.json(200)["top"][0]["name"], artist);
        fs::rename(home.path("data"), home.path(artist)).unwrap();
        until("it notices", async || phone.get("/readyz").await.status == 503).await;
        home.restore().await.success();
        until("it is back", async || phone.get("/readyz").await.status == 200).await;
    }
    server.stop().await;
}

#[tokio::test]
async fn a_backup_by_hand_into_the_backup_folder_has_the_key_beside_it() {
    let (home, server) = Home::start().await;
    server.stop().await;
    fs::remove_dir_all(home.path("backups")).unwrap();
    home.run(&["backup", home.path("backups/").to_str().unwrap()]).await.success();
    fs::remove_dir_all(home.path("data")).unwrap();
    assert_eq!(home.restore().await.stderr, "");
}
