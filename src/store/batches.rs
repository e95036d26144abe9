//! Storing a batch. Every way in ends here.

use std::collections::{BTreeMap, HashSet};

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::collapse::mark_changed_days;
use super::pool::HeldConnection;
use super::song_stats::track_id_sha256;
use super::{AccountId, Bearer, Result, Store, StoreError};
use crate::model::{Play, SongStat};
use crate::wire::{Batch, Receipt};

/// On whose authority something is written. It is checked again inside the write.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Writer {
    pub(super) account: AccountId,
    pub(super) token: Option<Uuid>,
}

impl Writer {
    /// The server's owner, who needs no ingest token.
    pub fn owner(account: AccountId) -> Self {
        Self { account, token: None }
    }
}

impl From<&Bearer> for Writer {
    fn from(bearer: &Bearer) -> Self {
        Self { account: bearer.account_id, token: Some(bearer.token_id) }
    }
}

/// Where a batch came from.
#[derive(Debug, Clone, Copy)]
pub struct Origin<'a> {
    pub source: &'a str,
    /// An import's song stats are only added, never replace any, so that it can be undone.
    pub import_id: Option<i64>,
    /// When it was sent, unless that is now. Its song stats then leave later ones alone.
    pub sent_at: Option<DateTime<Utc>>,
    /// Empty, or one for each play of the batch, in place of `source`.
    pub provenance: &'a [Provenance],
}

/// What an import knows of a play beyond its fields.
#[derive(Debug)]
pub struct Provenance {
    pub source: String,
    pub played_ms: Option<i32>,
}

impl Origin<'_> {
    pub const INGEST: Self =
        Self { source: "ingest", import_id: None, sent_at: None, provenance: &[] };
}

/// One statement, so one transaction and one round trip. In a select list, `unnest` does not
/// copy its rows aside, and fills a short array out with nulls.
macro_rules! add_plays_and {
    ($more:literal) => {
        concat!(
            "WITH writer AS (SELECT spinslip.admit($1, $2) AS admitted),
             changed AS (
                 INSERT INTO spinslip.plays (account_id, import_id, source, played_ms, id, seen_at,
                     track_key, title, artist, album, track_id, duration_ms, artwork_url, url, isrc)
                 SELECT $1, $4, coalesce(source, $3), played_ms, id, seen_at,
                     track_key, title, artist, album, track_id, duration_ms, artwork_url, url, isrc
                 FROM (
                     SELECT unnest($6), unnest($7), unnest($8), unnest($9), unnest($10), unnest($11),
                         unnest($12), unnest($13), unnest($14), unnest($15), unnest($16), unnest($24),
                         unnest($25)
                 ) AS sent (id, seen_at, track_key, title, artist, album, track_id, duration_ms,
                     artwork_url, url, isrc, source, played_ms)
                 WHERE (SELECT admitted FROM writer)
                 ON CONFLICT DO NOTHING
                 RETURNING id, seen_at
             ),",
            $more,
            "marks AS (",
            mark_changed_days!(),
            ") SELECT admitted, ARRAY(SELECT id FROM changed) FROM writer"
        )
    };
}

const ADD_PLAYS: &str = add_plays_and!("");

const ADD_PLAYS_AND_STATS: &str = add_plays_and!(
    "stats AS (
         INSERT INTO spinslip.song_stats AS stored (account_id, import_id, reported_at, track_id_sha256,
             track_id, title, artist, album, play_count, last_played_at)
         SELECT $1, $4, coalesce($5, now()), * FROM unnest($17, $18, $19, $20, $21, $22, $23)
         WHERE (SELECT admitted FROM writer)
         ON CONFLICT (account_id, track_id_sha256) DO UPDATE
         SET title = excluded.title, artist = excluded.artist, album = excluded.album,
             play_count = excluded.play_count, last_played_at = excluded.last_played_at,
             reported_at = excluded.reported_at, import_id = NULL
         WHERE $4 IS NULL AND ($5 IS NULL OR stored.reported_at <= $5)
     ),"
);

impl Store {
    /// Returns only once the batch is committed.
    pub async fn add_batch(
        &self,
        writer: Writer,
        origin: Origin<'_>,
        batch: &Batch,
    ) -> Result<Receipt> {
        Ok(self
            .add_batches(&mut HeldConnection::default(), writer, origin, &[batch])
            .await?
            .remove(0))
    }

    /// Stores all or none, with the receipts that they would get one after the other.
    pub(super) async fn add_batches(
        &self,
        held: &mut HeldConnection,
        writer: Writer,
        origin: Origin<'_>,
        batches: &[&Batch],
    ) -> Result<Vec<Receipt>> {
        let all_plays = || batches.iter().flat_map(|batch| &batch.plays);
        let all_stats = batches.iter().flat_map(|batch| &batch.song_stats);
        // Rows go in once each and in key order, or two overlapping batches could deadlock.
        // A map keeps the last value for a key: the first play of an id, the last stat.
        let plays: BTreeMap<Uuid, &Play> =
            all_plays().rev().map(|play| (play.id, &**play)).collect();
        let mut provenance: BTreeMap<Uuid, &Provenance> = BTreeMap::new();
        for (play, known) in all_plays().zip(origin.provenance) {
            provenance.entry(play.id).or_insert(known);
        }
        let stats: BTreeMap<[u8; 32], &SongStat> =
            all_stats.map(|stat| (track_id_sha256(stat), &**stat)).collect();

        let sql = if stats.is_empty() { ADD_PLAYS } else { ADD_PLAYS_AND_STATS };
        let query = sqlx::query_as::<_, (bool, Vec<Uuid>)>(sql)
            .bind(writer.account)
            .bind(writer.token)
            .bind(origin.source)
            .bind(origin.import_id)
            .bind(origin.sent_at)
            .bind(column(&plays, |play| play.id))
            .bind(column(&plays, |play| play.seen_at))
            .bind(column(&plays, |play| play.track.key()))
            .bind(column(&plays, |play| play.track.title.as_str()))
            .bind(column(&plays, |play| play.track.artist.as_str()))
            .bind(column(&plays, |play| play.track.album.as_deref()))
            .bind(column(&plays, |play| play.track.track_id.as_deref()))
            .bind(column(&plays, |play| play.track.duration_ms))
            .bind(column(&plays, |play| play.track.artwork_url.as_deref()))
            .bind(column(&plays, |play| play.track.url.as_deref()))
            .bind(column(&plays, |play| play.track.isrc.as_deref()))
            .bind(stats.keys().copied().collect::<Vec<_>>())
            .bind(column(&stats, |stat| stat.track_id.as_str()))
            .bind(column(&stats, |stat| stat.title.as_str()))
            .bind(column(&stats, |stat| stat.artist.as_str()))
            .bind(column(&stats, |stat| stat.album.as_deref()))
            .bind(column(&stats, |stat| stat.play_count))
            .bind(column(&stats, |stat| stat.last_played_at))
            .bind(column(&provenance, |known| known.source.as_str()))
            .bind(column(&provenance, |known| known.played_ms));

        // The row can arrive before the commit. `fetch_one` reads on to the end of the exchange,
        // which follows the commit, and so reports one that fails. A stream would not.
        let stored = self.change_on(held, writer.account, async |db| query.fetch_one(db).await);
        let (true, inserted) = stored.await? else { return Err(StoreError::WriterGone) };
        let mut unclaimed: HashSet<Uuid> = inserted.into_iter().collect();
        let receipts = batches.iter().map(|batch| {
            Receipt::new(
                batch,
                batch.plays.iter().filter(|play| unclaimed.remove(&play.id)).count(),
            )
        });
        Ok(receipts.collect())
    }
}

fn column<'a, K, R, V>(rows: &BTreeMap<K, &'a R>, field: impl Fn(&'a R) -> V) -> Vec<V> {
    rows.values().map(|row| field(row)).collect()
}
