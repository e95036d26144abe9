//! Mending a bad play of a rejected batch, which is the only copy of it.

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::{Ingest, NATIVE_SOURCE, items_of};
use crate::json::{Fields, mended};
use crate::model::{Checked, Play, Provenance, SongStat, Track};
use crate::services::Scrobble;
use crate::services::listenbrainz::read_listen;
use crate::store::{AccountId, RejectedBatch, StoreError};
use crate::wire::{GoodItem, Refusal, ReplayItem, WireItem, read_track_loosely};

/// Whatever can be read of an item, however wrong the rest of it is.
pub struct SentPlay {
    /// The id that it has once it is mended, so that mending it again adds nothing.
    pub id: Uuid,
    pub track: Track,
    pub seen_at: Option<DateTime<Utc>>,
    pub source: &'static str,
    /// Otherwise it is a song stat.
    pub is_play: bool,
}

impl SentPlay {
    pub fn find(batch: &RejectedBatch, place: usize) -> Option<Self> {
        let body = mended(&batch.body);
        let (source, mut items) = items_of(&body).ok()?;
        Some(Self::read(batch.summary.id, place, source, &items.nth(place)?))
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
        let own_id = fields.uuid_if_valid("id").filter(|_| !item.json.contains("\"original\":"));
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
            source,
            is_play: !is_stat,
        }
    }
}

impl Ingest {
    /// Stores the play as its batch's sender's, and says whether it is new.
    pub async fn add_mended(
        &self,
        account: AccountId,
        batch: RejectedBatch,
        source: &str,
        play: &Checked<Play>,
    ) -> Result<bool, StoreError> {
        let provenance = Provenance {
            source: source.to_owned(),
            sender: batch.sender,
            received_at: Some(batch.summary.received_at),
            ..Provenance::default()
        };
        let new = self.add_from_a_page(account, std::slice::from_ref(play), &provenance).await?;
        // With no other item left to see to, the batch needs no more attention.
        if items_of(&mended(&batch.body)).is_ok_and(|(_, mut items)| items.nth(1).is_none()) {
            self.store.note_replay(account, batch.summary.id).await?;
        }
        Ok(new > 0)
    }
}
