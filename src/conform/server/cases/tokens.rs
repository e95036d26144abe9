//! Listing, rotating and revoking tokens.

use std::thread::sleep;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use crate::conform::case::CaseResult;
use crate::conform::samples::{id_of, items, play, text};
use crate::conform::server::target::{Case, Target};

pub const CASES: &[Case] = &[LIST, ROTATE, GRACE, REVOKE];

const LEAK: &str = "a leaked token goes on working";

const LIST: Case = Case {
    id: "admin/tokens",
    claim: "Tokens are listed with their labels, and without their secrets",
    harm: "whoever sees the list can send plays",
    check: |target| {
        let (id, phone) = used_token(target)?;
        let list = target.manage(Method::GET, "/tokens", Value::Null)?.given(200)?;
        let is_ours = |token: &Value| id_of(token) == id && token["label"] == "conform";
        let is_listed = items(&list.json, "tokens").iter().any(is_ours);
        list.expect(is_listed, format_args!("the token {id}, labelled conform"))?;
        list.expect(!list.text.contains(&phone.token), "no secret")
    },
};

const ROTATE: Case = Case {
    id: "admin/rotate",
    claim: "After a rotation only the new token works, for the same account",
    harm: LEAK,
    check: |target| {
        let play = play();
        target.throwaway()?;
        target.send_play(&play)?.expect_counts(1, 0)?;
        for body in [json!({"grace_seconds": 0}), json!({})] {
            let (old, new) = rotate(target, body)?;
            old.send_play(&play)?.after("rotate, and use the old token").expect_error(401)?;
            new.send_play(&play)?.after("rotate, and resend with the new").expect_counts(0, 1)?;
        }
        Ok(())
    },
};

const GRACE: Case = Case {
    id: "admin/grace",
    claim: "The old token works until its grace is over, and no longer",
    harm: "phones stall during a planned rotation, or a leaked token goes on working",
    check: |target| {
        let (lasting, _) = rotate(target, json!({"grace_seconds": 3600}))?;
        let (ending, _) = rotate(target, json!({"grace_seconds": 1}))?;
        sleep(Duration::from_millis(1500));
        lasting.send_play(&play())?.after("rotate with an hour's grace").expect_counts(1, 0)?;
        ending.send_play(&play())?.after("rotate with 1 s of grace, and wait").expect_error(401)
    },
};

const REVOKE: Case = Case {
    id: "admin/revoke",
    claim: "A revoked token gets 401, whatever the body",
    harm: LEAK,
    check: |target| {
        for body in [json!({"plays": [play()]}), json!({"plays": []}), json!({})] {
            let (id, phone) = used_token(target)?;
            let path = format!("/tokens/{id}");
            target.manage(Method::DELETE, path, Value::Null)?.expect_status(204)?;
            phone.ingest(body)?.after("revoke the token").expect_error(401)?;
        }
        Ok(())
    },
};

/// The new token is used once, so that any token cache holds it.
fn used_token(target: &Target) -> CaseResult<(String, Target)> {
    let (id, phone) = target.new_token()?;
    phone.send_play(&play())?.expect_counts(1, 0)?;
    Ok((id, phone))
}

/// Rotates a new token, and returns targets that use the old and the new secret.
fn rotate(target: &Target, body: Value) -> CaseResult<(Target, Target)> {
    let (id, old) = used_token(target)?;
    let new = target.manage(Method::POST, format_args!("/tokens/{id}/rotate"), body)?.given(201)?;
    Ok((old, target.with_token(text(&new.json, "token"))))
}
