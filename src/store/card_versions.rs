//! Telling which of many accounts' cards have changed, for far less than reading one of them.

use chrono::Utc;

use super::{AccountId, AccountName, Result, Store};
use crate::model::Span;

#[derive(sqlx::FromRow)]
pub struct CardVersion {
    pub name: AccountName,
    pub account: AccountId,
    /// It differs after any change to the account, its listens or what it is playing, by any
    /// process, and when a play's time comes or a track ends. A new cover leaves it the same.
    pub version: i64,
}

/// A row's `xmin` is new whenever it is written. Marks are only added, until counting takes them.
const VERSIONS: &str = "
    SELECT name, id AS account, hashtextextended(concat_ws(',', id, account.xmin, 's',
        (SELECT xmin FROM spinslip.account_settings WHERE account_id = account.id), 'p',
        (SELECT xmin FROM spinslip.now_playing WHERE account_id = account.id AND expires_at > now()), 'r',
        (SELECT revision FROM spinslip.count_revisions WHERE account_id = account.id),
        (SELECT count(*) FROM spinslip.changed_days WHERE account_id = account.id),
        (SELECT max(seen_at) FROM spinslip.plays WHERE account_id = account.id AND NOT deleted AND seen_at < $2)
    ), 0) AS version
    FROM spinslip.accounts account WHERE name = ANY ($1)";

impl Store {
    /// There is none for a name that is no account's.
    pub async fn card_versions(&self, names: &[AccountName]) -> Result<Vec<CardVersion>> {
        let query = sqlx::query_as(VERSIONS).bind(names).bind(Span::so_far(Utc::now()).end);
        self.read(async |db| query.fetch_all(db).await).await
    }
}
