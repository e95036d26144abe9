//! From plays to listens: collapse, then the corrections, then the join of different senders.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::join::{Run, join};
use super::names::Names;
use super::report::Report;
use super::rules::{Corrected, Rules};
use crate::model::COLLAPSE_WINDOW;

/// What became of one play.
#[derive(Debug, Clone)]
pub struct Placement {
    /// The play whose id and time its listen has.
    pub lead: Uuid,
    /// Whether its listen is neither hidden nor deleted.
    pub is_shown: bool,
    /// Whether an earlier play of the same track hides it.
    pub is_collapsed: bool,
    /// Whether its listen has several senders, or holds a deleted play.
    pub is_shared: bool,
    /// Its corrected names. A lead has the listen's, and a collapsed play those of what hides it.
    pub names: Arc<Names>,
    /// For a lead, the listen's other plays, the most precise first.
    pub others: Vec<Uuid>,
    /// The numbers of the corrections that match it.
    pub corrections: Vec<i64>,
    /// The first and last time of all the plays that had a bearing on it.
    pub run: (DateTime<Utc>, DateTime<Utc>),
}

/// A play, with the places of the reports that collapse into it.
struct Collapsed {
    play: Corrected,
    places: Vec<usize>,
}

/// The reports must be in the order of their positions. Each gets the placement at its own index.
pub fn place(reports: &[Report], rules: &Rules) -> Vec<Placement> {
    let mut plays: Vec<_> =
        collapse(reports).into_iter().map(|it| correct(reports, it, rules)).collect();
    let title_of =
        |it: &Collapsed| (!it.play.is_withdrawn()).then(|| it.play.report.names.title_key());
    plays.sort_by_key(title_of);

    let mut placements = vec![None; reports.len()];
    for plays in plays.chunk_by(|a, b| title_of(a).is_some() && title_of(a) == title_of(b)) {
        let runs = match plays {
            [_] => vec![Run { listens: vec![vec![0]] }],
            _ => join(&plays.iter().map(|it| &it.play.report).collect::<Vec<_>>()),
        };
        for Run { listens } in runs {
            let places = || listens.iter().flatten().flat_map(|play| &plays[*play].places);
            let time_at = |place: Option<&usize>| reports[*place.expect("a run has plays")].seen_at;
            let run = (time_at(places().min()), time_at(places().max()));
            for listen in &listens {
                let members = listen.iter().map(|play| &plays[*play]).collect();
                place_listen(members, run, &mut placements);
            }
        }
    }
    placements.into_iter().map(|it| it.expect("every report is in one listen")).collect()
}

/// Gathers each track's reports that follow one another by less than a second. A new play that
/// collapses with a deleted one is deleted as it arrives, so here the two kinds stay apart.
fn collapse(reports: &[Report]) -> Vec<Vec<usize>> {
    let mut chains: Vec<Vec<usize>> = Vec::with_capacity(reports.len());
    let mut latest = HashMap::new();
    for (place, report) in reports.iter().enumerate() {
        let (chain, seen_at) = latest
            .entry((report.track_key, report.is_deleted))
            .or_insert((chains.len(), report.seen_at));
        if report.seen_at - *seen_at >= COLLAPSE_WINDOW {
            *chain = chains.len();
        }
        *seen_at = report.seen_at;
        match chains.get_mut(*chain) {
            Some(chain) => chain.push(place),
            None => chains.push(vec![place]),
        }
    }
    chains
}

/// The first of a chain stands for it, with the senders of all.
fn correct(reports: &[Report], places: Vec<usize>, rules: &Rules) -> Collapsed {
    let mut report = reports[places[0]].clone();
    report.senders.extend(places[1..].iter().flat_map(|place| reports[*place].senders.clone()));
    report.senders.sort_unstable();
    report.senders.dedup();
    let ids: Vec<_> = places.iter().map(|place| reports[*place].id).collect();
    Collapsed { play: rules.apply(report, &ids), places }
}

fn place_listen(
    mut members: Vec<&Collapsed>,
    run: (DateTime<Utc>, DateTime<Utc>),
    placements: &mut [Option<Placement>],
) {
    members.sort_by_key(|it| (it.play.report.precisions().min(), it.play.report.position()));
    let (lead, others) = (&members[0].play, &members[1..]);
    let is_shown = members.iter().all(|member| member.play.is_shown());
    let is_shared = !others.is_empty() || lead.report.senders.len() > 1 || lead.report.is_deleted;
    for (rank, Collapsed { play, places }) in members.iter().enumerate() {
        for (depth, place) in places.iter().enumerate() {
            let leads_others = (rank, depth) == (0, 0) && is_shown && !others.is_empty();
            let others = if leads_others { others } else { &[] };
            placements[*place] = Some(Placement {
                lead: lead.report.id,
                is_shown,
                is_collapsed: depth > 0,
                is_shared,
                names: filled(play, others),
                others: others.iter().map(|other| other.play.report.id).collect(),
                corrections: play.corrections.clone(),
                run,
            });
        }
    }
}

/// The play's names, with their gaps filled. What belongs to another album is not taken.
fn filled(play: &Corrected, others: &[&Collapsed]) -> Arc<Names> {
    let names = &play.report.names;
    if others.is_empty() {
        return names.clone();
    }
    let (mut spelling, mut album) = (names.spelling.clone(), names.album);
    for other in others.iter().map(|other| &other.play.report.names) {
        let theirs = other.spelling.clone();
        if !play.has_set_artist {
            spelling.artists = spelling.artists.or(theirs.artists);
        }
        (spelling.album, album) = (spelling.album.or(theirs.album), album.or(other.album));
        if album == other.album && !play.has_set_album {
            spelling.album_artist = spelling.album_artist.or(theirs.album_artist);
            spelling.release_mbid = spelling.release_mbid.or(theirs.release_mbid);
            spelling.release_group_mbid = spelling.release_group_mbid.or(theirs.release_group_mbid);
        }
    }
    if spelling == names.spelling { names.clone() } else { Arc::new(Names::new(spelling)) }
}
