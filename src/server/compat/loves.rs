//! Loving a track through any of these APIs.

use crate::model::Love;
use crate::server::AppState;
use crate::store::{Bearer, StoreError};

pub async fn set_love(app: &AppState, bearer: &Bearer, love: &Love) -> Result<(), StoreError> {
    let account = app.store.account(&bearer.account_name).await?;
    app.store.set_love(bearer.into(), &account, love).await
}
