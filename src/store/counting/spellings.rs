//! The distinct spellings that the placements refer to.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use sqlx::{AssertSqlSafe, PgConnection};

use crate::catalog::{Kind, Mention, Names, Search};
use crate::store::AccountId;
use crate::store::insert::{Binds, Insert};
use crate::store::json_column::{from_json, to_array, to_json};

pub struct FoundSpelling {
    pub names: Arc<Names>,
    is_stored: bool,
}

/// Takes each spelling's key, with its names if they are at hand, and answers in the same order.
pub async fn find(
    db: &mut PgConnection,
    account: AccountId,
    wanted: Vec<(i64, Option<Arc<Names>>)>,
) -> sqlx::Result<Vec<FoundSpelling>> {
    let query = sqlx::query_as::<_, (i64, Option<String>)>(
        "SELECT stored.* FROM unnest($2, $3) wanted (key, needs_names), LATERAL (
             SELECT key, CASE WHEN needs_names THEN spelling::text END FROM spinslip.spellings
             WHERE account_id = $1 AND key = wanted.key LIMIT 1
         ) stored",
    );
    let (keys, needs): (Vec<_>, Vec<_>) =
        wanted.iter().map(|(key, it)| (*key, it.is_none())).unzip();
    let stored = query.bind(account).bind(keys).bind(needs).fetch_all(db).await?;
    let stored: HashMap<_, _> = stored.into_iter().collect();
    let found = wanted.into_iter().map(|(key, names)| {
        let read = from_json(stored.get(&key).and_then(Option::as_deref))?;
        let names = names.or(read.map(|spelling| Arc::new(Names::new(spelling))));
        let names = names.ok_or(sqlx::Error::RowNotFound)?;
        Ok(FoundSpelling { names, is_stored: stored.contains_key(&key) })
    });
    found.collect()
}

/// Stores those that are not stored yet.
pub async fn add<'a>(
    db: &mut PgConnection,
    account: AccountId,
    spellings: impl Iterator<Item = (&'a FoundSpelling, &'a Vec<Mention<'a>>)>,
) -> sqlx::Result<()> {
    let new = spellings.filter(|(found, _)| !found.is_stored);
    let rows: Vec<_> = new.map(|(found, mentions)| (&*found.names, mentions.as_slice())).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let ids = |mentions: &[Mention<'_>], kind| -> Vec<i64> {
        mentions.iter().filter(|it| it.kind == kind).map(|it| it.id.0).collect()
    };
    let mut binds = Binds::default();
    let account = binds.bind(account);
    let sql = Insert::new(&rows, &mut binds)
        .expression("account_id", account)
        .column("key", |(names, _)| names.key)
        .column("title_key", |(names, _)| names.title_key())
        .column("track_id", |(_, mentions)| ids(mentions, Kind::Tracks).pop())
        .column("album_id", |(_, mentions)| ids(mentions, Kind::Albums).pop())
        .cast("artist_ids", "bigint[]", |(_, mentions)| to_array(ids(mentions, Kind::Artists)))
        .cast("keys", "bigint[]", |(names, mentions)| {
            let ids = mentions.iter().map(|mention| mention.id.0);
            let keys = names.index_keys().chain([names.title_key()]).chain(ids);
            to_array(keys.collect::<BTreeSet<_>>())
        })
        .cast("spelling", "json", |(names, _)| Some(to_json(&names.spelling)))
        .column("words", |(names, _)| Search::text_of(&names.spelling))
        .sql("spellings");
    sqlx::query_with(AssertSqlSafe(sql), binds.0).execute(db).await.map(drop)
}

/// A deleted play's names must not linger here.
pub async fn remove_unused(
    db: &mut PgConnection,
    account: AccountId,
    keys: Vec<i64>,
) -> sqlx::Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let query = sqlx::query(
        "DELETE FROM spinslip.spellings WHERE account_id = $1 AND key = ANY (ARRAY(
             SELECT key FROM unnest($2) key WHERE (
                 SELECT true FROM spinslip.placements WHERE account_id = $1 AND spelling = key
                 ORDER BY seen_at LIMIT 1
             ) IS NULL
         ))",
    );
    query.bind(account).bind(keys).execute(db).await.map(drop)
}

pub async fn titles_of(
    db: &mut PgConnection,
    account: AccountId,
    keys: &[i64],
) -> sqlx::Result<Vec<i64>> {
    let query = sqlx::query_scalar(
        "SELECT title_key FROM spinslip.spellings WHERE account_id = $1 AND key = ANY ($2)",
    );
    query.bind(account).bind(keys).fetch_all(db).await
}
