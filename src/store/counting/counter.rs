//! Placing some plays again, and writing how that differs from their stored placements.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use chrono::NaiveDate;
use sqlx::PgConnection;
use uuid::Uuid;

use super::placements::{self, StoredPlacement};
use super::spellings::titles_of;
use super::totals::Totals;
use crate::catalog::{Placement, Report, Rules, place};
use crate::model::Span;
use crate::store::AccountId;
use crate::store::reports::{ReportReader, start_of};
use crate::store::window::PAGE_ROWS;

/// More plays than this are not held at once. Their days are counted instead.
const MAX_PLAYS_BY_TITLE: usize = 30_000;

pub struct Counter {
    account: AccountId,
    pub rules: Arc<Rules>,
    reader: ReportReader,
    totals: Totals,
    watch: Option<Watch>,
    /// How many plays it has placed, and how many rows it has written or removed.
    pub plays: usize,
    pub changes: usize,
}

/// A new correction, and the listens that it has been found to affect.
struct Watch {
    number: i64,
    is_dry_run: bool,
    listens: Vec<Uuid>,
}

impl Counter {
    pub fn new(account: AccountId, rules: Arc<Rules>) -> Self {
        let (reader, totals) = (ReportReader::new(account), Totals::new(account));
        Self { account, rules, reader, totals, watch: None, plays: 0, changes: 0 }
    }

    /// Notes the listens that the correction affects. A dry run writes nothing.
    pub fn watching(self, number: i64, is_dry_run: bool) -> Self {
        Self { watch: Some(Watch { number, is_dry_run, listens: Vec::new() }), ..self }
    }

    pub fn affected_listens(self) -> usize {
        let mut listens = self.watch.map(|watch| watch.listens).unwrap_or_default();
        listens.sort_unstable();
        listens.dedup();
        listens.len()
    }

    /// The days must be in order.
    pub async fn count_days(
        &mut self,
        db: &mut PgConnection,
        days: &[NaiveDate],
    ) -> sqlx::Result<()> {
        for days in days.chunk_by(|day, next| day.succ_opt() == Some(*next)) {
            self.count_span(db, Span::of_days(days[0], days[days.len() - 1])).await?;
        }
        Ok(())
    }

    pub async fn count_span(&mut self, db: &mut PgConnection, span: Span) -> sqlx::Result<()> {
        let (mut start, end) = (start_of(span.start), start_of(span.end));
        while start < end {
            let mut old = placements::first(db, self.account, (start, end), PAGE_ROWS + 1).await?;
            let page_end = old.get(PAGE_ROWS).map_or(end, StoredPlacement::position);
            let window = self.reader.window(db, &self.rules, (start, page_end), &[]).await?;
            old.retain(|row| row.position() < window.end);
            let positions = window.placed.iter().map(|(report, _)| report.position());
            let around = positions.filter(|position| !(start..window.end).contains(position));
            old.extend(placements::at(db, self.account, around).await?);
            self.replace(db, old, window.placed).await?;
            start = window.end;
        }
        Ok(())
    }

    /// Counts the plays of these spellings again, at a cost that does not depend on the others.
    /// Only plays of one title join, so it takes those of their titles, old and new.
    pub async fn count_spellings(
        &mut self,
        db: &mut PgConnection,
        spellings: &[i64],
    ) -> sqlx::Result<()> {
        let mut titles = BTreeSet::from_iter(titles_of(db, self.account, spellings).await?);
        loop {
            let limit = MAX_PLAYS_BY_TITLE + 1;
            let old = placements::with_titles(db, self.account, &titles, limit).await?;
            if old.len() == limit {
                break;
            }
            let reports = self.reader.at(db, old.iter().map(StoredPlacement::position)).await?;
            if reports.cut_at.is_some() {
                break;
            }
            let (placements, known_titles) = (place(&reports.rows, &self.rules), titles.len());
            titles.extend(placements.iter().map(|placement| placement.names.title_key()));
            if titles.len() == known_titles {
                return self
                    .replace(db, old, reports.rows.into_iter().zip(placements).collect())
                    .await;
            }
        }
        let days = placements::days_of(db, self.account, spellings).await?;
        self.count_days(db, &days).await
    }

    /// Brings the totals in line with the placements written so far. It must precede the commit.
    pub async fn flush(&mut self, db: &mut PgConnection) -> sqlx::Result<()> {
        self.totals.write(db).await
    }

    async fn replace(
        &mut self,
        db: &mut PgConnection,
        old: Vec<StoredPlacement>,
        placed: Vec<(Report, Placement)>,
    ) -> sqlx::Result<()> {
        self.plays += placed.len().max(old.len());
        let mut old: HashMap<_, _> = old.into_iter().map(|row| (row.position(), row)).collect();
        if let Some(Watch { number, is_dry_run, listens }) = &mut self.watch {
            let matched = placed.iter().filter(|(_, it)| it.corrections.contains(number));
            let before = matched.filter_map(|(play, _)| old.get(&play.position()));
            listens.extend(
                before.filter(|row| !row.is_matched_by(*number)).flat_map(|it| it.listen()),
            );
            if *is_dry_run {
                return Ok(());
            }
        }
        let mut added = Vec::new();
        for (report, placement) in placed {
            let row = StoredPlacement::new(&report, &placement);
            if old.get(&row.position()) == Some(&row) {
                old.remove(&row.position());
            } else {
                self.totals.add(&row, placement.names);
                added.push(row);
            }
        }
        let removed: Vec<_> = old.into_values().collect();
        removed.iter().for_each(|row| self.totals.remove(row));
        placements::remove(db, self.account, &removed).await?;
        placements::add(db, self.account, &added).await?;
        self.changes += removed.len() + added.len();
        self.totals.write_if_full(db).await
    }
}
