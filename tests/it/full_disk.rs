//! A disk that is really full. Mounting one needs root or sudo, so this runs only when asked.

use std::path::Path;
use std::process::Command;

use nix::unistd::Uid;

use crate::backups::names_in;
use crate::doctor::found;
use crate::harness::*;

struct Mount<'a>(&'a Path);

fn as_root(program: &str) -> Command {
    let mut command = Command::new(if Uid::effective().is_root() { "env" } else { "sudo" });
    command.arg(program);
    command
}

impl<'a> Mount<'a> {
    fn tmpfs(folder: &'a Path) -> Self {
        let mut mount = as_root("mount");
        mount.args(["-t", "tmpfs", "-o", "size=128m,mode=0777", "tmpfs"]).arg(folder);
        assert!(mount.status().unwrap().success(), "cannot mount a tmpfs");
        Self(folder)
    }
}

impl Drop for Mount<'_> {
    fn drop(&mut self) {
        let _ = as_root("umount").arg("--lazy").arg(self.0).status();
    }
}

#[tokio::test]
#[ignore = "needs root or sudo"]
async fn readiness_fails_while_the_disk_is_full_and_returns_with_the_space() {
    let disk = scratch_dir();
    let _mount = Mount::tmpfs(disk.path());
    let server = Server::in_folder(&disk.path().join("data")).await;
    let phone = server.phone("me").await;
    phone.send_plays(&[play(0)]).await.json(200);
    phone.get("/readyz").await.json(200);

    let filler = disk.path().join("filler");
    let mut file = std::fs::File::create(&filler).unwrap();
    std::io::copy(&mut std::io::repeat(1), &mut file).unwrap_err();
    let batch = plays(1..101);
    phone.send_plays(&batch).await.error(503);
    phone.get("/readyz").await.error(503);

    file.set_len(0).unwrap();
    until("it is ready", async || phone.get("/readyz").await.status == 200).await;
    assert_eq!(phone.send_plays(&batch).await.summary(), "100 new, 0 dup");
    server.stop().await;
}

#[tokio::test]
#[ignore = "needs root or sudo"]
async fn a_backup_to_a_full_disk_leaves_the_last_one_and_the_doctor_says_why() {
    let (app, disk) = (Fixture::start().await, scratch_dir());
    let _mount = Mount::tmpfs(disk.path());
    let (folder, path) = (disk.path().to_str().unwrap(), disk.path().join("all.backup"));
    app.run(&["backup", path.to_str().unwrap()]).await.success();
    let good = std::fs::read(&path).unwrap();

    let mut filler = std::fs::File::create(disk.path().join("filler")).unwrap();
    std::io::copy(&mut std::io::repeat(1), &mut filler).unwrap_err();
    app.run(&["backup", path.to_str().unwrap()]).await.assert_error("No space left");
    assert_eq!(std::fs::read(&path).unwrap(), good);
    assert_eq!(names_in(disk.path()), ["all.backup", "filler"]);
    let doctor = app.run(&["doctor", "--json", "--backup-dir", folder]).await;
    assert!(found(&doctor, "disk").contains("problem: Only 0 B is free"), "{doctor:?}");
}
