//! Bar charts. Each bar shows its figure, and leads to its listens.

use chrono::Datelike;

use super::period::ShownPeriod;
use crate::model::Period;
use crate::server::App;
use crate::server::pages::link::Link;
use crate::server::pages::reply::PageResult;
use crate::server::pages::viewer::Viewer;
use crate::words::Count;

pub struct Bar {
    /// Short, for under the bar.
    pub label: String,
    pub title: String,
    pub listens: Count,
    /// From 0 to 100.
    pub height: i64,
    pub link: Option<Link>,
    /// The page for this part alone.
    pub closer: Option<Link>,
}

pub fn height(listens: i64, among: &[i64]) -> i64 {
    let most = among.iter().copied().fold(1, i64::max);
    (listens * 100 + most - 1) / most
}

/// `page` shows a part more closely, and `history` lists its listens. One part alone makes no chart.
pub fn over_time(
    parts: &[Period],
    listens: &[i64],
    page: &Link,
    history: Option<&Link>,
    viewer: &Viewer,
) -> Vec<Bar> {
    let first_days: Vec<_> = parts.iter().filter_map(|part| Some(part.days()?.0)).collect();
    let longest = parts
        .iter()
        .filter_map(|part| part.days())
        .map(|(first, last)| (last - first).num_days())
        .max();
    let bars = parts.iter().zip(listens).zip(&first_days).enumerate().map(
        |(place, ((part, count), day))| {
            let format = match longest.unwrap_or(0) {
                0 if parts.len() <= 7 => "%a",
                0 => "%-d",
                1..=31 if place == 0 || day.month() == 1 => "%b %Y",
                1..=31 => "%b",
                _ => "%Y",
            };
            let is_open = *count > 0
                && (viewer.sees_history() || !matches!(part, Period::Day(_) | Period::Range(..)));
            let closer = is_open.then(|| page.with("period", part));
            Bar {
                label: day.format(format).to_string(),
                title: part.title(),
                listens: Count(*count),
                height: height(*count, listens),
                link: history
                    .filter(|_| is_open)
                    .map(|history| history.with("period", part))
                    .or(closer.clone()),
                closer,
            }
        },
    );
    if parts.len() > 1 { bars.collect() } else { Vec::new() }
}

/// All the account's listens in the period, by day, month or year.
pub async fn of_account(app: &App, viewer: &Viewer, shown: &ShownPeriod) -> PageResult<Vec<Bar>> {
    let parts = shown.parts(viewer, shown.history.map_or(shown.first, |(first, _)| first));
    let spans: Vec<_> = parts.iter().map(|part| viewer.span(*part)).collect();
    let listens = app.store.listens_in_each(viewer.account.id, &spans).await?;
    let history = viewer.history_link(shown.period);
    Ok(over_time(&parts, &listens, &viewer.link("charts"), history.as_ref(), viewer))
}
