//! Rejected batches. A phone discards a batch that gets a 400, so we keep it for a replay.

use serde_json::value::RawValue;
use uuid::Uuid;

use super::{Ingest, NATIVE_SOURCE};
use crate::json::{Fields, mended, one_or_many};
use crate::model::{Batch, Provenance};
use crate::services::MAX_SCROBBLES;
use crate::services::listenbrainz::{self, Submission, read_listen};
use crate::store::{AccountId, BatchWrite, Bearer, HeldConnection, Rejection, StoreError, Writer};
use crate::wire::{GoodItem, Receipt, Refusal, ReplayItem, ReplayReceipt, replay_items};

/// A replay stores this many plays in each commit, which keeps each within its time limit.
const PLAYS_AT_ONCE: usize = 2000;

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("nothing can be replayed: {0}")]
    Unreadable(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] StoreError),
}

type Items<'a> = Box<dyn Iterator<Item = ReplayItem<'a>> + 'a>;

/// The way in that a mended body was meant for, and each of its items.
pub fn items_of(text: &str) -> Result<(&'static str, Items<'_>), Refusal> {
    let body: &RawValue = serde_json::from_str(text)?;
    let refusal = match replay_items(body) {
        Ok(items) => return Ok((NATIVE_SOURCE, Box::new(items))),
        Err(refusal) => refusal,
    };
    let submission = Fields::of(body).as_ref().and_then(Submission::read);
    let payload = submission.filter(|it| !it.is_playing_now).ok_or(refusal)?.payload;
    let items = one_or_many(payload).enumerate().map(|(index, listen)| ReplayItem {
        json: listen.get(),
        checked: (read_listen(&Fields::of(listen).unwrap_or_default()).check())
            .map(|play| GoodItem::Play(play.into()))
            .map_err(|fault| Refusal::BadItem { list: "payload", index, fault }),
    });
    Ok((listenbrainz::SOURCE, Box::new(items)))
}

impl Ingest {
    /// Keeps a body of which nothing was stored. Call this before answering 400.
    pub async fn reject(
        &self,
        bearer: &Bearer,
        body: &[u8],
        error: &str,
    ) -> Result<(), StoreError> {
        // A body can have millions of junk items, and checking them all would take seconds.
        let has_good_plays = items_of(&mended(body)).is_ok_and(|(_, items)| {
            items.take(MAX_SCROBBLES).any(|item| matches!(item.checked, Ok(GoodItem::Play(_))))
        });
        self.keep_rejected(bearer, body, error, has_good_plays).await?;
        self.sync_log.note_request(bearer.account_id, &bearer.sender, &Receipt::new(0, 0, 0));
        Ok(())
    }

    pub(super) async fn keep_rejected(
        &self,
        bearer: &Bearer,
        body: &[u8],
        error: &str,
        has_good_plays: bool,
    ) -> Result<(), StoreError> {
        let rejection = Rejection { body, error, sender: &bearer.sender, has_good_plays };
        self.keep(bearer.into(), rejection).await?;
        let account = &bearer.account_name;
        tracing::warn!(%account, refusal = error, "rejected a batch; see `spinslip rejected list`");
        Ok(())
    }

    pub(super) async fn keep(
        &self,
        writer: Writer,
        rejection: Rejection<'_>,
    ) -> Result<(), StoreError> {
        let sender = rejection.sender;
        self.store.keep_rejected(writer, rejection).await?;
        self.metrics.rejected_batches.inc();
        self.sync_log.note_rejection(writer.account, sender);
        Ok(())
    }

    /// Stores a rejected batch's good items as its sender's. The batch stays, since it is the only
    /// copy of the bad ones.
    pub async fn replay(&self, account: AccountId, id: Uuid) -> Result<ReplayReceipt, ReplayError> {
        let rejected = self.store.rejected_batch(account, id).await?;
        let (source, batch, skipped) = good_items(&rejected.body)?;
        let sent_at = Some(rejected.summary.received_at);
        let provenance = Provenance {
            source: source.to_owned(),
            sender: rejected.sender,
            received_at: sent_at,
            ..Provenance::default()
        };

        let writer = Writer::owner(account);
        let write =
            |plays, song_stats| BatchWrite { writer, plays, song_stats, import_id: None, sent_at };
        let (mut held, mut inserted) = (HeldConnection::default(), 0);
        for plays in batch.plays.chunks(PLAYS_AT_ONCE) {
            let plays = plays.iter().map(|play| (play, &provenance)).collect();
            inserted += self.store.add_batch(&mut held, &write(plays, Vec::new())).await?.len();
        }
        let song_stats = batch.song_stats.iter().collect();
        self.store.add_batch(&mut held, &write(Vec::new(), song_stats)).await?;
        drop(held);
        self.store.note_replay(account, id).await?;

        let receipt = Receipt::new(batch.plays.len(), inserted, batch.song_stats.len());
        self.metrics.count_plays("replay", &receipt);
        Ok(ReplayReceipt { receipt, skipped })
    }
}

/// The body's way in, its good items, and the number of bad ones.
fn good_items(body: &[u8]) -> Result<(&'static str, Batch, usize), Refusal> {
    let text = mended(body);
    let (source, items) = items_of(&text)?;
    let (mut batch, mut skipped) = (Batch::default(), 0);
    for item in items {
        match item.checked {
            Ok(GoodItem::Play(play)) => batch.plays.push(*play),
            Ok(GoodItem::SongStat(stat)) => batch.song_stats.push(stat),
            Err(_) => skipped += 1,
        }
    }
    Ok((source, batch, skipped))
}
