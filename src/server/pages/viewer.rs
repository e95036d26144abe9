//! Who is looking at a page, and so what it may show and where its links lead.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use chrono::{DateTime, Datelike, Days, NaiveDate, NaiveDateTime, Utc};
use chrono_tz::Tz;
use serde::Deserialize;
use tokio::sync::OwnedSemaphorePermit;

use super::access::Session;
use super::forms::Notice;
use super::link::Link;
use super::listening::Preview;
use super::reply::PageError;
use crate::catalog::{EntityId, Kind};
use crate::model::{Period, Span, start_of_day};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::{BaseUrl, Path};
use crate::store::{Account, AccountName, StoreError};
use crate::words::noun;

/// Somebody who is signed in and may open the account, or a visitor to its public charts.
pub struct Viewer {
    pub account: Account,
    pub now: DateTime<Utc>,
    /// The page that was asked for.
    pub here: Link,
    /// Where the browser reaches this server.
    pub base_url: String,
    /// A visitor has none.
    pub signed_in: Option<SignedIn>,
    /// What came of the form that led here.
    pub notices: Vec<Notice>,
    /// For a link to this page, if it is public.
    pub preview: Option<Preview>,
    /// A visitor holds this while the page is made.
    _permit: Option<OwnedSemaphorePermit>,
}

/// What the frame and the forms of a page need from its session.
pub struct SignedIn {
    pub is_owner: bool,
    pub account_names: Vec<AccountName>,
    /// Every form carries this CSRF token. Another site can make a browser post, but cannot learn it.
    pub form_key: String,
    /// It is new for each page, and tells a form that is posted twice from two that are alike.
    pub form_id: String,
}

impl Viewer {
    pub(super) fn new(
        account: Account,
        parts: &Parts,
        base_url: String,
        signed_in: Option<SignedIn>,
    ) -> Self {
        let page = parts.uri.path().rsplit('/').next().unwrap_or_default();
        let page = if parts.uri.path() == format!("/u/{}", account.name) { "" } else { page };
        let here = Link::to(page).with_query(parts.uri.query().unwrap_or_default());
        Self {
            account,
            now: Utc::now(),
            here: here.without(&["done"]),
            base_url,
            signed_in,
            notices: Vec::new(),
            preview: None,
            _permit: None,
        }
    }

    pub fn is_owner(&self) -> bool {
        self.signed_in.as_ref().is_some_and(|signed_in| signed_in.is_owner)
    }

    pub fn whose(&self) -> String {
        let name = &self.account.name;
        if *name == AccountName::me() { "My".to_owned() } else { format!("{name}’s") }
    }

    pub fn is_on(&self, page: &str) -> bool {
        self.here.page == page || (page == "home" && self.is_on_profile())
    }

    /// The profile is one level above the other public pages.
    fn is_on_profile(&self) -> bool {
        self.here.page.is_empty()
    }

    /// A link to a page of the same account.
    pub fn link(&self, page: &str) -> Link {
        let name = &self.account.name;
        match (&self.signed_in, self.is_on_profile(), page) {
            (Some(_), ..) => Link::to(page).with("account", name),
            (None, true, "home") => Link::to(name.to_string()),
            (None, true, _) => Link::to(format!("{name}/{page}")),
            (None, false, "home") => Link::to(format!("../{name}")),
            (None, false, _) => Link::to(page),
        }
    }

    /// The whole URL of one of the account's public pages.
    pub fn public_url(&self, link: &Link) -> String {
        let slash = if link.page.is_empty() { "" } else { "/" };
        format!("{}/u/{}{slash}{link}", self.base_url, self.account.name)
    }

    pub fn with_preview(self, preview: impl FnOnce(&Self) -> Preview) -> Self {
        Self { preview: self.signed_in.is_none().then(|| preview(&self)), ..self }
    }

    pub fn entity_link(&self, kind: Kind, id: EntityId) -> Link {
        self.link(noun(kind)).with("id", id)
    }

    /// A link to the period's listens, unless those are private.
    pub fn history_link(&self, period: Period) -> Option<Link> {
        self.sees_history().then(|| self.link("history").with("period", period))
    }

    /// What comes before the name of the style sheet and the script.
    pub fn assets(&self) -> &'static str {
        match (&self.signed_in, self.is_on_profile()) {
            (Some(_), _) => "",
            (None, true) => "../",
            (None, false) => "../../",
        }
    }

    /// Whether lists of listens may be shown, and figures for a day or an hour.
    pub fn sees_history(&self) -> bool {
        self.signed_in.is_some() || self.account.public_history
    }

    /// Without the history, only days that have ended are shown.
    pub fn last_day(&self) -> NaiveDate {
        self.day_of(self.now) - Days::new((!self.sees_history()).into())
    }

    /// What may be shown of a period. A number of days is taken as whole days, as a calendar has them.
    pub fn span(&self, period: Period) -> Span {
        let span = match self.sees_history() {
            true => self.in_days(period).span(self.now, self.time_zone()),
            false => period.span_of_ended_days(self.now, self.time_zone()),
        };
        Span { start: span.start.min(span.end), ..span }
    }

    pub fn in_days(&self, period: Period) -> Period {
        period.ending_with(self.last_day())
    }

    /// The period for which a card shows the same days as this viewer's pages.
    pub fn for_a_card(&self, period: Period) -> Period {
        if self.sees_history() { self.in_days(period) } else { period }
    }

    pub fn time_zone(&self) -> Tz {
        self.account.time_zone.0
    }

    pub fn day_of(&self, time: DateTime<Utc>) -> NaiveDate {
        time.with_timezone(&self.time_zone()).date_naive()
    }

    pub fn start_of(&self, day: NaiveDate) -> DateTime<Utc> {
        start_of_day(day, self.time_zone())
    }

    /// In the account's time zone.
    pub fn local(&self, time: &DateTime<Utc>) -> String {
        time.with_timezone(&self.time_zone()).format("%-d %b %Y, %H:%M").to_string()
    }

    /// The time alone for today, and the day alone for another year.
    pub fn briefly(&self, time: &DateTime<Tz>) -> String {
        let format = match self.day_of(self.now) {
            today if today == time.date_naive() => "%H:%M",
            today if today.year() == time.year() => "%-d %b, %H:%M",
            _ => "%-d %b %Y",
        };
        time.format(format).to_string()
    }

    /// The value of a `datetime-local` field.
    pub fn time_field(&self, time: DateTime<Utc>) -> String {
        time.with_timezone(&self.time_zone()).format("%Y-%m-%dT%H:%M:%S").to_string()
    }

    /// Reads such a field. Of a time that a clock change repeats, the first is taken.
    pub fn parse_time_field(&self, text: &str) -> Result<DateTime<Utc>, &'static str> {
        let text = text.trim().replace(' ', "T");
        let parse = |format| NaiveDateTime::parse_from_str(&text, format);
        let time = parse("%Y-%m-%dT%H:%M:%S").or_else(|_| parse("%Y-%m-%dT%H:%M"));
        let time = time.map_err(|_| "give the time with its day, such as 2025-11-03 18:30")?;
        let time = time.and_local_timezone(self.time_zone()).earliest();
        Ok(time.ok_or("the clocks skipped that time in your time zone")?.to_utc())
    }
}

#[derive(Deserialize)]
struct PublicPath {
    account: Option<AccountName>,
}

/// A path that names an account is a visitor's, whatever cookie comes with it.
impl FromRequestParts<App> for Viewer {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, PageError> {
        let hidden = || ApiError::not_found("nobody of that name shares their charts here").into();
        let Path(PublicPath { account }) =
            Path::from_request_parts(parts, app).await.map_err(|_| hidden())?;
        let Some(name) = account else {
            return Ok(Session::from_request_parts(parts, app).await?.into_viewer());
        };
        match app.store.account(&name).await {
            Ok(account) if account.public_charts => {
                let permit = app.visitor_limit.acquire(account.id).await?;
                let BaseUrl(base_url) = BaseUrl::from_request_parts(parts, app).await?;
                Ok(Self { _permit: Some(permit), ..Self::new(account, parts, base_url, None) })
            }
            Ok(_) | Err(StoreError::NotFound(_)) => Err(hidden()),
            Err(error) => Err(error.into()),
        }
    }
}
