//! Looking up artists, albums and tracks by id.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use sqlx::PgConnection;
use uuid::Uuid;

use super::json_column::parse_json;
use super::listens::{Lead, with_plays};
use super::{AccountId, Result, Store};
use crate::catalog::{EntityId, Kind, lookup_keys};
use crate::model::{Conditions, Spelling, Track};

pub struct Entity {
    pub kind: Kind,
    /// For an album that shares a release id with others, that of the one which heads them.
    pub id: EntityId,
    pub name: String,
    pub artist: Option<String>,
    pub first_at: DateTime<Utc>,
    pub(super) spellings: Vec<i64>,
}

/// A popular artist has hundreds of spellings, and any of them will do for a sample.
const SAMPLES: &str = "
    SELECT DISTINCT ON (entity) entity, listen.id, others, named.spelling::text
    FROM unnest($2) entity, LATERAL (
        SELECT key, spelling FROM (
            SELECT account_id, key, spelling FROM spinslip.spellings WHERE keys @> ARRAY[entity] OFFSET 0
        ) of_any_account WHERE account_id = $1 LIMIT 8
    ) named, LATERAL (
        SELECT id, others, seen_at FROM spinslip.listens
        WHERE account_id = $1 AND spelling = named.key AND seen_at < $3 ORDER BY seen_at DESC LIMIT 1
    ) listen
    ORDER BY entity, seen_at DESC";

impl Store {
    pub async fn entity(
        &self,
        account: AccountId,
        kind: Kind,
        id: EntityId,
    ) -> Result<Option<Entity>> {
        self.catch_up(account).await?;
        let query = sqlx::query_as(
            "SELECT id, name, artist, first_at, ARRAY(
                 SELECT key FROM (SELECT account_id, key FROM spinslip.spellings WHERE keys && $2 OFFSET 0) named
                 WHERE account_id = $1
             ) FROM unnest($2) wanted, LATERAL (
                 SELECT * FROM spinslip.entities WHERE account_id = $1 AND id = wanted LIMIT 1
             ) entity WHERE listens > 0",
        );
        let found = self.read(async |db| {
            let ids = merged_ids(db, account, kind, id).await?;
            query.bind(account).bind(ids).fetch_optional(db).await
        });
        Ok(found.await?.map(|(id, name, artist, first_at, spellings)| Entity {
            kind,
            id: EntityId(id),
            name,
            artist,
            first_at,
            spellings,
        }))
    }

    /// Those of the ids that were heard before this time.
    pub async fn heard_entities(
        &self,
        account: AccountId,
        ids: &[EntityId],
        before: DateTime<Utc>,
    ) -> Result<HashSet<EntityId>> {
        let query = sqlx::query_scalar(
            "SELECT wanted FROM unnest($2) wanted
             WHERE (SELECT first_at FROM spinslip.entities WHERE account_id = $1 AND id = wanted) < $3",
        );
        let query = query.bind(account).bind(numbers(ids)).bind(before);
        Ok(self
            .read(async |db| query.fetch_all(db).await)
            .await?
            .into_iter()
            .map(EntityId)
            .collect())
    }

    /// A recent listen of each, from before this time, to take a cover and credits from.
    pub async fn sample_tracks(
        &self,
        account: AccountId,
        ids: &[EntityId],
        before: DateTime<Utc>,
    ) -> Result<HashMap<EntityId, Track>> {
        let query = sqlx::query_as::<_, (i64, Uuid, Option<Vec<Uuid>>, String)>(SAMPLES);
        self.read_history(account, async |db| {
            let rows =
                query.bind(account).bind(numbers(ids)).bind(before).fetch_all(&mut *db).await?;
            let leads = rows.iter().map(|(_, id, others, spelling)| {
                let others = others.clone().unwrap_or_default();
                Ok(Lead { id: *id, others, spelling: parse_json(spelling)? })
            });
            let listens = with_plays(db, account, leads.collect::<sqlx::Result<_>>()?).await?;
            let tracks: HashMap<_, _> = listens.into_iter().map(|it| (it.id, it.track)).collect();
            let rows = rows.iter();
            Ok(rows
                .filter_map(|(entity, id, ..)| Some((EntityId(*entity), tracks.get(id)?.clone())))
                .collect())
        })
        .await
    }

    pub async fn spellings_of(&self, account: AccountId, entity: &Entity) -> Result<Vec<Spelling>> {
        let query = sqlx::query_scalar::<_, String>(
            "SELECT spelling::text FROM spinslip.spellings WHERE account_id = $1 AND key = ANY ($2) ORDER BY words",
        );
        self.read_history(account, async |db| {
            let rows = query.bind(account).bind(&entity.spellings).fetch_all(db).await?;
            rows.iter().map(|json| parse_json(json)).collect()
        })
        .await
    }

    /// Whether these names also match listens that are not the entity's.
    pub async fn matches_others(
        &self,
        account: AccountId,
        names: &Conditions,
        entity: &Entity,
    ) -> Result<bool> {
        let query = sqlx::query_scalar(
            "SELECT EXISTS (
                 SELECT FROM (SELECT account_id, key FROM spinslip.spellings WHERE keys @> $2 OFFSET 0) named
                 WHERE account_id = $1 AND key <> ALL ($3)
             )",
        );
        let query = query.bind(account).bind(lookup_keys(names)).bind(&entity.spellings);
        self.read_history(account, async |db| query.fetch_one(db).await).await
    }
}

fn numbers(ids: &[EntityId]) -> Vec<i64> {
    ids.iter().map(|id| id.0).collect()
}

/// The entity's id and, for an album, those of all that share a release id with it. So an album's
/// id goes on working when another comes to head it.
pub(super) async fn merged_ids(
    db: &mut PgConnection,
    account: AccountId,
    kind: Kind,
    id: EntityId,
) -> sqlx::Result<Vec<i64>> {
    let query = sqlx::query_scalar(
        "WITH head AS (
             SELECT coalesce(merged_into, number) FROM spinslip.entities
             WHERE account_id = $1 AND kind = $2 AND id = $3
         )
         SELECT id FROM spinslip.entities WHERE account_id = $1 AND kind = $2 AND number = (TABLE head)
         UNION ALL
         SELECT id FROM spinslip.entities WHERE account_id = $1 AND kind = $2 AND merged_into = (TABLE head)",
    );
    query.bind(account).bind(kind as i16).bind(id.0).fetch_all(db).await
}
