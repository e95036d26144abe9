//! The links that choose another period for the same page.

use chrono::NaiveDate;

use super::period::{PeriodQuery, ShownPeriod};
use crate::model::Period;
use crate::server::pages::link::Link;
use crate::server::pages::viewer::Viewer;

pub struct PeriodPicker {
    pub title: String,
    pub previous: Option<Choice>,
    pub next: Option<Choice>,
    pub calendar: [Choice; 4],
    pub rolling: [Choice; 3],
    /// The days that the form for a range starts with, if the viewer may have one.
    pub range: Option<(NaiveDate, NaiveDate)>,
    pub page: Link,
}

pub struct Choice {
    pub label: String,
    pub link: Link,
    pub is_current: bool,
}

impl PeriodPicker {
    pub fn new(viewer: &Viewer, shown: &ShownPeriod) -> Self {
        let page = match viewer.is_on("home") {
            true => viewer.link("home"),
            false => viewer.here.without(&PeriodQuery::PARAMETERS).without(&["page"]),
        };
        let choice = |label: &str, period: Period| Choice {
            label: label.to_owned(),
            link: page.with("period", period),
            is_current: period == shown.period,
        };
        let step = |period: Option<Period>| {
            let is_allowed =
                |it: &Period| viewer.sees_history() || !matches!(it, Period::Range(..));
            period.filter(is_allowed).map(|period| choice(&period.title(), period))
        };
        let day = shown.latest_day();
        let calendar = [
            ("Week", Period::week_of(day)),
            ("Month", Period::month_of(day)),
            ("Year", Period::year_of(day)),
            ("All time", Period::All),
        ];
        Self {
            title: shown.title(),
            previous: step(shown.previous().filter(|_| shown.has_a_past())),
            next: step(shown.next().filter(|_| shown.last < viewer.last_day())),
            calendar: calendar.map(|(label, period)| choice(label, period)),
            rolling: [7, 30, 365]
                .map(|days| choice(&format!("The last {days} days"), Period::LastDays(days))),
            range: viewer.sees_history().then_some((shown.first, shown.last)),
            page,
        }
    }
}
