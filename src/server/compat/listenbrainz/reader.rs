//! The user that a path names, and who is asking.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Failure, credential, presented_token};
use crate::server::App;
use crate::server::compat::history::{readable_account, whole_number};
use crate::server::http::error::ApiError;
use crate::server::http::extract::Path;
use crate::server::limits::token_auth::Access;
use crate::store::{Account, Bearer};

const DEFAULT_COUNT: i64 = 25;
pub const MAX_COUNT: i64 = 1000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct User {
    name: String,
}

pub struct Reader {
    name: String,
    bearer: Option<Bearer>,
}

impl FromRequestParts<App> for Reader {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Failure> {
        let Path(User { name }) = Path::from_request_parts(parts, app).await?;
        let bearer = match credential(&parts.headers) {
            Some(_) => Some(
                app.token_auth.authenticate(presented_token(&parts.headers)?, Access::Read).await?,
            ),
            None => None,
        };
        Ok(Self { name, bearer })
    }
}

impl Reader {
    pub async fn account(
        &self,
        app: &App,
        is_open: fn(&Account) -> bool,
    ) -> Result<Account, ApiError> {
        readable_account(app, self.bearer.as_ref(), &self.name, is_open).await
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// At most 1,000 are given; 25 by default.
    #[param(value_type = Option<u32>)]
    count: Option<String>,
    /// How many to leave out at the start.
    #[param(value_type = Option<u32>)]
    offset: Option<String>,
}

impl Paging {
    /// The count and the offset.
    pub fn read(&self) -> Result<(u32, u32), ApiError> {
        let offset = whole_number("offset", self.offset.as_deref())?.unwrap_or(0);
        Ok((count(self.count.as_deref())?, offset.clamp(0, u32::MAX.into()) as u32))
    }
}

pub fn count(text: Option<&str>) -> Result<u32, ApiError> {
    Ok(whole_number("count", text)?.unwrap_or(DEFAULT_COUNT).clamp(0, MAX_COUNT) as u32)
}
