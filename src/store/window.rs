//! Placing the plays of a stretch of time, which takes as many of their neighbours as bear on them.

use chrono::{DateTime, TimeDelta, Utc};
use sqlx::PgConnection;

use super::reports::{Position, ReportReader, Reports, start_of};
use crate::catalog::{MAX_REACH, Placement, Report, Rules, place};
use crate::model::COLLAPSE_WINDOW;

pub(super) const PAGE_ROWS: usize = 5000;

const MAX_QUICK_ROWS: usize = 200;

/// No more neighbours are read on each side. Only a flood has so many within hours.
const MAX_NEIGHBOURS: usize = 2500;

/// Plays that are this far apart have no direct bearing on each other.
pub(super) const GAP: TimeDelta = TimeDelta::seconds(MAX_REACH.num_seconds() + 1);

/// A change bears on plays up to one gap away, and those on plays up to another.
const FIRST_MARGIN: TimeDelta = TimeDelta::seconds(2 * GAP.num_seconds() + 900);

pub(super) struct Window {
    /// The page's plays, and those around it whose placement a change in it can alter.
    pub(super) placed: Vec<(Report, Placement)>,
    /// Where the page ends, which may be before the end that was asked for.
    pub(super) end: Position,
}

/// How far the neighbours on one side of a page have been read.
struct Edge {
    /// A run that stays on the page's side of this has been read whole.
    trusted: DateTime<Utc>,
    /// A wider margin would read more.
    can_grow: bool,
}

impl Edge {
    /// The neighbours were asked for from the page's `border` out to `limit`.
    fn of(neighbours: &Reports, border: DateTime<Utc>, limit: DateTime<Utc>) -> Self {
        let reached = neighbours.cut_at.map_or(limit, |(time, _)| time);
        // Of a margin that a flood has cut short, only the inner half is trusted.
        let doubtful = ((reached - border).abs() / 2).clamp(COLLAPSE_WINDOW, GAP);
        Self {
            trusted: if limit < border { reached + doubtful } else { reached - doubtful },
            can_grow: neighbours.cut_at.is_none(),
        }
    }
}

impl ReportReader {
    /// Places a page of the plays from `start` up to `end`, as if `unstored` were stored too.
    pub(super) async fn window(
        &mut self,
        db: &mut PgConnection,
        rules: &Rules,
        (start, end): (Position, Position),
        unstored: &[Report],
    ) -> sqlx::Result<Window> {
        let page = self.first(db, (start, end), PAGE_ROWS).await?;
        let end = page.cut_at.unwrap_or(end);
        let mut margin = FIRST_MARGIN;
        loop {
            let (earliest, latest) = (start.0 - margin, end.0 + margin);
            let before = self.last(db, (start_of(earliest), start), MAX_NEIGHBOURS).await?;
            let after = self.first(db, (end, start_of(latest)), MAX_NEIGHBOURS).await?;
            let (older, newer) =
                (Edge::of(&before, start.0, earliest), Edge::of(&after, end.0, latest));
            let reports = merged([before, after], &page, unstored, (earliest, latest));

            let placements = place_all(&reports, rules);
            let mut placed: Vec<_> = reports.into_iter().zip(placements).collect();
            placed.retain(|(_, it)| it.run.1 >= start.0 - GAP && it.run.0 <= end.0 + GAP);
            let may_begin_earlier = |it: &Placement| it.run.0 < older.trusted;
            let may_end_later = |it: &Placement| it.run.1 > newer.trusted;
            if placed.iter().any(|(_, it)| {
                older.can_grow && may_begin_earlier(it) || newer.can_grow && may_end_later(it)
            }) {
                margin = margin * 4;
                continue;
            }
            // Only a flood leaves a run unfinished. Its plays are placed with their own page.
            placed.retain(|(report, it)| {
                (start..end).contains(&report.position())
                    || !(may_begin_earlier(it) || may_end_later(it))
            });
            return Ok(Window { placed, end });
        }
    }
}

/// Placing a flood can take a second, so the thread's other requests move to another meanwhile.
pub(super) fn place_all(reports: &[Report], rules: &Rules) -> Vec<Placement> {
    match reports.len() {
        ..=MAX_QUICK_ROWS => place(reports, rules),
        _ => tokio::task::block_in_place(|| place(reports, rules)),
    }
}

/// An unstored play under a stored one's id only adds its sender, as a duplicate does.
fn merged(
    [before, after]: [Reports; 2],
    page: &Reports,
    unstored: &[Report],
    (earliest, latest): (DateTime<Utc>, DateTime<Utc>),
) -> Vec<Report> {
    let mut reports = before.rows;
    reports.extend(page.rows.iter().cloned().chain(after.rows));
    reports.extend(unstored.iter().filter(|it| (earliest..latest).contains(&it.seen_at)).cloned());
    reports.sort_by_key(Report::position);
    reports.dedup_by(|later, first| {
        let is_duplicate = later.id == first.id;
        if is_duplicate {
            first.senders.append(&mut later.senders);
        }
        is_duplicate
    });
    reports
}
