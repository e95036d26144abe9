//! The players that signed in under a user name that is not their token's account.

use super::{AccountId, Bearer, Label, Result, Store};

impl Store {
    /// The name itself is not kept, since people type a password into the wrong field.
    pub async fn note_user_name(&self, bearer: &Bearer, is_right: bool) -> Result<()> {
        let query = sqlx::query(match is_right {
            true => "DELETE FROM spinslip.misnamed_senders WHERE account_id = $1 AND sender = $2",
            false => "INSERT INTO spinslip.misnamed_senders VALUES ($1, $2) ON CONFLICT DO NOTHING",
        });
        let query = query.bind(bearer.account_id).bind(&bearer.sender);
        self.write(async |db| query.execute(db).await.map(drop)).await
    }

    /// The labels of those that still have a token.
    pub async fn misnamed_senders(&self, account: AccountId) -> Result<Vec<Label>> {
        let query = sqlx::query_scalar(
            "SELECT DISTINCT label FROM spinslip.misnamed_senders JOIN spinslip.live_tokens USING (account_id, sender)
             WHERE account_id = $1 ORDER BY label",
        );
        self.read(async |db| query.bind(account).fetch_all(db).await).await
    }
}
