//! A play's first attempt: whether it is passed on at all, and as what.

use std::collections::HashSet;

use chrono::{DateTime, TimeDelta, Utc};
use sqlx::PgConnection;
use uuid::Uuid;

use super::leases::ConnectionLease;
use super::outbox::{Queued, remove, row_of_done, set_aside};
use crate::catalog::{Placement, Report, Rules, name_key};
use crate::model::Play;
use crate::store::listens::{Lead, with_plays};
use crate::store::reports::{Position, ReportReader, start_of};
use crate::store::window::GAP;
use crate::store::{Result, Store};

/// Plays this near are placed in one read, since the history between them costs less than another.
const SHARED_READ: TimeDelta = TimeDelta::days(1);

/// A batch of scattered plays ends after this many reads, or a distant database would never place
/// it within the time limit.
const MAX_READS: usize = 16;

/// Makes what is sent for a listen, or says why it can never be sent.
type Encode<'a> = &'a (dyn Fn(&Play) -> Result<String, String> + Sync);

struct Frozen {
    position: Position,
    listen: Play,
    payload: String,
}

impl Store {
    /// The oldest plays that wait, up to `limit`, each as it is to be sent. `None` means that none
    /// waits, while an empty list means that these needed no sending.
    pub async fn next_to_relay(
        &self,
        lease: ConnectionLease,
        limit: usize,
        encode: Encode<'_>,
    ) -> Result<Option<Vec<Queued>>> {
        let oldest = sqlx::query_as::<_, Queued<Option<String>>>(
            "SELECT seen_at, play_id, payload FROM spinslip.outbox
             WHERE account_id = $1 AND connection_id = $2 AND refusal IS NULL ORDER BY seen_at, play_id LIMIT $3",
        );
        let oldest = oldest.bind(lease.account).bind(lease.id).bind(limit as i64);
        self.leased(lease, async |db| {
            let mut queued = oldest.fetch_all(&mut *db).await?;
            let reads =
                queued.chunk_by(|a, b| b.payload.is_some() || b.seen_at - a.seen_at <= SHARED_READ);
            queued.truncate(reads.take(MAX_READS).flatten().count());
            let is_empty = queued.is_empty();
            let untried = queued.iter().filter(|it| it.payload.is_none());
            let untried: Vec<_> = untried.map(|it| (it.seen_at, it.play_id)).collect();
            let mut frozen = self.freeze(db, lease, &untried, encode).await?.into_iter().peekable();
            let ready = queued.into_iter().filter_map(|Queued { seen_at, play_id, payload }| {
                let fresh = frozen.next_if(|it| it.position == (seen_at, play_id));
                Some(Queued { seen_at, play_id, payload: payload.or(fresh.map(|it| it.payload))? })
            });
            Ok((!is_empty).then(|| ready.collect()))
        })
        .await
    }

    /// Gives each play its payload, sets it aside, or takes it out of the queue.
    async fn freeze(
        &self,
        db: &mut PgConnection,
        lease: ConnectionLease,
        plays: &[Position],
        encode: Encode<'_>,
    ) -> sqlx::Result<Vec<Frozen>> {
        if plays.is_empty() {
            return Ok(Vec::new());
        }
        let rules = self.rules(db, lease.account).await?;
        let (mut frozen, mut skipped) = (Vec::new(), Vec::new());
        for (position, listen) in listens_to_send(db, lease, &rules, plays).await? {
            match listen.map(|listen| (encode(&listen), listen)) {
                Some((Ok(payload), listen)) => frozen.push(Frozen { position, listen, payload }),
                Some((Err(why), _)) => {
                    set_aside(db, lease, &[(position.0, position.1, &why)]).await?;
                }
                None => skipped.push(position),
            }
        }
        remove(db, lease, &skipped).await?;
        save(db, lease, &frozen).await?;
        Ok(frozen)
    }
}

/// Each play with its listen, unless it is hidden, collapsed or deleted, or the service has the
/// listen already. The plays are placed on the spot, so that relaying never waits for counting.
async fn listens_to_send(
    db: &mut PgConnection,
    lease: ConnectionLease,
    rules: &Rules,
    plays: &[Position],
) -> sqlx::Result<Vec<(Position, Option<Play>)>> {
    let (mut reader, mut leads) = (ReportReader::new(lease.account), Vec::new());
    let mut lead_ids = Vec::new();
    for mut near in plays.chunk_by(|earlier, later| later.0 - earlier.0 <= SHARED_READ) {
        while let (Some(&first), Some(last)) = (near.first(), near.last()) {
            let end = start_of(last.0 + TimeDelta::microseconds(1));
            let window = reader.window(db, rules, (first, end), &[]).await?;
            let (page, rest) = near.split_at(near.partition_point(|it| *it < window.end).max(1));
            let mut sent = listens_at_remote(db, lease, &window.placed).await?;
            sent.extend(leads.iter().map(|lead: &Lead| lead.id));
            for (_, id) in page {
                let lead = lead_of(*id, &window.placed).filter(|lead| sent.insert(lead.id));
                lead_ids.push(lead.as_ref().map(|lead| lead.id));
                leads.extend(lead);
            }
            near = rest;
        }
    }
    let mut listens = with_plays(db, lease.account, leads).await?.into_iter().peekable();
    let listens = lead_ids.into_iter().map(|id| listens.next_if(|listen| Some(listen.id) == id));
    Ok(plays.iter().copied().zip(listens).collect())
}

fn lead_of(play: Uuid, placed: &[(Report, Placement)]) -> Option<Lead> {
    let placement_of = |id| placed.iter().find(|(report, _)| report.id == id).map(|(_, it)| it);
    let own = placement_of(play).filter(|it| it.is_shown && !it.is_collapsed)?;
    // Only in a flood is the lead too far off to have been read. The play then stands for itself.
    let (id, Placement { others, names, .. }) =
        placement_of(own.lead).map_or((play, own), |lead| (own.lead, lead));
    Some(Lead { id, others: others.clone(), spelling: names.spelling.clone() })
}

/// The ids of the listens with a play that the service has, or is being sent.
async fn listens_at_remote(
    db: &mut PgConnection,
    lease: ConnectionLease,
    placed: &[(Report, Placement)],
) -> sqlx::Result<HashSet<Uuid>> {
    let query = sqlx::query_scalar(
        "SELECT play_id FROM spinslip.remote_listens
         WHERE account_id = $1 AND remote = $2 AND seen_at BETWEEN $3 AND $4",
    )
    .bind(lease.account)
    .bind(lease.remote)
    .bind(placed.first().map(|(report, _)| report.seen_at - GAP))
    .bind(placed.last().map(|(report, _)| report.seen_at + GAP));
    let plays: HashSet<Uuid> = query.fetch_all(db).await?.into_iter().collect();
    let placed = placed.iter().filter(|(report, _)| plays.contains(&report.id));
    Ok(placed.map(|(_, placement)| placement.lead).collect())
}

/// The listen is recorded before it is sent, since it may come back before the receipt does.
async fn save(db: &mut PgConnection, lease: ConnectionLease, all: &[Frozen]) -> sqlx::Result<()> {
    let times = |time: fn(&Frozen) -> DateTime<Utc>| all.iter().map(time).collect::<Vec<_>>();
    let query = sqlx::query(concat!(
        "WITH recorded AS (
             INSERT INTO spinslip.remote_listens (account_id, remote, play_id, seen_at, title_key)
             SELECT $1, $3, * FROM unnest($5::uuid[], $7::timestamptz[], $8::bigint[]) ON CONFLICT DO NOTHING
         )
         UPDATE spinslip.outbox SET payload = done.payload
         FROM unnest($4::timestamptz[], $5, $6::text[]) done (at, id, payload),",
        row_of_done!()
    ))
    .bind(lease.account)
    .bind(lease.id)
    .bind(lease.remote)
    .bind(times(|it| it.position.0))
    .bind(all.iter().map(|it| it.position.1).collect::<Vec<_>>())
    .bind(all.iter().map(|it| it.payload.as_str()).collect::<Vec<_>>())
    .bind(times(|it| it.listen.seen_at))
    .bind(all.iter().map(|it| name_key(&it.listen.track.title)).collect::<Vec<_>>());
    query.execute(db).await.map(drop)
}
