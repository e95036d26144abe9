//! Finding suggestions, and remembering those that the owner has dismissed.

use std::cmp::Reverse;
use std::time::Duration;

use chrono::{DateTime, Utc};
use moka::sync::Cache;
use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::json_column::to_array;
use super::restored::claim_if_restored;
use super::{AccountId, Result, Store, StoreError};
use crate::catalog::{
    Heard, Kind, Suggestion, compilation, lookup_keys, misspellings, shared_album_names,
};
use crate::model::Conditions;

const MAX_SUGGESTIONS: usize = 200;

/// These bound the work. The most played names of each kind come first.
const MAX_NAMES: i64 = 100_000;
const MAX_NAME_BYTES: i32 = 400;
const MAX_SHARED_ALBUM_NAMES: usize = 1000;
const MAX_LISTENS_OF_AN_ALBUM: i64 = 20_000;

#[derive(Serialize, ToSchema)]
pub struct SuggestionList {
    /// Those that affect the most listens first, up to 200.
    pub suggestions: Vec<Suggestion>,
}

/// The highest number of each kind of entity, and the sum of the corrections' numbers. It changes
/// with a new name or another correction, and not with one more listen.
const VERSION: &str = "
    SELECT ARRAY(
        SELECT (SELECT coalesce(max(number), 0) FROM spinslip.entities WHERE account_id = $1 AND kind = wanted)
        FROM generate_series(0, 2) wanted
    )::bigint[] || coalesce(sum(number), 0)::bigint FROM spinslip.corrections WHERE account_id = $1";

#[derive(Clone)]
pub(super) struct SuggestionsCache(Cache<AccountId, (Vec<i64>, Vec<Suggestion>)>);

impl Default for SuggestionsCache {
    fn default() -> Self {
        Self(Cache::builder().max_capacity(20).time_to_live(Duration::from_secs(600)).build())
    }
}

const HEARD: &str = "
    SELECT name, artist, listens FROM spinslip.entities
    WHERE account_id = $1 AND kind = $2 AND listens > 0 AND octet_length(sort_key) <= $3
    ORDER BY listens DESC, sort_key LIMIT $4";

const LISTENS_OF_AN_ALBUM: &str = "
    SELECT seen_at, album.artist FROM (
        SELECT account_id, key, album_id FROM spinslip.spellings WHERE keys @> $2 OFFSET 0
    ) named, LATERAL (
        SELECT artist FROM spinslip.entities WHERE account_id = $1 AND id = album_id LIMIT 1
    ) album, LATERAL (
        SELECT seen_at FROM spinslip.listens WHERE account_id = $1 AND spelling = named.key OFFSET 0
    ) listen
    WHERE named.account_id = $1 ORDER BY seen_at LIMIT $3";

/// For each list of names' keys, the listens that have them all.
const LISTENS_WITH_NAMES: &str = "
    SELECT (
        SELECT count(*) FROM (
            SELECT account_id, key FROM spinslip.spellings WHERE keys @> wanted::bigint[] OFFSET 0
        ) named, LATERAL (
            SELECT FROM spinslip.listens WHERE account_id = $1 AND spelling = named.key OFFSET 0
        ) listen WHERE named.account_id = $1
    ) FROM unnest($2) WITH ORDINALITY AS list (wanted, place) ORDER BY place";

impl Store {
    pub async fn suggestions(&self, account: AccountId) -> Result<SuggestionList> {
        self.catch_up(account).await?;
        let dismissed = self.dismissed_suggestions(account).await?;
        let found = self.read_history(account, async |db| {
            let mut found = find(db, account).await?;
            found.retain(|suggestion| dismissed.binary_search(&suggestion.id).is_err());
            keep_most_played(&mut found, 2 * MAX_SUGGESTIONS);
            count_matches(db, account, &mut found).await?;
            keep_most_played(&mut found, MAX_SUGGESTIONS);
            Ok(found)
        });
        Ok(SuggestionList { suggestions: found.await? })
    }

    /// The search compares every name with others, so its result is reused for some minutes while
    /// the names stay the same. The numbers of listens may be that old.
    pub async fn cached_suggestions(&self, account: AccountId) -> Result<Vec<Suggestion>> {
        self.catch_up(account).await?;
        let version = sqlx::query_scalar(VERSION).bind(account);
        let version: Vec<i64> = self.read(async |db| version.fetch_one(db).await).await?;
        let cache = &self.suggestions_cache.0;
        if let Some((_, mut found)) = cache.get(&account).filter(|(cached, _)| *cached == version) {
            let dismissed = self.dismissed_suggestions(account).await?;
            found.retain(|suggestion| dismissed.binary_search(&suggestion.id).is_err());
            return Ok(found);
        }
        let found = self.suggestions(account).await?.suggestions;
        cache.insert(account, (version, found.clone()));
        Ok(found)
    }

    pub async fn suggestion(&self, account: AccountId, id: Uuid) -> Result<Suggestion> {
        let mut suggestions = self.suggestions(account).await?.suggestions.into_iter();
        let missing = || StoreError::NotFound(format!("suggestion {id} in this account"));
        suggestions.find(|suggestion| suggestion.id == id).ok_or_else(missing)
    }

    /// Dismissing it again changes nothing.
    pub async fn dismiss_suggestion(&self, account: AccountId, id: Uuid) -> Result<()> {
        if !self.dismissed_suggestions(account).await?.contains(&id) {
            self.suggestion(account, id).await?;
        }
        self.add_dismissals(account, None, &[id]).await
    }

    /// The ids are sorted.
    pub async fn dismissed_suggestions(&self, account: AccountId) -> Result<Vec<Uuid>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM spinslip.dismissed_suggestions WHERE account_id = $1 ORDER BY id",
        );
        self.read(async |db| query.bind(account).fetch_all(db).await).await
    }

    /// With an import, they are an export's, and go again if that import is undone.
    pub async fn add_dismissals(
        &self,
        account: AccountId,
        import: Option<i64>,
        ids: &[Uuid],
    ) -> Result<()> {
        let query = sqlx::query(concat!(
            "INSERT INTO spinslip.dismissed_suggestions AS stored (account_id, id, import_ids)
             SELECT DISTINCT $1, unnest($3), CASE WHEN $2 IS NOT NULL THEN ARRAY[$2] END ",
            claim_if_restored!()
        ));
        let query = query.bind(account).bind(import).bind(ids);
        self.write(async |db| query.execute(db).await.map(drop)).await
    }
}

async fn find(db: &mut PgConnection, account: AccountId) -> sqlx::Result<Vec<Suggestion>> {
    let mut found = Vec::new();
    for kind in Kind::ALL {
        let query = sqlx::query_as(HEARD).bind(account).bind(kind as i16);
        let rows = query.bind(MAX_NAME_BYTES).bind(MAX_NAMES).fetch_all(&mut *db).await?;
        let heard: Vec<_> = rows
            .into_iter()
            .map(|(name, artist, listens)| Heard { name, artist, listens })
            .collect();
        if kind == Kind::Albums {
            for album in shared_album_names(&heard).into_iter().take(MAX_SHARED_ALBUM_NAMES) {
                found.extend(compilation(album, &listens_of_album(db, account, album).await?));
            }
        }
        found.extend(tokio::task::block_in_place(|| misspellings(kind, &heard)));
    }
    Ok(found)
}

async fn listens_of_album(
    db: &mut PgConnection,
    account: AccountId,
    album: &str,
) -> sqlx::Result<Vec<(DateTime<Utc>, String)>> {
    let keys = lookup_keys(&Conditions { album: Some(album.to_owned()), ..Conditions::default() });
    let query = sqlx::query_as(LISTENS_OF_AN_ALBUM).bind(account).bind(keys);
    query.bind(MAX_LISTENS_OF_AN_ALBUM).fetch_all(db).await
}

/// A correction matches one spelling of an album or track, which may not have all its listens.
async fn count_matches(
    db: &mut PgConnection,
    account: AccountId,
    suggestions: &mut [Suggestion],
) -> sqlx::Result<()> {
    let keys = suggestions.iter().map(|it| to_array(lookup_keys(&it.correction.r#match)));
    let query = sqlx::query_scalar(LISTENS_WITH_NAMES).bind(account).bind(keys.collect::<Vec<_>>());
    for (suggestion, listens) in suggestions.iter_mut().zip(query.fetch_all(db).await?) {
        suggestion.listens = listens;
    }
    Ok(())
}

fn keep_most_played(suggestions: &mut Vec<Suggestion>, limit: usize) {
    suggestions.retain(|suggestion| suggestion.listens > 0);
    suggestions.sort_by_key(|suggestion| (Reverse(suggestion.listens), suggestion.id));
    suggestions.truncate(limit);
}
