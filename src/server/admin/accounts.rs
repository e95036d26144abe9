//! Admin routes for accounts and their plays.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{InAccount, NamedAccount, WithId};
use crate::server::App;
use crate::server::http::error::{ApiError, ErrorBody};
use crate::server::http::extract::{JsonBody, Path};
use crate::store::{Account, AccountChanges, AccountList, AccountName, TimeZone};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_account, list_accounts))
        .routes(routes!(get_account, change_account, delete_account))
        .routes(routes!(delete_play))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewAccount {
    name: AccountName,
    /// True unless given.
    public: Option<bool>,
    /// False unless given.
    public_history: Option<bool>,
    /// False unless given.
    public_charts: Option<bool>,
    /// UTC unless given.
    time_zone: Option<TimeZone>,
    /// True unless given.
    group_editions: Option<bool>,
    /// False unless given.
    cover_lookup: Option<bool>,
}

/// Create an account
#[utoipa::path(
    post, path = "/accounts", tag = "admin", request_body = NewAccount,
    responses((status = 201, body = Account), (status = 409, body = ErrorBody, description = "The name is taken.")),
)]
async fn create_account(
    State(app): State<App>,
    JsonBody(new): JsonBody<NewAccount>,
) -> Result<(StatusCode, Json<Account>), ApiError> {
    let settings = AccountChanges {
        public: new.public,
        public_history: new.public_history,
        public_charts: new.public_charts,
        time_zone: new.time_zone,
        group_editions: new.group_editions,
        cover_lookup: new.cover_lookup,
        alert_url: None,
    };
    let account = app.store.create_account(&new.name, settings).await?;
    Ok((StatusCode::CREATED, Json(account)))
}

/// List the accounts
#[utoipa::path(get, path = "/accounts", tag = "admin", responses((status = 200, body = AccountList)))]
async fn list_accounts(State(app): State<App>) -> Result<Json<AccountList>, ApiError> {
    Ok(Json(app.store.accounts().await?))
}

/// Get an account
#[utoipa::path(
    get, path = "/accounts/{name}", tag = "admin", params(InAccount),
    responses((status = 200, body = Account)),
)]
async fn get_account(NamedAccount(account): NamedAccount) -> Json<Account> {
    Json(account)
}

/// Change an account's settings
#[utoipa::path(
    patch, path = "/accounts/{name}", tag = "admin", params(InAccount), request_body = Option<AccountChanges>,
    responses((status = 200, body = Account)),
)]
async fn change_account(
    State(app): State<App>,
    Path(InAccount { name }): Path<InAccount>,
    JsonBody(changes): JsonBody<AccountChanges>,
) -> Result<Json<Account>, ApiError> {
    Ok(Json(app.store.change_account(&name, changes).await?))
}

/// Delete an account with all its data
#[utoipa::path(delete, path = "/accounts/{name}", tag = "admin", params(InAccount), responses((status = 204)))]
async fn delete_account(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
) -> Result<StatusCode, ApiError> {
    app.store.delete_account(account.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Delete a play and its whole listen, for good
#[utoipa::path(
    delete, path = "/accounts/{name}/plays/{id}", tag = "admin", params(InAccount, WithId),
    responses((status = 204)),
)]
async fn delete_play(
    State(app): State<App>,
    NamedAccount(account): NamedAccount,
    Path(WithId { id }): Path<WithId>,
) -> Result<StatusCode, ApiError> {
    app.store.delete_play(account.id, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
