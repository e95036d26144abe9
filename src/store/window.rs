//! Placing the plays of a stretch of time, which takes as many of their neighbours as bear on them.

use chrono::{DateTime, TimeDelta, Utc};
use sqlx::PgConnection;

use super::reports::{Position, ReportReader, Reports, start_of};
use crate::catalog::{MAX_REACH, Placement, Report, Rules, place};
use crate::model::COLLAPSE_WINDOW;

pub(super) const PAGE_ROWS: usize = 5000;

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
            // Of a margin that a flood has cut short, only the inner half is trusted.
            let doubtful = |margin: TimeDelta| (margin / 2).clamp(COLLAPSE_WINDOW, GAP);
            let known = (
                before.cut_at.map_or(earliest + GAP, |(cut, _)| cut + doubtful(start.0 - cut)),
                after.cut_at.map_or(latest - GAP, |(cut, _)| cut - doubtful(cut - end.0)),
            );
            let can_grow = (before.cut_at.is_none(), after.cut_at.is_none());
            let reports = merged([before, after], &page, unstored, (earliest, latest));

            let placements = place(&reports, rules);
            let mut placed: Vec<_> = reports.into_iter().zip(placements).collect();
            placed.retain(|(_, it)| it.run.1 >= start.0 - GAP && it.run.0 <= end.0 + GAP);
            let open_ends = |it: &Placement| (it.run.0 < known.0, it.run.1 > known.1);
            let mut ends = placed.iter().map(|(_, placement)| open_ends(placement));
            if ends.any(|open| open.0 && can_grow.0 || open.1 && can_grow.1) {
                margin = margin * 4;
                continue;
            }
            placed.retain(|(report, placement)| {
                (start..end).contains(&report.position()) || open_ends(placement) == (false, false)
            });
            return Ok(Window { placed, end });
        }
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
