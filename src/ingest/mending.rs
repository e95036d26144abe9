//! Mending a bad play of a rejected batch, which is the only copy of it.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::scrobbles::ORIGINAL;
use super::{Ingest, NATIVE_SOURCE, items_of};
use crate::json::{Fields, entries, mended};
use crate::model::{Checked, Play, Provenance, SongStat, Track};
use crate::services::listenbrainz::read_listen;
use crate::services::{MAX_SCROBBLES, Scrobble};
use crate::store::{AccountId, RejectedBatch, StoreError};
use crate::wire::{GoodItem, Refusal, ReplayItem, WireItem, read_track_loosely};

/// Whatever can be read of an item, however wrong the rest of it is.
pub struct SentPlay {
    /// The id that it has once it is mended, so that mending it again adds nothing.
    pub id: Uuid,
    pub track: Track,
    pub seen_at: Option<DateTime<Utc>>,
    is_bad: bool,
    /// Otherwise it is a song stat.
    pub is_play: bool,
}

impl SentPlay {
    pub fn find(batch: &RejectedBatch, place: usize) -> Option<Self> {
        let body = mended(&batch.body);
        let (source, mut items) = items_of(&body).ok()?;
        Some(Self::read(batch.summary.id, place, source, &items.nth(place)?))
    }

    /// The bad plays that need no more than leaving out what cannot be read, such as an id.
    pub fn readable(batch: &RejectedBatch) -> Vec<Checked<Play>> {
        let plays = Self::all(batch).into_iter().filter(|it| it.is_bad);
        plays
            .filter_map(|it| {
                Checked::new(Play { id: it.id, track: it.track, seen_at: it.seen_at? }).ok()
            })
            .collect()
    }

    /// No more than a request may rightly have.
    fn all(batch: &RejectedBatch) -> Vec<Self> {
        let body = mended(&batch.body);
        let Ok((source, items)) = items_of(&body) else { return Vec::new() };
        let items = items.take(MAX_SCROBBLES).enumerate();
        let sent = items.map(|(place, item)| Self::read(batch.summary.id, place, source, &item));
        sent.filter(|it| it.is_play).collect()
    }

    /// `place` is the item's among all those of the batch.
    pub fn read(batch: Uuid, place: usize, source: &'static str, item: &ReplayItem<'_>) -> Self {
        let fields = Fields::parse(item.json).unwrap_or_default();
        let scrobble = match source {
            NATIVE_SOURCE => {
                Scrobble { time: fields.scalar("seen_at"), track: read_track_loosely(&fields) }
            }
            _ => read_listen(&fields),
        };
        // A bad scrobble's id was derived from its bad fields, and others may have the same.
        let own_id = fields
            .uuid_if_valid("id")
            .filter(|_| !entries(item.json).any(|(name, _)| name == ORIGINAL));
        let is_stat = match &item.checked {
            Err(Refusal::BadItem { list, .. } | Refusal::NotAnObject { list, .. }) => {
                *list == SongStat::LIST
            }
            checked => matches!(checked, Ok(GoodItem::SongStat(_))),
        };
        Self {
            id: own_id.unwrap_or_else(|| Uuid::new_v5(&batch, place.to_string().as_bytes())),
            seen_at: fields.time("seen_at").ok().flatten().or_else(|| scrobble.seen_at()),
            track: scrobble.track.without_bad_options(),
            is_bad: item.checked.is_err(),
            is_play: !is_stat,
        }
    }
}

impl Ingest {
    /// Stores the plays as their batch's sender's, and says how many are new.
    pub async fn add_mended(
        &self,
        account: AccountId,
        batch: &RejectedBatch,
        plays: &[Checked<Play>],
    ) -> Result<usize, StoreError> {
        let provenance = Provenance {
            source: items_of(&mended(&batch.body))
                .map_or(NATIVE_SOURCE, |(source, _)| source)
                .to_owned(),
            sender: batch.sender.clone(),
            received_at: Some(batch.summary.received_at),
            ..Provenance::default()
        };
        let new = self.add_from_a_page(account, plays, &provenance).await?;
        // A batch needs no more attention once all its plays are stored.
        let ids = BTreeSet::from_iter(SentPlay::all(batch).iter().map(|it| it.id));
        if self.store.count_unknown_ids(account, &Vec::from_iter(ids)).await? == 0 {
            self.store.note_replay(account, batch.summary.id).await?;
        }
        Ok(new)
    }
}
