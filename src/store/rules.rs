//! Loading an account's corrections in the form that is applied to plays, and caching them.

use std::sync::Arc;

use moka::sync::Cache;
use sqlx::PgConnection;

use super::json_column::parse_json;
use super::senders::senders_of;
use super::{AccountId, Store};
use crate::catalog::Rules;

const MAX_CACHED_ACCOUNTS: u64 = 100;

/// The number of corrections, the sum of their numbers, and the number of senders. A new number is
/// higher than all before it and senders never go, so equal versions mean equal rules.
type Version = (i64, i64, i64);

#[derive(Clone)]
pub(super) struct RulesCache(Cache<AccountId, (Version, Arc<Rules>)>);

impl Default for RulesCache {
    fn default() -> Self {
        Self(Cache::new(MAX_CACHED_ACCOUNTS))
    }
}

impl Store {
    pub(super) async fn rules(
        &self,
        db: &mut PgConnection,
        account: AccountId,
    ) -> sqlx::Result<Arc<Rules>> {
        let version = sqlx::query_as(
            "SELECT count(*), coalesce(sum(number), 0)::bigint,
                    (SELECT count(*) FROM spinslip.senders WHERE account_id = $1)
             FROM spinslip.corrections WHERE account_id = $1",
        );
        let version: Version = version.bind(account).fetch_one(&mut *db).await?;
        match self.rules_cache.0.get(&account) {
            _ if version.0 == 0 => Ok(Arc::default()),
            Some((cached, rules)) if cached == version => Ok(rules),
            _ => {
                let (version, rules) = load(db, account).await?;
                self.rules_cache.0.insert(account, (version, rules.clone()));
                Ok(rules)
            }
        }
    }
}

async fn load(db: &mut PgConnection, account: AccountId) -> sqlx::Result<(Version, Arc<Rules>)> {
    let query = sqlx::query_as::<_, (i64, String)>(
        "SELECT number, correction::text FROM spinslip.corrections
         WHERE account_id = $1 ORDER BY created_at, id",
    );
    let rows = query.bind(account).fetch_all(&mut *db).await?;
    let senders = senders_of(db, account).await?;
    let sum = rows.iter().map(|(number, _)| number).sum();
    let version = (rows.len() as i64, sum, senders.len() as i64);
    let corrections = rows.iter().map(|(number, json)| Ok((*number, parse_json(json)?)));
    Ok((version, Arc::new(Rules::new(corrections.collect::<sqlx::Result<_>>()?, &senders))))
}
