//! Senders, and their claims on plays.
//!
//! Senders that derive the same id share one row. The first claim is the row's `sender` and
//! `import_id`, and later ones are in `other_claims`. A row stays for as long as any claim does.

use super::{AccountId, Result, Store};
use crate::model::Sender;

/// For an `ON CONFLICT` on plays: the stored row's other claims, with those of the duplicate added.
macro_rules! claims_after_conflict {
    () => {
        "spinslip.with_claims(
             (coalesce(stored.sender, stored.source), stored.import_id), stored.other_claims,
             (coalesce(excluded.sender, excluded.source), excluded.import_id)::spinslip.claim
                 || excluded.other_claims)"
    };
}

pub(super) use claims_after_conflict;

impl Store {
    pub async fn senders(&self, account: AccountId) -> Result<Vec<Sender>> {
        let query = sqlx::query_as(
            "SELECT id, label FROM spinslip.senders WHERE account_id = $1 ORDER BY id",
        )
        .bind(account);
        let rows: Vec<(String, String)> = self.read(async |db| query.fetch_all(db).await).await?;
        Ok(rows.into_iter().map(|(id, label)| Sender { id, label }).collect())
    }

    /// A sender that the account already has keeps its label.
    pub async fn add_senders(&self, account: AccountId, senders: &[Sender]) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO spinslip.senders (account_id, id, label)
             SELECT $1, * FROM unnest($2, $3) ON CONFLICT DO NOTHING",
        )
        .bind(account)
        .bind(senders.iter().map(|sender| sender.id.as_str()).collect::<Vec<_>>())
        .bind(senders.iter().map(|sender| sender.label.as_str()).collect::<Vec<_>>());
        self.background(async |db| query.execute(db).await.map(drop)).await
    }
}
