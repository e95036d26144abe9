//! The statement that stores plays and song stats. Only `ingest` calls it.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use serde_json::{Map, Value};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use uuid::Uuid;

use super::account_id::lock_exclusively;
use super::changed_days::mark_changed_days;
use super::deletions::{add_senders_to_tombstones, add_tombstones, erase, tombstones_between};
use super::insert::{Binds, Insert};
use super::json_column::to_json;
use super::pools::{HeldConnection, Work};
use super::senders::claims_after_conflict;
use super::song_stats::{last_of_each_track, raise_counts};
use super::{AccountId, Result, Store, StoreError, Writer};
use crate::json::known_fields;
use crate::model::{COLLAPSE_WINDOW, Checked, Play, Provenance, SongStat, deleted_again};

/// Everything that one commit stores, in the order in which it was sent.
pub struct BatchWrite<'a> {
    pub writer: Writer,
    pub plays: Vec<(&'a Checked<Play>, &'a Provenance)>,
    pub song_stats: Vec<&'a Checked<SongStat>>,
    /// An import's song stats never lower a count, and raise one in a way that can be undone.
    pub import_id: Option<i64>,
    /// A replay keeps its original time here, so that its song stats do not overwrite newer ones.
    pub sent_at: Option<DateTime<Utc>>,
}

/// A duplicate changes nothing in the stored play, except that it fills the missing details and
/// adds its sender's claim. Of two jsonb objects, the right one's values win.
macro_rules! enriched {
    () => {
        concat!(
            "(coalesce(stored.isrc, excluded.isrc),
              coalesce(excluded.details || stored.details, excluded.details, stored.details), ",
            claims_after_conflict!(),
            ")"
        )
    };
}

/// `xmax = 0` tells an inserted row from one that `ON CONFLICT` updated.
pub(super) const ON_DUPLICATE_PLAY: &str = concat!(
    "ON CONFLICT (account_id, id) DO UPDATE SET (isrc, details, other_claims) = ",
    enriched!(),
    " WHERE NOT stored.deleted AND (stored.isrc, stored.details, stored.other_claims) IS DISTINCT FROM ",
    enriched!(),
    " RETURNING id, seen_at, xmax = 0 AS is_new"
);

const IF_STORING: &str = "WHERE (SELECT outcome FROM checked) = 'stored'";

#[derive(PartialEq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub(super) enum Outcome {
    Stored,
    WriterGone,
    /// Nothing was stored, since a play may be a deleted one under a new id.
    NearTombstone,
}

/// The first play with an id, enriched by any later ones in the same write.
pub(super) struct MergedPlay<'a> {
    account: AccountId,
    pub(super) play: &'a Play,
    provenance: &'a Provenance,
    isrc: Option<&'a str>,
    details: Map<String, Value>,
}

impl Store {
    /// Stores all or nothing, and returns the ids of the new plays only once they are committed.
    pub async fn add_batch(
        &self,
        held: &mut HeldConnection,
        write: &BatchWrite<'_>,
    ) -> Result<HashSet<Uuid>> {
        let work = if write.import_id.is_some() { Work::Background } else { Work::Write };
        let stored = self.pools.run(work, held, async |db| {
            let (outcome, new) = match write.store(db, true).await? {
                (Outcome::NearTombstone, _) => write.store_beside_tombstones(db).await?,
                stored => stored,
            };
            if let (Outcome::Stored, Some(import)) = (&outcome, write.import_id) {
                raise_counts(db, write.writer.account, import, &write.song_stats).await?;
            }
            Ok((outcome, new))
        });
        match self.invalidating_cards(write.writer.account, stored).await? {
            (Outcome::Stored, new) => Ok(new),
            _ => Err(StoreError::WriterGone),
        }
    }
}

impl BatchWrite<'_> {
    /// Checks the token and inserts in one statement, so that a batch costs one round trip. Each
    /// name in the SQL stands for a placeholder or a piece of SQL, never for a user's text.
    async fn store(
        &self,
        db: &mut PgConnection,
        stop_at_tombstones: bool,
    ) -> sqlx::Result<(Outcome, HashSet<Uuid>)> {
        let mut binds = Binds::default();
        let account = binds.bind(self.writer.account);
        let token = binds.bind(self.writer.token);
        let (after, before) = self.tombstone_range().filter(|_| stop_at_tombstones).unzip();
        let (after, before) = (binds.bind(after), binds.bind(before));
        let rows = self.rows();
        let times = binds.bind(rows.iter().map(|row| row.play.seen_at).collect::<Vec<_>>());
        let marks = mark_changed_days!();
        let plays = insert_plays(&rows, &times, self.import_id, &mut binds);
        let stats = self.insert_stats(&account, &mut binds);
        let relays = self.queue_for_relays(&account, &mut binds);
        let sql = format!(
            "WITH checked AS (
                 SELECT spinslip.admit_batch({account}, {token}, {after}, {before}, {times}) AS outcome
             ),
             changed AS ({plays} {IF_STORING} {ON_DUPLICATE_PLAY}), {stats}
             marks AS ({marks})
             SELECT outcome, ARRAY(SELECT id FROM changed WHERE is_new), {relays} FROM checked"
        );
        // The row can arrive before the commit. `fetch_one` reads on to the end of the exchange,
        // which follows the commit, and so reports one that fails. A stream would not.
        let (outcome, new, _): (Outcome, Vec<Uuid>, bool) =
            sqlx::query_as_with(AssertSqlSafe(sql), binds.0).fetch_one(db).await?;
        Ok((outcome, new.into_iter().collect()))
    }

    /// An import is never relayed. A duplicate is, if it is the first from its sender, since the
    /// stored play may have come from an import.
    fn queue_for_relays(&self, account: &str, binds: &mut Binds) -> String {
        if self.import_id.is_some() {
            return "false".to_owned();
        }
        let origin = binds.bind(self.writer.origin);
        format!("spinslip.queue_for_relays({account}, {origin}, ARRAY(SELECT id FROM changed))")
    }

    /// Stores the batch, and in the same transaction deletes its new plays that were deleted before.
    pub(super) async fn store_beside_tombstones(
        &self,
        db: &mut PgConnection,
    ) -> sqlx::Result<(Outcome, HashSet<Uuid>)> {
        let account = self.writer.account;
        let mut transaction = db.begin().await?;
        lock_exclusively(&mut transaction, account).await?;
        let (outcome, mut new) = self.store(&mut transaction, false).await?;
        let tombstones = tombstones_between(
            &mut transaction,
            account,
            self.tombstone_range().unwrap_or_default(),
        )
        .await?;
        let rows = self.rows();
        add_senders_to_tombstones(&mut transaction, account, &self.plays).await?;
        let new_plays = rows.iter().map(|row| row.play).filter(|play| new.contains(&play.id));
        let deleted = deleted_again(new_plays, &tombstones);
        add_tombstones(&mut transaction, account, &deleted).await?;
        erase(&mut transaction, account, &deleted).await?;
        transaction.commit().await?;
        deleted.iter().for_each(|id| _ = new.remove(id));
        Ok((outcome, new))
    }

    /// The times between which a tombstone could collapse with one of the plays.
    pub(super) fn tombstone_range(&self) -> Option<(DateTime<Utc>, DateTime<Utc>)> {
        let times = || self.plays.iter().map(|(play, _)| play.seen_at);
        Some((times().min()? - COLLAPSE_WINDOW, times().max()? + COLLAPSE_WINDOW))
    }

    /// Rows go in once each and in key order, or two overlapping batches could deadlock.
    pub(super) fn rows(&self) -> Vec<MergedPlay<'_>> {
        let mut plays = self.plays.clone();
        plays.sort_by_key(|(play, _)| play.id);
        let rows = plays.chunk_by(|(a, _), (b, _)| a.id == b.id).map(|versions| {
            let tracks = || versions.iter().map(|&(play, _)| &play.track);
            let details = tracks().rev().map(|track| &track.details).filter(|it| !it.is_empty());
            MergedPlay {
                account: self.writer.account,
                play: versions[0].0,
                provenance: versions[0].1,
                isrc: tracks().find_map(|track| track.isrc.as_deref()),
                details: details.flat_map(known_fields).collect(),
            }
        });
        rows.collect()
    }

    /// Returns the CTE that upserts the song stats, if any. An import's are only added here.
    fn insert_stats(&self, account: &str, binds: &mut Binds) -> String {
        if self.song_stats.is_empty() {
            return String::new();
        }
        let stats = last_of_each_track(&self.song_stats);
        let (import, sent_at) = (binds.bind(self.import_id), binds.bind(self.sent_at));
        let insert = Insert::new(&stats, binds)
            .expression("account_id", account)
            .expression("import_id", &import)
            .expression("reported_at", format!("coalesce({sent_at}, now())"))
            .column("track_id_sha256", |(key, _)| *key)
            .column("track_id", |(_, stat)| stat.track_id.as_str())
            .column("title", |(_, stat)| stat.title.as_str())
            .column("artist", |(_, stat)| stat.artist.as_str())
            .column("album", |(_, stat)| stat.album.as_deref())
            .column("play_count", |(_, stat)| stat.play_count)
            .column("last_played_at", |(_, stat)| stat.last_played_at)
            .sql("song_stats");
        format!(
            "stats AS (
                 {insert} {IF_STORING}
                 ON CONFLICT (account_id, track_id_sha256) DO UPDATE
                 SET title = excluded.title, artist = excluded.artist, album = excluded.album,
                     play_count = excluded.play_count, last_played_at = excluded.last_played_at,
                     reported_at = excluded.reported_at, import_id = NULL
                 WHERE {import} IS NULL AND ({sent_at} IS NULL OR stored.reported_at <= {sent_at})
             ),"
        )
    }
}

/// The statement up to its `WHERE`. `times` is the placeholder of the rows' times.
pub(super) fn insert_plays(
    rows: &[MergedPlay<'_>],
    times: &str,
    import_id: Option<i64>,
    binds: &mut Binds,
) -> String {
    let import = binds.bind(import_id);
    let details = |row: &MergedPlay<'_>| (!row.details.is_empty()).then(|| to_json(&row.details));
    let other_senders = |row: &MergedPlay<'_>| {
        Some(&row.provenance.other_senders).filter(|senders| !senders.is_empty()).map(to_json)
    };
    Insert::new(rows, binds)
        .shared("account_id", |row| row.account)
        .expression("import_id", &import)
        .column("id", |row| row.play.id)
        .expression("seen_at", format!("unnest({times})"))
        .column("track_key", |row| row.play.track.key())
        .column("title", |row| row.play.track.title.as_str())
        .column("artist", |row| row.play.track.artist.as_str())
        .optional("album", |row| row.play.track.album.as_deref())
        .optional("track_id", |row| row.play.track.track_id.as_deref())
        .optional("duration_ms", |row| row.play.track.duration_ms)
        .optional("artwork_url", |row| row.play.track.artwork_url.as_deref())
        .optional("url", |row| row.play.track.url.as_deref())
        .optional("isrc", |row| row.isrc)
        .cast("details", "jsonb", details)
        .shared("source", |row| row.provenance.source.as_str())
        .shared("sender", |row| row.provenance.sender.as_deref())
        .shared("received_at", |row| row.provenance.received_at)
        .optional("played_ms", |row| row.provenance.played_ms)
        .converted("other_claims", other_senders, |json| {
            format!("spinslip.claims_of({json}::jsonb, {import})")
        })
        .sql("plays")
}
