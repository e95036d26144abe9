//! Tokens, rejected batches and deletion.

use reqwest::Method;
use serde_json::{Value, json};

use super::target::{Target, id_of};
use crate::conform::case::{Case, Checked, Stop, require};
use crate::conform::samples::{items, play, plays, text, with};

const CLAUSE: &str = "docs/api.md#admin";
const LEAK: &str = "a leaked token goes on working";

pub const CASES: &[Case<Target>] = &[
    Case::must(
        "admin/closed",
        CLAUSE,
        "An ingest token opens no admin route",
        "a phone's token controls the server",
        closed,
    ),
    Case::must("admin/rotate", CLAUSE, "After a rotation only the new token works", LEAK, rotate),
    Case::must("admin/revoke", CLAUSE, "A revoked token gets 401", LEAK, revoke),
    Case::must(
        "admin/replay",
        CLAUSE,
        "A rejected batch is kept, and can be replayed",
        "one bad play takes 99 good ones with it",
        replay,
    ),
    Case::must(
        "admin/delete-play",
        CLAUSE,
        "A deleted play stays deleted",
        "a resend brings a deleted play back",
        delete_play,
    ),
    Case::must(
        "admin/grace",
        CLAUSE,
        "The old token works during its grace",
        "phones stall during a planned rotation",
        grace,
    ),
];

fn closed(target: &Target) -> Checked {
    let impostor = Target { admin_token: Some(target.token.clone()), ..target.clone() };
    let reply = impostor.manage(Method::GET, "/tokens", Value::Null)?;
    // The reply is not quoted: it may list secrets.
    require(
        reply.status == 401,
        "GET the account's tokens, with an ingest token",
        401,
        reply.status,
    )
}

fn rotate(target: &Target) -> Checked {
    let ((id, old), batch) = (target.new_token()?, plays(1));
    old.ingest(&batch)?.receipt(1, 0)?;
    let new = target
        .manage(Method::POST, &format!("/tokens/{id}/rotate"), json!({"grace_seconds": 0}))?
        .is(201)?;
    old.ingest(&plays(1))?.error(401)?;
    target.with_token(text(&new.json, "token")).ingest(&batch)?.receipt(0, 1)
}

fn grace(target: &Target) -> Checked {
    let (id, old) = target.new_token()?;
    target
        .manage(Method::POST, &format!("/tokens/{id}/rotate"), json!({"grace_seconds": 3600}))?
        .is(201)?;
    old.ingest(&plays(1))?.receipt(1, 0)
}

fn revoke(target: &Target) -> Checked {
    let (id, phone) = target.new_token()?;
    phone.ingest(&[])?.is(200)?;
    target.manage(Method::DELETE, &format!("/tokens/{id}"), Value::Null)?.is(204)?;
    phone.ingest(&plays(1))?.error(401)
}

fn replay(target: &Target) -> Checked {
    let rejected = || -> Checked<Vec<String>> {
        let list = target.manage(Method::GET, "/rejected", Value::Null)?.is(200)?;
        Ok(items(&list.json, "rejected").iter().map(id_of).collect())
    };
    let (before, batch) = (rejected()?, [play(), with(play(), "artist", "")]);
    for _ in 0..2 {
        target.ingest(&batch)?.is(400)?;
    }
    let kept: Vec<_> = rejected()?.into_iter().filter(|id| !before.contains(id)).collect();
    let [id] = kept.as_slice() else {
        return Err(Stop::broken("one bad batch, twice", "1 new rejected batch", kept.len()));
    };
    target
        .manage(Method::POST, &format!("/rejected/{id}/replay"), Value::Null)?
        .holds(json!({"inserted": 1, "skipped": 1}))?;
    target.stored(&batch[0])?.holds(json!({"title": batch[0]["title"]}))
}

fn delete_play(target: &Target) -> Checked {
    target.admin_token()?;
    let batch = plays(1);
    target.ingest(&batch)?.receipt(1, 0)?;
    target
        .manage(Method::DELETE, &format!("/plays/{}", text(&batch[0], "id")), Value::Null)?
        .is(204)?;
    target.ingest(&batch)?.receipt(0, 1)?;
    target.stored(&batch[0])?.is(404).map(|_| String::new())
}
