//! The totals of all time for each artist, album and track.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::AddAssign;

use chrono::{DateTime, Utc};
use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, PgConnection, Row};
use uuid::Uuid;

use super::sums::HISTOGRAM;
use crate::catalog::{EntityId, Kind, Mention, Tally, linked_groups};
use crate::model::fold;
use crate::store::AccountId;
use crate::store::insert::{Binds, Insert};
use crate::store::json_column::to_array;

/// Listens that were added and removed, with the earliest time of each.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ListenChange {
    listens: i32,
    first_added: Option<DateTime<Utc>>,
    first_removed: Option<DateTime<Utc>>,
}

impl ListenChange {
    pub fn at(time: DateTime<Utc>, listens: i32) -> Self {
        let (added, removed) = if listens > 0 { (Some(time), None) } else { (None, Some(time)) };
        Self { listens, first_added: added, first_removed: removed }
    }
}

impl AddAssign for ListenChange {
    fn add_assign(&mut self, other: Self) {
        let earlier = |a: Option<_>, b| a.into_iter().chain(b).min();
        self.listens += other.listens;
        self.first_added = earlier(self.first_added, other.first_added);
        self.first_removed = earlier(self.first_removed, other.first_removed);
    }
}

/// What an entity has by its own name, before albums are merged.
struct Entity {
    kind: Kind,
    number: i32,
    first_at: DateTime<Utc>,
    tally: Tally,
    /// The listens by which it is ranked so far. Those of a merged album are its head's.
    ranked_by: i32,
}

macro_rules! entities {
    () => {
        "SELECT id, kind, number, own_first_at, own_tally, listens, account_id FROM spinslip.entities"
    };
}

pub struct Entities {
    account: AccountId,
    /// The highest number in use for each kind, once a new one has been needed.
    highest: BTreeMap<Kind, i32>,
}

impl Entities {
    pub fn new(account: AccountId) -> Self {
        Self { account, highest: BTreeMap::new() }
    }

    /// Writes the changes, and returns the number of each entity that they mention.
    pub async fn apply(
        &mut self,
        db: &mut PgConnection,
        changes: Vec<(&Mention<'_>, ListenChange)>,
    ) -> sqlx::Result<HashMap<EntityId, i32>> {
        let ids = BTreeSet::from_iter(changes.iter().map(|(mention, _)| mention.id.0));
        let query = sqlx::query(concat!(
            "SELECT entity.* FROM unnest($2) wanted, LATERAL (",
            entities!(),
            " WHERE account_id = $1 AND id = wanted LIMIT 1) entity"
        ));
        let query = query.bind(self.account).bind(Vec::from_iter(ids)).try_map(read_entity);
        let mut entities = BTreeMap::from_iter(query.fetch_all(&mut *db).await?);
        let former_releases = releases_of(&entities);

        let mut totals = HashMap::<EntityId, ListenChange>::new();
        for (mention, change) in changes {
            let entity = match entities.entry(mention.id) {
                Entry::Occupied(stored) => stored.into_mut(),
                Entry::Vacant(place) => place.insert(self.new_entity(db, mention.kind).await?),
            };
            entity.tally.add(mention, change.listens);
            *totals.entry(mention.id).or_default() += change;
        }
        let numbers = entities.iter().map(|(id, entity)| (*id, entity.number)).collect();
        self.add_linked_albums(db, &mut entities, former_releases).await?;

        let before: Vec<_> =
            entities.values().map(|it| (it.kind as i64, it.ranked_by, -1)).collect();
        let emptied = entities.extract_if(.., |_, entity| entity.tally.listens() == 0);
        self.remove(db, emptied.map(|(id, _)| id.0).collect()).await?;
        self.update_first_times(db, &mut entities, totals).await?;
        let entities = Vec::from_iter(entities);
        let rows = merge_albums(&entities);
        self.write(db, &rows).await?;

        let after = rows.iter().map(|row| (row.own.kind as i64, row.listens, 1));
        let ranked = after.chain(before).filter(|(_, listens, _)| *listens > 0).collect();
        HISTOGRAM.add(db, self.account, ranked).await?;
        Ok(numbers)
    }

    async fn new_entity(&mut self, db: &mut PgConnection, kind: Kind) -> sqlx::Result<Entity> {
        if !self.highest.contains_key(&kind) {
            let query = sqlx::query_scalar(
                "SELECT coalesce(max(number), 0) FROM spinslip.entities WHERE account_id = $1 AND kind = $2",
            );
            self.highest
                .insert(kind, query.bind(self.account).bind(kind as i16).fetch_one(db).await?);
        }
        let number = *self.highest.entry(kind).and_modify(|highest| *highest += 1).or_default();
        Ok(Entity {
            kind,
            number,
            first_at: DateTime::<Utc>::MAX_UTC,
            tally: Tally::default(),
            ranked_by: 0,
        })
    }

    /// Loads the albums that share a release id with these, or did until now, and so on.
    async fn add_linked_albums(
        &self,
        db: &mut PgConnection,
        entities: &mut BTreeMap<EntityId, Entity>,
        mut wanted: BTreeSet<Uuid>,
    ) -> sqlx::Result<()> {
        let mut asked = BTreeSet::new();
        loop {
            wanted.extend(releases_of(entities));
            let releases: Vec<Uuid> = wanted.difference(&asked).copied().collect();
            if releases.is_empty() {
                return Ok(());
            }
            let query = sqlx::query(concat!(
                "SELECT entity.* FROM unnest($2) wanted, LATERAL (",
                entities!(),
                " WHERE release_mbids @> ARRAY[wanted] OFFSET 0) entity WHERE account_id = $1"
            ));
            let query = query.bind(self.account).bind(&releases).try_map(read_entity);
            for (id, entity) in query.fetch_all(&mut *db).await? {
                entities.entry(id).or_insert(entity);
            }
            asked.extend(releases);
        }
    }

    /// An entity that has lost its first listen has to look for the next.
    async fn update_first_times(
        &self,
        db: &mut PgConnection,
        entities: &mut BTreeMap<EntityId, Entity>,
        changes: HashMap<EntityId, ListenChange>,
    ) -> sqlx::Result<()> {
        let mut unknown = Vec::new();
        for (id, ListenChange { first_added, first_removed, .. }) in changes {
            let Some(Entity { first_at, .. }) = entities.get_mut(&id) else { continue };
            *first_at = first_added.map_or(*first_at, |added| added.min(*first_at));
            if first_removed.is_some_and(|removed| removed <= *first_at) {
                unknown.push(id.0);
            }
        }
        if unknown.is_empty() {
            return Ok(());
        }
        let query = sqlx::query_as::<_, (i64, DateTime<Utc>)>(
            "SELECT entity, min(first.seen_at) FROM unnest($2) entity, LATERAL (
                 SELECT account_id, key FROM spinslip.spellings WHERE keys @> ARRAY[entity] OFFSET 0
             ) named, LATERAL (
                 SELECT seen_at FROM spinslip.listens WHERE account_id = $1 AND spelling = named.key
                 ORDER BY spelling, seen_at LIMIT 1
             ) first
             WHERE named.account_id = $1 GROUP BY entity",
        );
        for (id, first_at) in query.bind(self.account).bind(unknown).fetch_all(db).await? {
            entities.entry(EntityId(id)).and_modify(|entity| entity.first_at = first_at);
        }
        Ok(())
    }

    async fn remove(&self, db: &mut PgConnection, ids: Vec<i64>) -> sqlx::Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let query =
            sqlx::query("DELETE FROM spinslip.entities WHERE account_id = $1 AND id = ANY ($2)");
        query.bind(self.account).bind(ids).execute(db).await.map(drop)
    }

    async fn write(&self, db: &mut PgConnection, rows: &[MergedEntity<'_>]) -> sqlx::Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let mut binds = Binds::default();
        let account = binds.bind(self.account);
        let insert = Insert::new(rows, &mut binds)
            .expression("account_id", account)
            .column("id", |row| row.id.0)
            .column("kind", |row| row.own.kind as i16)
            .column("number", |row| row.own.number)
            .column("merged_into", |row| row.merged_into)
            .column("listens", |row| row.listens)
            .column("first_at", |row| row.first_at)
            .column("name", |row| row.name)
            .column("artist", |row| row.artist)
            .column("sort_key", |row| {
                format!("{}\u{1}{}", fold(row.name), fold(row.artist.unwrap_or_default()))
            })
            .cast("release_mbids", "uuid[]", |row| to_array(row.own.tally.releases()))
            .column("own_first_at", |row| row.own.first_at)
            .column("own_tally", |row| postcard::to_allocvec(&row.own.tally).expect("plain data"))
            .sql("entities");
        let sql = format!(
            "{insert} ON CONFLICT (account_id, id) DO UPDATE
             SET merged_into = excluded.merged_into, listens = excluded.listens,
                 first_at = excluded.first_at, name = excluded.name, artist = excluded.artist,
                 sort_key = excluded.sort_key, release_mbids = excluded.release_mbids,
                 own_first_at = excluded.own_first_at, own_tally = excluded.own_tally"
        );
        sqlx::query_with(AssertSqlSafe(sql), binds.0).execute(db).await.map(drop)
    }
}

struct MergedEntity<'a> {
    id: EntityId,
    own: &'a Entity,
    merged_into: Option<i32>,
    listens: i32,
    first_at: DateTime<Utc>,
    name: &'a str,
    artist: Option<&'a str>,
}

/// The entities must be in the order of their ids, so that the least heads each merged album.
fn merge_albums(entities: &[(EntityId, Entity)]) -> Vec<MergedEntity<'_>> {
    let mut rows = Vec::with_capacity(entities.len());
    for group in linked_groups(entities.iter().map(|(_, entity)| &entity.tally)) {
        let members = || group.iter().map(|place| &entities[*place].1);
        let (name, artist) = Tally::most_played(members().map(|it| &it.tally)).unwrap_or_default();
        let first_at = members().map(|member| member.first_at).min().unwrap_or_default();
        let (head, listens) = (&entities[group[0]].1, members().map(|it| it.tally.listens()).sum());
        for (id, own) in group.iter().map(|place| &entities[*place]) {
            let merged_into = (own.number != head.number).then_some(head.number);
            let listens = if merged_into.is_none() { listens } else { 0 };
            rows.push(MergedEntity { id: *id, own, merged_into, listens, first_at, name, artist });
        }
    }
    rows
}

fn releases_of(entities: &BTreeMap<EntityId, Entity>) -> BTreeSet<Uuid> {
    entities.values().flat_map(|entity| entity.tally.releases()).collect()
}

fn read_entity(row: PgRow) -> sqlx::Result<(EntityId, Entity)> {
    let entity = Entity {
        kind: Kind::ALL[row.try_get::<i16, _>("kind")? as usize],
        number: row.try_get("number")?,
        first_at: row.try_get("own_first_at")?,
        ranked_by: row.try_get("listens")?,
        tally: postcard::from_bytes(row.try_get("own_tally")?).map_err(sqlx::Error::decode)?,
    };
    Ok((EntityId(row.try_get("id")?), entity))
}
