//! The suggestions that the owner has dismissed, by id.

use uuid::Uuid;

use super::undo::claim_if_restored;
use super::{AccountId, Result, Store};

impl Store {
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
