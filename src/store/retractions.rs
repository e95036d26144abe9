//! The listens that a sender has just deleted, in case it is about to submit them anew.

use chrono::{DateTime, SubsecRound, Utc};
use sha2::{Digest, Sha256};
use sqlx::{Connection, FromRow};
use uuid::Uuid;

use super::account_id::lock_exclusively;
use super::changed_days::mark_changed_days;
use super::json_column::to_json;
use super::resubmissions::EDIT_WINDOW;
use super::{AccountId, Bearer, Result, Store};
use crate::model::Play;

#[derive(FromRow)]
pub struct Retraction {
    seen_at: DateTime<Utc>,
    play_ids: Vec<Uuid>,
    names_sha256: Vec<u8>,
}

impl Retraction {
    /// A play with the very same names is only a resend.
    pub fn is_edited_by(&self, play: &Play) -> bool {
        self.seen_at == play.seen_at.trunc_subsecs(0) && self.names_sha256 != names_sha256(play)
    }
}

fn names_sha256(Play { track, .. }: &Play) -> Vec<u8> {
    let names = (&track.artist, &track.title, &track.album, &track.details.album_artist);
    Sha256::digest(to_json(&names)).to_vec()
}

impl Store {
    /// Deletes a play and its whole listen, and notes who did.
    pub async fn retract_play(&self, bearer: &Bearer, play: &Play) -> Result<()> {
        let account = bearer.account_id;
        let note = sqlx::query(
            "WITH swept AS (DELETE FROM spinslip.retractions WHERE account_id = $1 AND expires_at <= now())
             INSERT INTO spinslip.retractions VALUES ($1, $2, $3, $6, $4, now() + $5)",
        )
        .bind(account)
        .bind(&bearer.sender)
        .bind(play.seen_at.trunc_subsecs(0))
        .bind(names_sha256(play))
        .bind(EDIT_WINDOW);
        let retracted = self.write(async |db| {
            let mut transaction = db.begin().await?;
            let deleted = self.delete_listen(&mut transaction, account, play.id).await?;
            note.bind(deleted).execute(&mut *transaction).await?;
            transaction.commit().await
        });
        self.invalidating_cards(account, retracted).await
    }

    /// Removes what is left of the deleted plays, so that it no longer keeps their like away.
    pub async fn forget_retracted(&self, account: AccountId, listen: &Retraction) -> Result<()> {
        let forget = sqlx::query(concat!(
            "WITH changed AS (
                 DELETE FROM spinslip.plays WHERE account_id = $1 AND id = ANY ($2) AND deleted
                 RETURNING id, seen_at
             ),
             tombstones AS (
                 DELETE FROM spinslip.tombstones
                 WHERE account_id = $1 AND (seen_at, play_id) IN (SELECT seen_at, id FROM changed)
             ) ",
            mark_changed_days!()
        ));
        let forgotten = self.write(async |db| {
            let mut transaction = db.begin().await?;
            lock_exclusively(&mut transaction, account).await?;
            forget.bind(account).bind(&listen.play_ids).execute(&mut *transaction).await?;
            transaction.commit().await
        });
        self.invalidating_cards(account, forgotten).await
    }
}
