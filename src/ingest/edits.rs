//! A ListenBrainz client's edits and deletions.
//!
//! Such a client edits a listen by submitting it anew and deleting the old one. The new version
//! may be a duplicate of the old, or join it, and would then go with it. If the new version comes
//! first, the edit becomes a correction. If it comes second, the deletion is forgotten.

use chrono::{DateTime, SubsecRound, Utc};
use uuid::Uuid;

use super::{CheckedScrobbles, Ingest};
use crate::model::{Batch, Conditions, Correction, Edits, Play, Spelling};
use crate::services::listenbrainz::SOURCE;
use crate::store::{AccountId, Bearer, Resubmission, StoreError};

impl Ingest {
    /// Stores listens, any of which may be one half of an edit.
    pub async fn add_listens(
        &self,
        bearer: &Bearer,
        listens: CheckedScrobbles<'_>,
    ) -> Result<(), StoreError> {
        let (store, account, plays) = (&self.store, bearer.account_id, listens.good_plays());
        let may_be_edits = bearer.scope.is_none();
        let retractions =
            if may_be_edits { store.note_resubmissions(bearer, plays).await? } else { Vec::new() };
        let edits = retractions.iter().flat_map(|old| {
            plays.iter().filter(|new| old.is_edited_by(new)).map(move |new| (old, new.clone()))
        });
        let edits: Vec<_> = edits.collect();
        self.add_scrobbles(bearer, SOURCE, listens).await?;
        for (old, new) in edits {
            // Where the new version stands by itself, the old one stays deleted.
            if store.listen_of_play(account, new.id).await?.is_none() {
                store.forget_retracted(account, old).await?;
                self.add_batch(bearer, SOURCE, Batch { plays: vec![new], ..Batch::default() })
                    .await?;
            }
        }
        Ok(())
    }

    /// As at ListenBrainz, it is no error if there is no such listen.
    pub async fn retract(
        &self,
        bearer: &Bearer,
        second: DateTime<Utc>,
        id: Uuid,
    ) -> Result<(), StoreError> {
        let (store, account) = (&self.store, bearer.account_id);
        let play = store.plays_with_ids(account, &[id]).await?.pop();
        let Some(play) = play.filter(|play| play.seen_at.trunc_subsecs(0) == second) else {
            return Ok(());
        };
        let Some(new) = store.resubmission(bearer, second).await? else {
            let is_moved = self.has_just_joined(bearer, id).await?;
            return if is_moved { Ok(()) } else { store.retract_play(bearer, &play).await };
        };
        match self.listen_being_edited(account, &play, &new).await? {
            Some(listen) => {
                // A listen holds one play of each sender, so the new version may have pushed the
                // client's last one out of it.
                for other in store.listens_like(account, &play).await? {
                    if other != listen.id {
                        self.delete(account, other).await?;
                    }
                }
                self.rename(account, listen, new.spelling).await?;
                store.shorten_resubmission(bearer, second).await
            }
            None => {
                self.delete(account, id).await?;
                // An earlier version that is brought back still has the correction of its own edit.
                if !new.is_new
                    && let Some(listen) = self.listen_with(account, new.play_id).await?
                {
                    self.rename(account, listen, new.spelling).await?;
                }
                store.forget_resubmission(bearer, second).await
            }
        }
    }

    /// A version whose time was moved only a little joins the old one.
    async fn has_just_joined(&self, bearer: &Bearer, old: Uuid) -> Result<bool, StoreError> {
        let listen = self.store.listen_of_play(bearer.account_id, old).await?;
        let mut others = self.store.plays_of_listens(bearer.account_id, listen.as_slice()).await?;
        others.retain(|play| *play != old);
        self.store.has_just_sent(bearer, &others).await
    }

    /// `None` if the new version is a listen of its own, or was only a resend a while ago.
    async fn listen_being_edited(
        &self,
        account: AccountId,
        old: &Play,
        new: &Resubmission,
    ) -> Result<Option<Play>, StoreError> {
        let Some(listen) = self.listen_with(account, old.id).await? else { return Ok(None) };
        if self.store.listen_of_play(account, new.play_id).await?.is_some_and(|it| it != listen.id)
        {
            return Ok(None);
        }
        let differs_from = |play: &Play| {
            let (was, new) = (Spelling::from(play.track.clone()), &new.spelling);
            (&was.artist, &was.title, &was.album) != (&new.artist, &new.title, &new.album)
                || (new.album_artist.is_some() && new.album_artist != was.album_artist)
        };
        // A new version that has joined the old one may already have given the listen its names.
        let has_joined = new.is_new && differs_from(old);
        Ok((new.is_fresh || has_joined || differs_from(&listen)).then_some(listen))
    }

    async fn listen_with(
        &self,
        account: AccountId,
        play: Uuid,
    ) -> Result<Option<Play>, StoreError> {
        let id = self.store.listen_of_play(account, play).await?;
        Ok(self.store.listens_with_ids(account, id.as_slice()).await?.pop())
    }

    async fn rename(
        &self,
        account: AccountId,
        listen: Play,
        to: Spelling,
    ) -> Result<(), StoreError> {
        let was = Spelling::from(listen.track);
        let changed =
            |new: Option<String>, old: Option<String>| new.filter(|it| Some(it) != old.as_ref());
        let set = Edits {
            artist: changed(Some(to.artist), Some(was.artist)),
            title: changed(Some(to.title), Some(was.title)),
            album: changed(to.album, was.album),
            album_artist: changed(to.album_artist, was.album_artist),
            ..Edits::default()
        };
        let ids = Some(self.store.plays_of_listens(account, &[listen.id]).await?);
        match (Correction { r#match: Conditions { ids, ..Conditions::default() }, set }).check() {
            Ok(correction) => {
                self.store.add_correction(account, &correction, false).await.map(drop)
            }
            // There is nothing to set.
            Err(_) => Ok(()),
        }
    }

    async fn delete(&self, account: AccountId, id: Uuid) -> Result<(), StoreError> {
        match self.store.delete_play(account, id).await {
            Err(StoreError::NotFound(_)) => Ok(()),
            outcome => outcome,
        }
    }
}
