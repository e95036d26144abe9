//! A call's parameters, from the query and the form body alike: clients split them between the two.

use std::collections::{BTreeSet, HashMap};

use axum::body::{Body, HttpBody};
use axum::http::{StatusCode, Uri};

use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::read_body;
use crate::server::limits::body_budget::{Holder, Reservation};

/// The limit is small, since the session key is in the body and so anybody can send one. A call
/// with 50 plays takes 10 KiB.
const MAX_BODY_BYTES: usize = 1024 * 1024;

/// A body this small needs no reservation until its sender is known, so that strangers who use up
/// the body budget block no player.
const USUAL_BODY_BYTES: u64 = 16 * 1024;

/// The limit allows ten parameters per scrobble in the largest call.
const MAX_PARAMETERS: usize = 100_000;

/// A parameter takes about this much memory beyond its text.
const OVERHEAD_BYTES: usize = 90;

pub struct Parameters(HashMap<String, String>);

impl Parameters {
    /// The parameters, and the reservation that covers them until their sender is known.
    pub async fn read<'a>(
        app: &'a App,
        uri: &Uri,
        body: Body,
    ) -> Result<(Self, Option<Reservation<'a>>), ApiError> {
        let is_usual = body.size_hint().upper().is_some_and(|bytes| bytes <= USUAL_BODY_BYTES);
        let mut reservation =
            if is_usual { None } else { Some(app.body_budget.reserve(Holder::NotYetKnown).await?) };
        let body =
            read_body(body, reservation.as_mut(), MAX_BODY_BYTES, app.settings.stall_timeout)
                .await?;
        let body = body.ok_or_else(|| {
            ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is over 1 MiB")
        })?;
        let parameters = Self::parse(uri.query(), &body);
        if parameters.0.len() > MAX_PARAMETERS {
            return Err(ApiError::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                "the call has too many parameters",
            ));
        }
        if let Some(reservation) = &mut reservation {
            reservation.grow(parameters.bytes().saturating_sub(body.len()))?;
        }
        Ok((parameters, reservation))
    }

    pub fn parse(query: Option<&str>, body: &[u8]) -> Self {
        let pairs = [query.unwrap_or_default().as_bytes(), body]
            .into_iter()
            .flat_map(url::form_urlencoded::parse);
        let mut parameters = HashMap::new();
        for (name, value) in pairs {
            if parameters.len() <= MAX_PARAMETERS {
                let kept: &mut String = parameters.entry(name.into_owned()).or_default();
                // mpdscribble sends a loved track's rating twice, and once empty.
                if !value.is_empty() {
                    *kept = value.into_owned();
                }
            }
        }
        Self(parameters)
    }

    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        self.0.iter().map(|(name, value)| name.len() + value.len() + OVERHEAD_BYTES).sum()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// What follows these fields' names, for each play: nothing for a lone play, else `[0]`, `[1]` and so on,
    /// gaps and all. Shorter sorts first, which is numeric order.
    pub fn suffixes(&self, fields: &[&str]) -> Vec<&str> {
        let suffixes =
            self.0.keys().flat_map(|name| fields.iter().map(|field| name.strip_prefix(field)));
        let indexes =
            suffixes.flatten().filter(|suffix| suffix.is_empty() || suffix.starts_with('['));
        indexes
            .map(|suffix| (suffix.len(), suffix))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(|(_, suffix)| suffix)
            .collect()
    }
}
