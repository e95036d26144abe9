//! The pages, used as a browser without script uses them.

mod adding;
mod charts;
mod correcting;
mod entities;
mod errors;
mod forms;
mod history;
pub mod members;
mod passwords;
mod previews;
mod rejected;
mod setup;
mod sign_in;
mod upload;
mod visitors;

use crate::harness::{Fixture, Owner, Page};

pub const PASSWORD: &str = "a long way by sea";

/// One of the owner's pages.
pub async fn open(app: &Fixture, page: &str) -> Page {
    Owner::sign_in(app).await.browser.open(&format!("/admin/{page}")).await
}

/// The home page of a new member, who has chosen `PASSWORD`.
pub async fn join(owners_page: &Page, name: &str) -> Page {
    let invited = owners_page
        .open("members")
        .await
        .form("Create and invite")
        .set("name", name)
        .submit()
        .await;
    let stranger = invited.browser.with_header("cookie", "");
    stranger.open(&invited.secret()).await.form("Sign in").set("password", PASSWORD).submit().await
}

fn titles(page: &Page) -> Vec<String> {
    page.texts(".songs:not(.ranks) .title")
}

/// Each row of a ranked list as `Ana: 2`.
fn ranks(page: &Page, kind: &str) -> Vec<String> {
    let names = page.texts(&format!("li.{kind} bdi.title, li.{kind} .title bdi"));
    let counts = page.texts(&format!("li.{kind} .count"));
    let row =
        |(name, count): (String, String)| format!("{name}: {}", count.split(' ').next().unwrap());
    names.into_iter().zip(counts).map(row).collect()
}
