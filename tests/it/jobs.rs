//! Background work is done once, by any instance, and survives a crash.

use nix::sys::signal::Signal;

use crate::harness::*;

const FETCHES: &str = "spinslip.jobs WHERE kind = 'fetch_cover'";

async fn until_covers_are_kept(app: &Fixture, covers: usize) {
    let kept =
        async || app.database.count("spinslip.covers WHERE jpeg IS NOT NULL").await == covers;
    until("the covers are kept", kept).await;
}

#[tokio::test]
async fn a_host_that_hangs_delays_no_other_hosts_cover() {
    let (hanging, working) = (ArtworkHost::start().await, ArtworkHost::start().await);
    let hosts = format!("{},{}", hanging.address, working.address);
    let app = Fixture::with_flags(&["--cover-hosts", &hosts]).await;
    let mut urls: Vec<_> = (0..30).map(|n| hanging.url(&format!("/hang?{n}"))).collect();
    app.show_covers(&urls).await;
    until("the host is asked", async || hanging.requests().len() >= 4).await;

    urls.push(working.url("/cover"));
    app.show_covers(&urls).await;
    until_covers_are_kept(&app, 1).await;
    assert_eq!(app.database.count("spinslip.covers").await, 1, "a hanging fetch ended first");
}

#[tokio::test]
async fn three_instances_fetch_each_cover_once() {
    let host = ArtworkHost::start().await;
    let flags = ["--cover-hosts", &host.address];
    let app = Fixture::with_flags(&flags).await;
    let others = [Server::on(&app.database, &flags).await, Server::on(&app.database, &flags).await];
    let urls: Vec<_> = (0..20).map(|n| host.url(&format!("/held?{n}"))).collect();
    app.show_covers(&urls).await;
    for other in &others {
        other.visitor.get("/now?limit=50").await;
    }
    until("each instance has its share", async || host.requests().len() == 12).await;
    host.release.cancel();

    until_covers_are_kept(&app, 20).await;
    until("the jobs are removed", async || app.database.count(FETCHES).await == 0).await;
    assert_eq!(host.requests().len(), 20);
}

#[tokio::test]
async fn the_job_of_a_killed_or_stopped_instance_is_done_by_the_next() {
    for signal in [Signal::SIGTERM, Signal::SIGKILL] {
        let host = ArtworkHost::start().await;
        let flags = ["--cover-hosts", &host.address];
        let mut app = Fixture::with_flags(&flags).await;
        app.show_covers(&[host.url("/held")]).await;
        until("the host is asked", async || host.requests().len() == 1).await;
        app.server.process.signal(signal);
        app.server.process.wait().await;
        let leased = app.database.count(&format!("{FETCHES} AND lease IS NOT NULL")).await;
        assert_eq!(leased, usize::from(signal == Signal::SIGKILL));

        host.release.cancel();
        let _next = Server::on(&app.database, &flags).await;
        until_covers_are_kept(&app, 1).await;
    }
}

#[tokio::test]
async fn a_worker_that_has_lost_its_lease_writes_nothing() {
    let host = ArtworkHost::start().await;
    let app = Fixture::with_flags(&["--cover-hosts", &host.address]).await;
    app.show_covers(&[host.url("/held")]).await;
    until("the host is asked", async || host.requests().len() == 1).await;
    let take_over = "UPDATE spinslip.jobs SET lease = gen_random_uuid(), run_at = now() + '1 hour'";
    app.database.execute(take_over).await;
    host.release.cancel();

    until("the worker notices", async || app.server.process.stderr().contains("lease ran out"))
        .await;
    assert_eq!(app.database.count("spinslip.covers").await, 0);
    assert_eq!(app.database.count(FETCHES).await, 1);
}

#[tokio::test]
async fn a_job_that_keeps_failing_is_given_up_and_an_unknown_kind_is_left_alone() {
    let app = Fixture::start().await;
    // A cover's job fails without an account.
    let jobs = "INSERT INTO spinslip.jobs (kind, concurrency_key) VALUES ('of_a_later_release', ''), ('fetch_cover', '')";
    app.database.execute(jobs).await;
    until("it is tried again", async || {
        app.database.count(&format!("{FETCHES} AND attempts = 2 AND lease IS NULL")).await == 1
    })
    .await;
    app.database
        .execute("UPDATE spinslip.jobs SET attempts = 8, run_at = now() WHERE kind = 'fetch_cover'")
        .await;
    until("it is given up", async || app.database.count(FETCHES).await == 0).await;
    assert_eq!(
        app.database
            .count("spinslip.jobs WHERE kind = 'of_a_later_release' AND attempts = 0")
            .await,
        1
    );
}
