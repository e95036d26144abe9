//! The history: listens by day, searched and filtered.

use askama::Template;
use axum::extract::State;
use chrono::{DateTime, Days, NaiveDate, Utc};
use serde::Deserialize;

use super::activity::{MOST_DAYS, spans_of_hour};
use super::period::PeriodQuery;
use super::preview::Preview;
use super::songs::{Listen, listens};
use crate::catalog::{EntityId, Kind, Search};
use crate::model::{Period, Span};
use crate::server::App;
use crate::server::http::extract::{Query, parse_cursor};
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageResult, bad_request, not_found, page};
use crate::server::pages::viewer::Viewer;
use crate::store::{Cursor, ListenFilter, PlayPosition, Side};
use crate::words::{Count, noun};

const PAGE_ROWS: u32 = 50;

/// The parameters that say where in the history a page is.
const PLACE: [&str; 3] = ["cursor", "after", "date"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Choices {
    search: String,
    /// A sender's label.
    sender: String,
    artist: Option<EntityId>,
    album: Option<EntityId>,
    track: Option<EntityId>,
    hour: Option<u8>,
    /// The page starts with this day's last listen.
    date: String,
    cursor: String,
    after: String,
}

#[derive(Template)]
#[template(path = "pages/listening/history.html")]
struct HistoryPage {
    choices: Choices,
    sender_labels: Vec<String>,
    /// What narrows the list, each with the link that removes it.
    filters: Vec<(String, Link)>,
    total: Option<Count>,
    listens: Vec<Listen>,
    newer: Option<Link>,
    older: Option<Link>,
    viewer: Viewer,
}

impl HistoryPage {
    fn days(&self) -> impl Iterator<Item = (Period, &[Listen])> {
        let days = self.listens.chunk_by(|a, b| a.at.date_naive() == b.at.date_naive());
        days.map(|listens| (Period::Day(listens[0].at.date_naive()), listens))
    }

    /// Whether the page begins before the day that was asked for.
    fn has_skipped_the_date(&self) -> bool {
        let first = self.listens.first().map(|listen| listen.at.date_naive());
        self.choices.date.parse().is_ok_and(|date: NaiveDate| first.is_some_and(|day| day < date))
    }

    /// What the form keeps beside its own fields.
    fn kept(&self) -> Link {
        self.viewer.here.without(&PLACE).without(&["search", "sender"])
    }
}

pub async fn show(
    State(app): State<App>,
    mut viewer: Viewer,
    Query(when): Query<PeriodQuery>,
    Query(choices): Query<Choices>,
) -> PageResult {
    if !viewer.sees_history() {
        return Err(not_found("the list of listens is private"));
    }
    let account = viewer.account.id;
    // Going to a day leaves the period, which may not hold that day.
    let date = choices.date()?;
    let period = when.chosen(&viewer)?.filter(|period| date.is_none() && *period != Period::All);
    if period.is_none() {
        viewer.here = viewer.here.without(&PeriodQuery::PARAMETERS).without(&["hour"]);
    }
    let (mut filter, filters) = choices.filter(&app, &viewer, period).await?;
    let mut sender_labels = Vec::new();
    if viewer.signed_in.is_some() {
        let senders = app.store.senders_with_plays(account).await?;
        let chosen = senders.iter().filter(|it| it.label == choices.sender).map(|it| it.id.clone());
        filter.senders = (!choices.sender.is_empty()).then(|| chosen.collect());
        sender_labels.extend(senders.into_iter().map(|sender| sender.label));
        sender_labels.dedup();
    }

    let browse = |side| app.store.browse_listens(account, &filter, side, PAGE_ROWS);
    let day_end = date.map(|day| PlayPosition::at(viewer.start_of(day + Days::new(1))));
    let before = parse_cursor(Some(&choices.cursor))?.or(day_end);
    let newer = match parse_cursor(Some(&choices.after))? {
        Some(after) => Some(browse(Side::After(after)).await?).filter(|found| found.has_more),
        None => None,
    };
    let has_newer = newer.is_some() || before.is_some();
    let found = match newer {
        Some(found) => found,
        None => browse(Side::Before(before.unwrap_or(PlayPosition::at(Span::ALL.end)))).await?,
    };
    let link = |name, place: PlayPosition| viewer.here.without(&PLACE).with(name, place.encode());
    let (first, last) =
        (found.listens.first().map(PlayPosition::of), found.listens.last().map(PlayPosition::of));
    let (title, period) = (format!("{} listens", viewer.whose()), period.unwrap_or_default());
    page(HistoryPage {
        newer: first.or(before).filter(|_| has_newer).map(|place| link("after", place)),
        older: last.filter(|_| found.has_more).map(|place| link("cursor", place)),
        total: found.total.map(Count),
        listens: listens(&app, &viewer, found.listens).await?,
        choices,
        sender_labels,
        filters,
        viewer: viewer.with_preview(|it| Preview::new(it, title, period.title())),
    })
}

/// Leads to the listens of that day, on a page that has the one at this time, and marks it.
pub fn link_to_listen(viewer: &Viewer, time: DateTime<Utc>) -> Option<Link> {
    let day = viewer.history_link(Period::Day(viewer.day_of(time)))?;
    let fragment = Some(format!("at{}", time.timestamp_micros()));
    Some(Link { fragment, ..day.with("after", PlayPosition::at(time).encode()) })
}

impl Choices {
    fn date(&self) -> PageResult<Option<NaiveDate>> {
        let period = self.date.parse::<Period>();
        let period = period.map_err(|_| bad_request("give the day in full, such as 2025-11-03"))?;
        Ok(period.days().map(|(_, last)| last))
    }

    async fn filter(
        &self,
        app: &App,
        viewer: &Viewer,
        period: Option<Period>,
    ) -> PageResult<(ListenFilter, Vec<(String, Link)>)> {
        let mut filter = ListenFilter {
            search: Search::new(&self.search).map_err(bad_request)?,
            ..ListenFilter::default()
        };
        let (mut shown, here) = (Vec::new(), viewer.here.without(&PLACE));
        // A play from a clock that runs ahead is listed for whoever can delete it.
        if period.is_some() || viewer.signed_in.is_none() {
            filter.span = viewer.span(period.unwrap_or_default());
        }
        if let Some(period) = period {
            shown.push((period.title(), here.without(&PeriodQuery::PARAMETERS)));
            if let Some(hour) = self.hour {
                if hour > 23 || (filter.span.end - filter.span.start).num_days() > MOST_DAYS {
                    return Err(bad_request(
                        "an hour is from 0 to 23, within a period of up to a year",
                    ));
                }
                filter.within = Some(spans_of_hour(filter.span, hour.into(), viewer.time_zone()));
                shown.push((format!("{hour:02}:00 to {hour:02}:59"), here.without(&["hour"])));
            }
        }
        for (kind, id) in Kind::ALL.into_iter().zip([self.artist, self.album, self.track]) {
            let Some(id) = id else { continue };
            filter.entities.push((kind, id));
            let name =
                app.store.entity(viewer.account.id, kind, id).await?.map(|entity| entity.name);
            let name = name.unwrap_or_else(|| format!("A renamed or hidden {}", noun(kind)));
            shown.push((name, here.without(&[noun(kind)])));
        }
        Ok((filter, shown))
    }
}
